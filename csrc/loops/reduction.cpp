#include <algorithm>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

// Floats are summed in double, so that a long axis loses nothing. Integers wrap around, as NumPy's do.
template <typename T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

template <typename T>
struct Sum {
  using Total = Wide<T>;
  static constexpr Total kStart = 0;
  static Total join(Total a, Total b) { return a + b; }
};

template <typename T>
struct Product {
  using Total = Wide<T>;
  static constexpr Total kStart = 1;
  static Total join(Total a, Total b) { return a * b; }
};

template <typename T, bool kLargest>
struct Extreme {
  using Total = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kStart = Limits::has_infinity ? (kLargest ? -Limits::infinity() : Limits::infinity())
                                                   : (kLargest ? Limits::lowest() : Limits::max());
  static T join(T a, T b) { return ((kLargest ? b > a : b < a) | (b != b)) ? b : a; }
};

constexpr int64_t kColumns = 256, kLanes = 32;

template <typename Op, typename T>
typename Op::Total fold_line(const T* x, int64_t count) {
  typename Op::Total total = Op::kStart;
  const int64_t whole = count / kLanes * kLanes;
  if (whole) {
    typename Op::Total lanes[kLanes];
    std::fill_n(lanes, kLanes, Op::kStart);
    for (int64_t i = 0; i < whole; i += kLanes) {
#pragma omp simd
      for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] = Op::join(lanes[lane], x[i + lane]);
    }
#pragma GCC unroll 5
    for (int64_t half = kLanes / 2; half > 0; half /= 2) {
#pragma omp simd
      for (int64_t lane = 0; lane < half; ++lane) lanes[lane] = Op::join(lanes[lane], lanes[half + lane]);
    }
    total = lanes[0];
  }
  for (int64_t i = whole; i < count; ++i) total = Op::join(total, x[i]);
  return total;
}

template <typename Op, typename T>
void fold_rows(const T* x, int64_t rows, int64_t pitch, int64_t columns, typename Op::Total* totals) {
  if (pitch == 1) return void(*totals = fold_line<Op>(x, rows));
  std::fill_n(totals, columns, Op::kStart);
  for (int64_t row = 0; row < rows; ++row, x += pitch) {
#pragma omp simd
    for (int64_t i = 0; i < columns; ++i) totals[i] = Op::join(totals[i], x[i]);
  }
}

template <typename T, typename Op>
KernelPtr reduce_with(const Around& shape, bool mean, int threads) {
  using Total = typename Op::Total;
  threads = threads_for(shape.size(), threads);
  const int64_t blocks = (shape.inner + kColumns - 1) / kColumns, results = shape.outer * shape.inner;
  // With too few results to share out, each thread takes a part of the reduced axis.
  const int64_t parts = shape.outer * blocks < 2 * threads ? threads : 1;
  const auto finish = [mean, count = static_cast<double>(shape.middle)](Total total) {
    if constexpr (std::is_same_v<Total, double>) return static_cast<T>(mean ? total / count : total);
    return static_cast<T>(total);
  };
  const auto launch = [=](void* const* addresses, void* scratch) {
    const T* x = static_cast<const T*>(addresses[0]);
    T* y = static_cast<T*>(addresses[1]);
    Total* partial = static_cast<Total*>(scratch);
    vectorized_for(parts * shape.outer * blocks, threads, [=](int64_t begin, int64_t end, int) {
      if (shape.inner == 1 && parts == 1) {
        for (int64_t row = begin; row < end; ++row)
          y[row] = finish(fold_line<Op>(x + row * shape.middle, shape.middle));
        return;
      }
      for (int64_t unit = begin; unit < end; ++unit) {
        const int64_t column = unit % blocks * kColumns, outer = unit / blocks % shape.outer,
                      part = unit / blocks / shape.outer;
        const int64_t first = shape.middle * part / parts, last = shape.middle * (part + 1) / parts;
        const int64_t columns = std::min(kColumns, shape.inner - column), result = outer * shape.inner + column;
        Total totals[kColumns];
        fold_rows<Op>(x + (outer * shape.middle + first) * shape.inner + column, last - first, shape.inner, columns,
                      totals);
        if (parts == 1) {
          std::transform(totals, totals + columns, y + result, finish);
        } else {
          std::copy_n(totals, columns, partial + part * results + result);
        }
      }
    });
    for (int64_t i = 0; parts > 1 && i < results; ++i) {
      for (int64_t part = 1; part < parts; ++part) partial[i] = Op::join(partial[i], partial[part * results + i]);
      y[i] = finish(partial[i]);
    }
  };
  return make_kernel(launch, parts > 1 ? parts * results * sizeof(Total) : 0);
}

template <typename T, bool kLargest, typename Index>
KernelPtr find_with(const Around& shape, int threads) {
  return make_kernel([=](void* const* addresses, void*) {
    parallel_for(shape.outer * shape.inner, threads_for(shape.size(), threads), [&](int64_t begin, int64_t end, int) {
      for (int64_t line = begin; line < end; ++line) {
        const T* x =
            static_cast<const T*>(addresses[0]) + line / shape.inner * shape.middle * shape.inner + line % shape.inner;
        T best = x[0];
        int64_t position = 0;
        for (int64_t i = 1; i < shape.middle && best == best; ++i) {  // The first NaN wins.
          const T value = x[i * shape.inner];
          if (!(kLargest ? value <= best : value >= best)) best = value, position = i;
        }
        static_cast<Index*>(addresses[1])[line] = static_cast<Index>(position);
      }
    });
  });
}

template <typename Make>
KernelPtr for_dtype(const std::string& dtype, const Make& make) {
  if (dtype == "float32") return make(float{});
  if (dtype == "int32") return make(std::int32_t{});
  if (dtype == "int64") return make(int64_t{});
  if (dtype == "bool") return make(std::uint8_t{});
  throw std::invalid_argument("no native reduction of " + dtype);
}

}  // namespace

KernelPtr reduce(const std::string& how, const std::string& dtype, const Around& x, int threads) {
  return for_dtype(dtype, [&]<typename T>(T) {
    if (how == "max") return reduce_with<T, Extreme<T, true>>(x, false, threads);
    if (how == "min") return reduce_with<T, Extreme<T, false>>(x, false, threads);
    if constexpr (sizeof(T) > 1) {
      if (how == "prod") return reduce_with<T, Product<T>>(x, false, threads);
      if (how == "sum" || (how == "mean" && std::is_floating_point_v<T>))
        return reduce_with<T, Sum<T>>(x, how == "mean", threads);
    }
    throw std::invalid_argument("no native " + how + " of " + dtype);
  });
}

KernelPtr find_extreme(bool largest, const std::string& dtype, const Around& x, bool wide_indexes, int threads) {
  return for_dtype(dtype, [&]<typename T>(T) {
    if (wide_indexes)
      return largest ? find_with<T, true, int64_t>(x, threads) : find_with<T, false, int64_t>(x, threads);
    return largest ? find_with<T, true, std::int32_t>(x, threads) : find_with<T, false, std::int32_t>(x, threads);
  });
}

}  // namespace opgraph::loops
