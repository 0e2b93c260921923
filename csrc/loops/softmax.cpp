#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

// exp(x) for x <= 0 or NaN, in a form that vectorises. Results below the normal floats are zero.
inline float exp_of_negative(float x) {
  constexpr float kRounder = 0x1.8p23f, kLog2E = 1.44269504f, kLn2High = 0.693359375f, kLn2Low = -2.12194440e-4f;
  const float shifted = x * kLog2E + kRounder, power = shifted - kRounder;
  const float rest = x - power * kLn2High - power * kLn2Low;
  float series = 1.0f / 5040;
  for (float term : {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f}) series = series * rest + term;
  const float scale = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
  return x < -87.3f ? 0.0f : series * scale;
}

// A vector loop takes longer to set up than a short row takes to run, so those get plain loops.
template <bool kLong>
void softmax_rows(const float* x, float* y, int64_t rows, int64_t columns, bool logarithm) {
  for (int64_t at = 0; at < rows * columns; at += columns) {
    float top = -std::numeric_limits<float>::infinity();
#pragma omp simd reduction(max : top) if (simd : kLong)
    for (int64_t i = at; i < at + columns; ++i) top = x[i] > top ? x[i] : top;
#pragma omp simd if (simd : kLong)
    for (int64_t i = at; i < at + columns; ++i) y[i] = x[i] - top;
  }
  if (!logarithm) {
#pragma omp simd
    for (int64_t i = 0; i < rows * columns; ++i) y[i] = exp_of_negative(y[i]);
  }
  for (float* row = y; row < y + rows * columns; row += columns) {
    double total = 0;
    if (logarithm) {
#pragma omp simd reduction(+ : total) if (simd : kLong)
      for (int64_t i = 0; i < columns; ++i) total += exp_of_negative(row[i]);
      const float shift = std::log(total);
      for (int64_t i = 0; i < columns; ++i) row[i] -= shift;
    } else {
#pragma omp simd reduction(+ : total) if (simd : kLong)
      for (int64_t i = 0; i < columns; ++i) total += row[i];
      const float sum = total;
#pragma omp simd if (simd : kLong)
      for (int64_t i = 0; i < columns; ++i) row[i] /= sum;
    }
  }
}

template <bool kLong>
KernelPtr softmax_kernel(int64_t rows, int64_t columns, bool logarithm, int threads) {
  const int64_t cached_rows = std::max<int64_t>(1, 2048 / columns);
  return make_kernel([=](void* const* addresses, void*) {
    const float* x = static_cast<const float*>(addresses[0]);
    float* y = static_cast<float*>(addresses[1]);
    vectorized_for(rows, threads_for(4 * rows * columns, threads), [=](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; row += cached_rows) {
        softmax_rows<kLong>(x + row * columns, y + row * columns, std::min(cached_rows, end - row), columns, logarithm);
      }
    });
  });
}

}  // namespace

KernelPtr softmax(int64_t rows, int64_t columns, bool logarithm, int threads) {
  return (columns >= 16 ? softmax_kernel<true> : softmax_kernel<false>)(rows, columns, logarithm, threads);
}

}  // namespace opgraph::loops
