// The register block of the integer product.
//
// A unit is four bytes of a row, or of a filter. With VNNI it holds four 8-bit levels. Otherwise it holds two of
// 16 bits, because the older instruction for 8 bits saturates.
#pragma once

#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {

// Unsigned, so that sums wrap around.
using Words = std::uint32_t __attribute__((vector_size(4 * kLanes)));

constexpr int kTileRows = 6, kTileVectors = kTileFilters / kLanes;

using TileSums = Words[kTileRows][kTileVectors];

struct LevelRows {
  const std::uint8_t* levels;
  Index pitch, units;  // the pitch is in bytes
};

struct Factors {
  LevelRows x;
  const Words* weights;              // [unit][kTileVectors]
  std::uintptr_t ahead, ahead_step;  // what to prefetch, and how far that moves for each unit
};

OPGRAPH_INLINE Words pair_sums(Words a, Words b) {
#if defined(__AVX512F__)
  return reinterpret_cast<Words>(_mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif defined(__AVX2__)
  return reinterpret_cast<Words>(_mm256_madd_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif defined(__SSE2__)
  return reinterpret_cast<Words>(_mm_madd_epi16(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#else
  // An unsigned byte times a signed one fits 16 bits.
  using Halves = std::int16_t __attribute__((vector_size(4 * kLanes)));
  const auto products = reinterpret_cast<Integers>(reinterpret_cast<Halves>(a) * reinterpret_cast<Halves>(b));
  return reinterpret_cast<Words>((products << 16 >> 16) + (products >> 16));
#endif
}

// Assembly, so that the compiler is never allowed these extensions anywhere else.
template <bool kVnni>
OPGRAPH_INLINE void accumulate_unit(Words& sum, Words levels, Words weights) {
  if constexpr (!kVnni) {
    sum += pair_sums(levels, weights);
    settle(sum);
  } else if constexpr (kLanes == 16) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(levels), "v"(weights));
  } else {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(levels), "x"(weights));
  }
}

template <bool kVnni, int kRows, int kVectors>
[[gnu::noinline]] void sum_in_registers(const Factors& factors, TileSums& result) {
  using Unit [[gnu::may_alias, gnu::aligned(1)]] = std::uint32_t;
  Words sums[kRows][kVectors];
  const Unit* rows[kRows];
  OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
    OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = Words{};
    rows[r] = reinterpret_cast<const Unit*>(factors.x.levels + r * factors.x.pitch);
  }
  const Words* weights = factors.weights;
  const Index units = factors.x.units;
  const std::uintptr_t ahead_step = factors.ahead_step;
  std::uintptr_t ahead = factors.ahead;
  Index k = 0;
  do {
    Words columns[kVectors];
    OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) columns[v] = weights[v];
    __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
      const Words levels = rows[r][k] + Words{};
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) accumulate_unit<kVnni>(sums[r][v], levels, columns[v]);
    }
    weights += kTileVectors, ahead += ahead_step;
  } while (++k < units);
  OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
    OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) result[r][v] = sums[r][v];
  }
}

template <bool kVnni, int kRows = kTileRows, int kVectors = kTileVectors>
void sum_tile(Index rows, Index vectors, const Factors& factors, TileSums& result) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return sum_tile<kVnni, kRows - 1, kVectors>(rows, vectors, factors, result);
  }
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return sum_tile<kVnni, kRows, kVectors - 1>(rows, vectors, factors, result);
  }
  sum_in_registers<kVnni, kRows, kVectors>(factors, result);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
