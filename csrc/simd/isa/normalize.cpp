// Layer and RMS norm. They work in double, so a large mean costs no digits, and no square overflows or vanishes.

#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

struct Moments {
  double mean, variance;
};

// Distances from the first element are at most sqrt(count) deviations from those from the mean, so one pass will do.
Moments moments_of(const float* x, Index count, bool is_centred) {
  const double origin = is_centred ? x[0] : 0;
  double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares) simdlen(2 * kLanes)
  for (Index i = 0; i < count; ++i) {
    const double distance = x[i] - origin;
    sum += distance, squares += distance * distance;
  }
  const double shift = is_centred ? sum / count : 0;
  return {origin + shift, squares / count - shift * shift};
}

template <bool kGamma, bool kBeta>
void normalize(const Norm& norm, const float* x, const float* gamma, const float* beta, float* y, Index rows) {
  const Index columns = norm.columns;
  for (; rows > 0; --rows, x += columns, y += columns) {
    const Moments moments = moments_of(x, columns, norm.is_centred);
    const double mean = moments.mean, scale = 1 / __builtin_sqrt(moments.variance + norm.epsilon);
#pragma omp simd
    for (Index i = 0; i < columns; ++i) {
      float value = (x[i] - mean) * scale;
      if constexpr (kGamma) value *= gamma[i];
      if constexpr (kBeta) value += beta[i];
      y[i] = value;
    }
  }
}

}  // namespace

void normalize_rows(const Norm& norm, const float* x, const float* gamma, const float* beta, float* y, Index rows) {
  const auto with_gamma = norm.has_beta ? normalize<true, true> : normalize<true, false>;
  const auto without_gamma = norm.has_beta ? normalize<false, true> : normalize<false, false>;
  (norm.has_gamma ? with_gamma : without_gamma)(norm, x, gamma, beta, y, rows);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
