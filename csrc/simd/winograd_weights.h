// Transforms filters for a Winograd convolution.
#pragma once

#include <algorithm>

#include "runtime/vectorize.h"
#include "simd/plans.h"

namespace opgraph::simd {

// result[point][i] is the sum over the taps of transform[point][tap] * filters[tap][i], rounded once.
inline void transform_filters(const double* transform, const float* filters, float* result, Index points, Index taps,
                              Index count) {
  constexpr Index kAtOnce = 64;
  vectorized_for((count + kAtOnce - 1) / kAtOnce, 1, [=](Index begin, Index end, int) {
    for (Index first = begin * kAtOnce; first < end * kAtOnce; first += kAtOnce) {
      const Index here = std::min(kAtOnce, count - first);
      for (Index point = 0; point < points; ++point) {
        double sums[kAtOnce] = {};
        for (Index tap = 0; tap < taps; ++tap) {
          const double factor = transform[point * taps + tap];
          if (factor == 0) continue;
          for (Index i = 0; i < here; ++i) sums[i] += factor * filters[tap * count + first + i];
        }
        std::copy_n(sums, here, result + point * count + first);
      }
    }
  });
}

}  // namespace opgraph::simd
