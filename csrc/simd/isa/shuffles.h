// Moves floats between the lanes of vectors.
#pragma once

#include "simd/isa/vector.h"

namespace opgraph::simd::OPGRAPH_ISA {

// Lane i of the result is lane `source(i)` of a, or of b for the numbers from kLanes on.
template <auto source, int... kChosen>
OPGRAPH_INLINE Vector shuffle(Vector a, Vector b) {
  if constexpr (sizeof...(kChosen) < kLanes) {
    return shuffle<source, kChosen..., source(sizeof...(kChosen))>(a, b);
  } else {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, kChosen...);
#else
    return __builtin_shuffle(a, b, Integers{kChosen...});
#endif
  }
}

template <int... kNumbers>
OPGRAPH_INLINE Integers lane_numbers() {
  if constexpr (sizeof...(kNumbers) < kLanes) {
    return lane_numbers<kNumbers..., sizeof...(kNumbers)>();
  } else {
    return Integers{kNumbers...};
  }
}

template <int kDistance>
struct Butterfly {
  static constexpr int partner(int lane) { return lane ^ kDistance; }
  static constexpr int lower(int lane) { return lane & kDistance ? kLanes + lane - kDistance : lane; }
  static constexpr int upper(int lane) { return lower(lane) + kDistance; }
};

// Each lane of the result combines all the lanes.
template <int kDistance = kLanes / 2, typename Combine>
OPGRAPH_INLINE Vector across_lanes(Vector x, const Combine& combine) {
  x = combine(x, shuffle<Butterfly<kDistance>::partner>(x, x));
  if constexpr (kDistance > 1) x = across_lanes<kDistance / 2>(x, combine);
  return x;
}

OPGRAPH_INLINE Vector sum_of_lanes(Vector x) {
  return across_lanes(x, [](Vector a, Vector b) { return a + b; });
}

template <int kDistance = kLanes / 2>
OPGRAPH_INLINE void transpose(Vector (&square)[kLanes]) {
  OPGRAPH_UNROLL for (int row = 0; row < kLanes; ++row) {
    if (row & kDistance) continue;
    const Vector a = square[row], b = square[row + kDistance];
    square[row] = shuffle<Butterfly<kDistance>::lower>(a, b);
    square[row + kDistance] = shuffle<Butterfly<kDistance>::upper>(a, b);
  }
  if constexpr (kDistance > 1) transpose<kDistance / 2>(square);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
