#include <algorithm>
#include <limits>

#include "loops/indexes.h"
#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

using Position = std::array<int64_t, 3>;

int64_t product(const Pooling& pooling, int64_t PoolAxis::* field) {
  return pooling.axes[0].*field * pooling.axes[1].*field * pooling.axes[2].*field;
}

// Returns where the window of an output pixel starts, which may be in the padding.
Position corner_of(const Pooling& pooling, int64_t pixel) {
  Position corner;
  for (int i = 2; i >= 0; --i) {
    const PoolAxis& axis = pooling.axes[i];
    corner[i] = pixel % axis.out * axis.stride - axis.before, pixel /= axis.out;
  }
  return corner;
}

// Calls `visit(tap, input pixel)` for the taps of a window that are not padding, in row-major order.
template <typename Visit>
void for_each_tap(const Pooling& pooling, const Position& corner, const Visit& visit) {
  const auto& [depth, height, width] = pooling.axes;
  const auto first = [&](int i) { return std::max<int64_t>(0, -corner[i]); };
  const auto last = [&](int i) { return std::min(pooling.axes[i].size, pooling.axes[i].in - corner[i]); };
  for (int64_t d = first(0); d < last(0); ++d) {
    for (int64_t h = first(1); h < last(1); ++h) {
      const int64_t tap = (d * height.size + h) * width.size;
      const int64_t pixel = ((corner[0] + d) * height.in + corner[1] + h) * width.in + corner[2];
      for (int64_t w = first(2); w < last(2); ++w) visit(tap + w, pixel + w);
    }
  }
}

template <bool kIndexes>
KernelPtr find_maxima(const Pooling& pooling, int threads) {
  const int64_t in = product(pooling, &PoolAxis::in), out = product(pooling, &PoolAxis::out), inner = pooling.inner;
  threads = threads_for(pooling.outer * (in + out) * inner, threads);
  return make_kernel([=](void* const* addresses, void*) {
    vectorized_for(pooling.outer * out, threads, [=](int64_t begin, int64_t end, int) {
      for (int64_t window = begin; window < end; ++window) {
        const float* picture = static_cast<const float*>(addresses[0]) + window / out * in * inner;
        float* best = static_cast<float*>(addresses[1]) + window * inner;
        std::int32_t* winner = kIndexes ? static_cast<std::int32_t*>(addresses[2]) + window * inner : nullptr;
        std::fill_n(best, inner, -std::numeric_limits<float>::infinity());
        if (kIndexes) std::fill_n(winner, inner, 0);
        for_each_tap(pooling, corner_of(pooling, window), [=](std::int32_t tap, int64_t pixel) {
          const float* x = picture + pixel * inner;
#pragma GCC ivdep
          for (int64_t c = 0; c < inner; ++c) {
            const float held = best[c], value = x[c];
            const bool wins = !(value <= held) & (held == held);  // The first NaN wins.
            best[c] = wins ? value : held;
            if (kIndexes) winner[c] = wins ? tap : winner[c];
          }
        });
      }
    });
  });
}

// Calls `visit(winner, element of the input, element of the output)` for every tap of every window of some
// pictures, where `winner` says whether the window's index names the tap.
template <typename Visit>
void match_winners(const Pooling& pooling, const std::int32_t* indexes, int64_t begin, int64_t end,
                   const Visit& visit) {
  const int64_t in = product(pooling, &PoolAxis::in), out = product(pooling, &PoolAxis::out), inner = pooling.inner;
  for (int64_t window = begin * out; window < end * out; ++window) {
    for_each_tap(pooling, corner_of(pooling, window), [=](std::int32_t tap, int64_t pixel) {
      const int64_t input = (window / out * in + pixel) * inner, output = window * inner;
#pragma GCC ivdep
      for (int64_t c = 0; c < inner; ++c) visit(indexes[output + c] == tap, input + c, output + c);
    });
  }
}

template <bool kScatter>
KernelPtr follow_indexes(const Pooling& pooling, int threads) {
  const int64_t in = product(pooling, &PoolAxis::in) * pooling.inner,
                out = product(pooling, &PoolAxis::out) * pooling.inner;
  threads = threads_for(pooling.outer * (in + out), threads);
  return make_kernel([=](void* const* addresses, void*) {
    const float* from = static_cast<const float*>(addresses[0]);
    const auto* indexes = static_cast<const std::int32_t*>(addresses[1]);
    float* to = static_cast<float*>(addresses[2]);
    require_below(indexes, pooling.outer * out, product(pooling, &PoolAxis::size));
    vectorized_for(pooling.outer, threads, [=](int64_t begin, int64_t end, int) {
      const int64_t written = kScatter ? in : out;
      for (int64_t picture = begin; picture < end; ++picture) {
        std::fill_n(to + picture * written, written, 0.0f);
        match_winners(pooling, indexes, picture, picture + 1, [=](bool winner, int64_t input, int64_t output) {
          const float value = from[kScatter ? output : input];
          to[kScatter ? input : output] += winner ? value : 0.0f;
        });
      }
    });
  });
}

}  // namespace

KernelPtr max_pool(const Pooling& pooling, bool with_indexes, int threads) {
  return with_indexes ? find_maxima<true>(pooling, threads) : find_maxima<false>(pooling, threads);
}

KernelPtr max_pool_gather(const Pooling& pooling, int threads) { return follow_indexes<false>(pooling, threads); }

KernelPtr max_pool_grad(const Pooling& pooling, int threads) { return follow_indexes<true>(pooling, threads); }

}  // namespace opgraph::loops
