// Transforms filters for a Winograd convolution.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/vectorize.h"
#include "simd/plans.h"

namespace opgraph::simd {

// result[point][i] is the sum over the taps of transform[point][tap] * filters[tap][i], rounded once.
inline void transform_filters(const double* transform, const float* filters, float* result, Index points, Index taps,
                              Index count) {
  constexpr Index kAtOnce = 32;  // Their sums stay in registers.
  std::vector<double> room(taps * kAtOnce);
  vectorized_for((count + kAtOnce - 1) / kAtOnce, 1, [=, wide = room.data()](Index begin, Index end, int) {
    for (Index first = begin * kAtOnce; first < end * kAtOnce; first += kAtOnce) {
      const Index here = std::min(kAtOnce, count - first);
      for (Index tap = 0; tap < taps; ++tap) {
#pragma omp simd
        for (Index i = 0; i < here; ++i) wide[tap * kAtOnce + i] = filters[tap * count + first + i];
      }
      for (Index point = 0; point < points; ++point) {
        double sums[kAtOnce] = {};
        for (Index tap = 0; tap < taps; ++tap) {
          const double factor = transform[point * taps + tap];
          if (factor == 0) continue;
#pragma omp simd
          for (Index i = 0; i < kAtOnce; ++i) sums[i] += factor * wide[tap * kAtOnce + i];
        }
#pragma omp simd
        for (Index i = 0; i < here; ++i) result[point * count + first + i] = sums[i];
      }
    }
  });
}

}  // namespace opgraph::simd
