#include <bit>
#include <limits>
#include <random>
#include <sstream>
#include <stdexcept>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014), whose numbers can each be computed alone.
std::uint64_t drawn(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t bits = seed + position * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

// Each run asks the system, so there is no state that threads or a forked child could share.
std::uint64_t new_seed() {
  thread_local std::random_device source;
  return std::uint64_t{source()} << 32 | source();
}

// On this grid 1 + fraction is below 2 in T itself, as dropout's floor(keep + fraction) needs.
template <typename T>
double fraction_of(std::uint64_t bits) {
  constexpr int kDigits = std::numeric_limits<T>::digits - 1;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.0) | bits >> (64 - kDigits) << (52 - kDigits)) - 1;
}

template <typename T>
KernelPtr uniform(int64_t count, bool is_seeded, int threads) {
  return make_kernel([=](void* const* addresses, void*) {
    const T low = *static_cast<const T*>(addresses[0]), high = *static_cast<const T*>(addresses[1]);
    if (!(low < high)) {
      std::ostringstream message;
      message << "there is no number from " << low << " up to " << high;
      throw std::invalid_argument(message.str());
    }
    T* y = static_cast<T*>(addresses[2 + is_seeded]);
    const std::uint64_t seed = is_seeded ? *static_cast<const std::uint64_t*>(addresses[2]) : new_seed();
    vectorized_for(count, threads_for(count, threads), [=](int64_t begin, int64_t end, int) {
      for (int64_t i = begin; i < end; ++i) {
        const double fraction = fraction_of<T>(drawn(seed, i));
        const auto value = static_cast<T>(low * (1 - fraction) + high * fraction);
        y[i] = (value >= low) & (value < high) ? value : low;
      }
    });
  });
}

}  // namespace

KernelPtr random_uniform(bool doubles, int64_t count, bool is_seeded, int threads) {
  return (doubles ? uniform<double> : uniform<float>)(count, is_seeded, threads);
}

}  // namespace opgraph::loops
