// Gradients of the ops that normalise rows. Their sums are in double, like those of the ops themselves.
#include <cmath>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

template <bool kGamma>
KernelPtr layer_norm_grad_with(int64_t rows, int64_t columns, double epsilon, int threads) {
  return make_kernel([=](void* const* addresses, void*) {
    vectorized_for(rows, threads_for(4 * rows * columns, threads), [=](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        const float* x = static_cast<const float*>(addresses[0]) + row * columns;
        const float* dy = static_cast<const float*>(addresses[1]) + row * columns;
        const float* gamma = static_cast<const float*>(addresses[2]);
        float* dx = static_cast<float*>(addresses[2 + kGamma]) + row * columns;
        const auto slope_at = [=](int64_t i) -> double { return kGamma ? dy[i] * gamma[i] : dy[i]; };
        const double origin = x[0];  // near the mean, so that one pass loses no digits
        double distances = 0, squares = 0, slopes = 0, products = 0;
#pragma omp simd reduction(+ : distances, squares, slopes, products)
        for (int64_t i = 0; i < columns; ++i) {
          const double distance = x[i] - origin, slope = slope_at(i);
          distances += distance, squares += distance * distance, slopes += slope, products += slope * distance;
        }
        const double shift = distances / columns, mean = origin + shift, mean_slope = slopes / columns;
        const double scale = 1 / std::sqrt(squares / columns - shift * shift + epsilon);
        const double trend = (products / columns - shift * mean_slope) * scale * scale;
#pragma omp simd
        for (int64_t i = 0; i < columns; ++i) dx[i] = (slope_at(i) - mean_slope - (x[i] - mean) * trend) * scale;
      }
    });
  });
}

}  // namespace

KernelPtr layer_norm_grad(int64_t rows, int64_t columns, double epsilon, bool has_gamma, int threads) {
  return (has_gamma ? layer_norm_grad_with<true> : layer_norm_grad_with<false>)(rows, columns, epsilon, threads);
}

KernelPtr softmax_grad(int64_t rows, int64_t columns, int threads) {
  return make_kernel([=](void* const* addresses, void*) {
    vectorized_for(rows, threads_for(2 * rows * columns, threads), [=](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        const float* y = static_cast<const float*>(addresses[0]) + row * columns;
        const float* dy = static_cast<const float*>(addresses[1]) + row * columns;
        float* dx = static_cast<float*>(addresses[2]) + row * columns;
        double total = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t i = 0; i < columns; ++i) total += dy[i] * y[i];
        const float mean = total;
#pragma omp simd
        for (int64_t i = 0; i < columns; ++i) dx[i] = y[i] * (dy[i] - mean);
      }
    });
  });
}

}  // namespace opgraph::loops
