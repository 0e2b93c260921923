// A progression rounds its product before it adds, as positions that are compared with an edge rely on.
#pragma GCC optimize("fp-contract=off")

#include <algorithm>

#include "loops/dtypes.h"
#include "loops/loops.h"
#include "runtime/parallel.h"

namespace opgraph::loops {
namespace {

constexpr int64_t kColumns = 1024;

// Rows lie `step` elements apart.
template <typename Op, typename T>
void accumulate_rows(const T* x, T* y, int64_t rows, int64_t step, int64_t columns) {
  if (columns == 1) {
    T total = *y = *x;
    for (int64_t row = 1; row < rows; ++row) y[row * step] = total = Op::join(total, x[row * step]);
    return;
  }
  std::copy_n(x, columns, y);
  for (int64_t row = 1; row < rows; ++row) {
#pragma omp simd
    for (int64_t i = 0; i < columns; ++i) y[row * step + i] = Op::join(y[(row - 1) * step + i], x[row * step + i]);
  }
}

template <typename Op, typename T>
KernelPtr accumulate_with(const Around& shape, bool exclusive, bool reverse, int threads) {
  const int64_t blocks = (shape.inner + kColumns - 1) / kColumns, step = reverse ? -shape.inner : shape.inner;
  threads = threads_for(shape.size(), threads);
  return make_kernel([=](void* const* addresses, void*) {
    parallel_for(shape.outer * blocks, threads, [&](int64_t begin, int64_t end, int) {
      for (int64_t unit = begin; unit < end; ++unit) {
        const int64_t column = unit % blocks * kColumns, columns = std::min(kColumns, shape.inner - column);
        const int64_t first = (unit / blocks * shape.middle + (reverse ? shape.middle - 1 : 0)) * shape.inner + column;
        const T* x = static_cast<const T*>(addresses[0]) + first;
        T* y = static_cast<T*>(addresses[1]) + first;
        if (exclusive) std::fill_n(y, columns, Op::kNeutral);
        if (shape.middle > exclusive)
          accumulate_rows<Op>(x, y + exclusive * step, shape.middle - exclusive, step, columns);
      }
    });
  });
}

}  // namespace

KernelPtr accumulate(bool product, const std::string& dtype, const Around& x, bool exclusive, bool reverse,
                     int threads) {
  return for_number(dtype, [&]<typename T>(T) {
    return (product ? accumulate_with<Times, T> : accumulate_with<Plus, T>)(x, exclusive, reverse, threads);
  });
}

KernelPtr progression(const std::string& dtype, int64_t count) {
  return for_number(dtype, [&]<typename T>(T) {
    return make_kernel([=](void* const* addresses, void*) {
      const T start = *static_cast<const T*>(addresses[0]), step = *static_cast<const T*>(addresses[1]);
      T* y = static_cast<T*>(addresses[2]);
      for (int64_t i = 0; i < count; ++i) y[i] = Plus::join(start, Times::join(static_cast<T>(i), step));
    });
  });
}

KernelPtr search_sorted(const std::string& dtype, int64_t rows, int64_t bounds, int64_t values, bool inclusive) {
  return for_number(dtype, [&]<typename T>(T) {
    return make_kernel([=](void* const* addresses, void*) {
      const auto precedes = [](T a, T b) { return a < b || (b != b && a == a); };
      for (int64_t at = 0; at < rows * values; ++at) {
        const T* row = static_cast<const T*>(addresses[0]) + at / values * bounds;
        const T value = static_cast<const T*>(addresses[1])[at];
        const auto counts = [&](T bound) { return inclusive ? !precedes(value, bound) : precedes(bound, value); };
        static_cast<int64_t*>(addresses[2])[at] = std::partition_point(row, row + bounds, counts) - row;
      }
    });
  });
}

}  // namespace opgraph::loops
