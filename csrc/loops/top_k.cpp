#include <algorithm>
#include <bit>

#include "loops/dtypes.h"
#include "loops/loops.h"
#include "runtime/parallel.h"

namespace opgraph::loops {
namespace {

constexpr int64_t kBlock = 32;  // values that are passed over together if none is large enough

struct Candidate {
  int64_t rank, position;
  bool operator<(const Candidate& other) const {
    return (rank > other.rank) | ((rank == other.rank) & (position < other.position));
  }
};

// Returns an integer that is ordered as the values are, with NaN on top and both zeros alike.
template <typename T>
int64_t rank_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    const int64_t magnitude = std::bit_cast<int64_t>(static_cast<double>(value)) & INT64_MAX;
    return value != value ? INT64_MAX : value < 0 ? -magnitude : magnitude;
  }
}

int64_t room_for(int64_t k, int64_t columns) { return std::min(columns, 2 * k + 2 * kBlock); }

// Leaves the best k at the start of `kept`, in order. Each time that fills up it is cut down, which raises the bar.
template <typename T>
void find_best(const T* x, int64_t columns, int64_t k, Candidate* kept) {
  const int64_t room = room_for(k, columns);
  int64_t count = room;
  for (int64_t i = 0; i < room; ++i) kept[i] = {rank_of(x[i]), i};
  T bar{};
  for (int64_t start = room; start < columns; start += kBlock) {
    if (count + kBlock > room) {
      std::nth_element(kept, kept + k - 1, kept + count);
      count = k, bar = x[kept[k - 1].position];
    }
    const int64_t end = std::min(columns, start + kBlock);
    int passed = 0;
    for (int64_t i = start; i < end; ++i) passed |= !(x[i] <= bar);
    for (int64_t i = start; passed && i < end; ++i) {
      if (!(x[i] <= bar)) kept[count++] = {rank_of(x[i]), i};
    }
  }
  std::nth_element(kept, kept + k, kept + count);
  std::sort(kept, kept + k);
}

}  // namespace

KernelPtr top_k(const std::string& dtype, int64_t rows, int64_t columns, int64_t k, int threads) {
  const int64_t room = room_for(k, columns);
  threads = rows > 1 ? threads_for(rows * (columns + 16 * k), threads) : 1;
  return for_number(dtype, [&]<typename T>(T) {
    const auto launch = [=](void* const* addresses, void* scratch) {
      parallel_for(rows, threads, [&](int64_t begin, int64_t end, int thread) {
        Candidate* kept = static_cast<Candidate*>(scratch) + thread * room;
        for (int64_t row = begin; row < end; ++row) {
          const T* x = static_cast<const T*>(addresses[0]) + row * columns;
          find_best(x, columns, k, kept);
          for (int64_t i = 0; i < k; ++i) {
            static_cast<T*>(addresses[1])[row * k + i] = x[kept[i].position];
            static_cast<int64_t*>(addresses[2])[row * k + i] = kept[i].position;
          }
        }
      });
    };
    return make_kernel(launch, threads * room * sizeof(Candidate));
  });
}

}  // namespace opgraph::loops
