// The input and output transforms of Winograd's minimal filters along one axis, derived from the points.
//
// Let M be the polynomial whose roots are the finite points. The input transform's row for a point p holds the
// coefficients of M(x) / (x - p), and its row for infinity those of M. The output transform evaluates powers of the
// points. All that is left, the division by M'(p), is in the weights: see kernels/cpu/simd/winograd.py.
#pragma once

#include "simd/isa/vector.h"

namespace opgraph::simd::OPGRAPH_ISA {

template <int kPoints>
struct Transforms {
  static constexpr int kPairs = kPoints / 2 - 1;

  // The points come in the order 0, a, -a, b, -b, ..., infinity.
  OPGRAPH_INLINE static void input(const Vector (&d)[kPoints], Vector (&v)[kPoints]) {
    v[0] = every_other<kPairs>(d, kPairs);
    v[kPoints - 1] = every_other<kPairs>(d + 1, kPairs);
    OPGRAPH_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
      const Vector even = every_other<kPairs - 1>(d + 2, pair), odd = every_other<kPairs - 1>(d + 1, pair);
      v[2 * pair + 1] = even + odd * kTables.powers[pair][1];
      v[2 * pair + 2] = even - odd * kTables.powers[pair][1];
    }
  }

  template <int kOutputs>
  OPGRAPH_INLINE static void output(const Vector (&m)[kPoints], Vector (&y)[kOutputs]) {
    OPGRAPH_UNROLL for (int i = 0; i < kOutputs; ++i) {
      // Adding to minus zero changes nothing, so the compiler drops the addition.
      y[i] = i == 0 ? m[0] : i == kOutputs - 1 ? m[kPoints - 1] : splat(-0.0f);
      OPGRAPH_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
        const Vector plus = m[2 * pair + 1], minus = m[2 * pair + 2];
        y[i] += (i % 2 ? plus - minus : plus + minus) * kTables.powers[pair][i];
      }
    }
  }

 private:
  struct Tables {
    float powers[kPairs][kPoints];
    // The coefficients of the product of (u - p * p) over all the pairs but one; in the last row, over them all.
    float products[kPairs + 1][kPairs + 1];
  };

  static constexpr Tables kTables = [] {
    const double* points = kWinogradPoints[kPairs];
    Tables tables{};
    for (int pair = 0; pair < kPairs; ++pair) {
      double power = 1;
      for (float& entry : tables.powers[pair]) entry = power, power *= points[pair];
    }
    for (int skipped = 0; skipped <= kPairs; ++skipped) {
      double product[kPairs + 1] = {1};
      for (int pair = 0; pair < kPairs; ++pair) {
        if (pair == skipped) continue;
        for (int i = kPairs; i >= 0; --i)
          product[i] = (i ? product[i - 1] : 0) - product[i] * points[pair] * points[pair];
      }
      for (int i = 0; i <= kPairs; ++i) tables.products[skipped][i] = product[i];
    }
    return tables;
  }();

  // Weighs d[0], d[2], ... by a row of the products, whose leading coefficient is one.
  template <int kDegree>
  OPGRAPH_INLINE static Vector every_other(const Vector* d, int row) {
    Vector sum = d[2 * kDegree];
    OPGRAPH_UNROLL for (int i = 0; i < kDegree; ++i) sum += d[2 * i] * kTables.products[row][i];
    return sum;
  }
};

// An axis along which the filter has one tap.
template <>
struct Transforms<1> {
  OPGRAPH_INLINE static void input(const Vector (&d)[1], Vector (&v)[1]) { v[0] = d[0]; }
  OPGRAPH_INLINE static void output(const Vector (&m)[1], Vector (&y)[1]) { y[0] = m[0]; }
};

}  // namespace opgraph::simd::OPGRAPH_ISA
