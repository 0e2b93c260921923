// Turns a tile of integer sums into a layer's results.
#pragma once

#include "simd/isa/functions.h"
#include "simd/isa/integer_rows.h"
#include "simd/isa/integer_sums.h"

namespace opgraph::simd::OPGRAPH_ISA {

// What is packed before a panel's weights, for each of its filters.
struct PanelHead {
  Words sums[kTileVectors], zeros[kTileVectors];
  Vector scales[kTileVectors];
};

// Some rows of one panel.
struct Block {
  const Row* rows;
  Index pixel, count, filter, filters;
};

OPGRAPH_INLINE Vector nearest_whole(Vector x) {
#if defined(__AVX512F__)
  return _mm512_maskz_roundscale_ps(0xFFFF, x, _MM_FROUND_NO_EXC);
#elif defined(__AVX2__)
  return _mm256_round_ps(x, _MM_FROUND_NO_EXC);
#else
  // Adding 2 ** 23 leaves no bits for a fraction.
  return abs(x) < 0x1p23f ? with_sign_of(abs(x) + 0x1p23f - 0x1p23f, x) : x;
#endif
}

// Writes the lowest byte of each whole part, which for a float beyond 32 bits is zero, as in a cast alone.
OPGRAPH_INLINE void store_bytes(std::uint8_t* to, Vector values, Index count) {
#if defined(__AVX512F__)
  _mm512_mask_cvtepi32_storeu_epi8(to, count >= kLanes ? 0xFFFF : (1u << count) - 1,
                                   _mm512_maskz_cvttps_epi32(0xFFFF, values));
#else
#if defined(__AVX2__)
  const __m256i words = _mm256_and_si256(_mm256_cvttps_epi32(values), _mm256_set1_epi32(255));
  const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  const __m128i bytes = _mm_packus_epi16(halves, halves);
#else
  using Bytes = std::uint8_t __attribute__((vector_size(kLanes)));
  const auto bytes =
      __builtin_convertvector(__builtin_convertvector(abs(values) < 0x1p31f ? values : 0, Integers), Bytes);
#endif
  count >= kLanes ? __builtin_memcpy(to, &bytes, kLanes) : __builtin_memcpy(to, &bytes, count);
#endif
}

template <Result kResult>
void finish_as(const Layer& layer, const Integer& method, const Operands& operands, const PanelHead& head,
               const TileSums& tile, const Block& block) {
  const Index y_pitch = layer.y_pitch, residual_pitch = layer.residual_pitch, count = block.count;
  const bool has_weight_zeros = method.has_weight_zeros,
             is_clipped = layer.y_bounds.low > -kInfinity || layer.y_bounds.high < kInfinity;
  const Vector low = splat(layer.y_bounds.low), high = splat(layer.y_bounds.high);
  const Rounding rounding = method.rounding;
  const Row* rows = block.rows;
  constexpr bool kRowsAreAlike = kResult != Result::kFloats;  // only bytes give other results
  for_each_vector(block.filters, [&](Index column, auto lanes) {
    const Index v = column / kLanes, filter = block.filter + column, left = block.filters - column;
    const Words weight_sums = head.sums[v], weight_zeros = head.zeros[v];
    Words offset = operands.shift ? reinterpret_cast<Words>(lanes.load(operands.shift + filter)) : Words{};
    if constexpr (kRowsAreAlike) offset -= rows->zero * weight_sums;
    Vector scale = head.scales[v];
    if (operands.scale) scale = method.has_one_scale ? splat(*operands.scale) : lanes.load(operands.scale + filter);
    const Vector bias = operands.bias ? lanes.load(operands.bias + filter) : splat(-0.0f);
    const float* residual = operands.residual ? operands.residual + block.pixel * residual_pitch + filter : nullptr;
    float* const y = operands.y;
    for (Index r = 0, place = block.pixel * y_pitch + filter; r < count; ++r, place += y_pitch) {
      Words sum = tile[r][v] + offset;
      if constexpr (!kRowsAreAlike) sum -= rows[r].zero * weight_sums;
      if (has_weight_zeros) sum -= rows[r].sum * weight_zeros;
      Vector value = reinterpret_cast<Vector>(sum);
      if constexpr (kResult != Result::kSums) {
        value = rounded(__builtin_convertvector(bits_of(value), Vector) * scale * (kRowsAreAlike ? 1 : rows[r].scale)) +
                bias;
        if (residual) value += lanes.load(residual + r * residual_pitch);
        if (is_clipped) value = clip(value, low, high);
      }
      if constexpr (kResult >= Result::kQuotients) {
        if (rounding.step != 1) value /= rounding.step;
        if constexpr (kResult >= Result::kLevels) {
          value = clip(nearest_whole(value) + rounding.zero, splat(rounding.low), splat(rounding.high));
        }
      }
      if constexpr (kResult == Result::kBytes) {
        store_bytes(reinterpret_cast<std::uint8_t*>(y) + place, value, left);
      } else {
        lanes.store(y + place, value);
      }
    }
  });
}

// Does all of a layer's epilogue but for what `activate` does.
inline void finish(const Layer& layer, const Integer& method, const Operands& operands, const PanelHead& head,
                   const TileSums& tile, const Block& block) {
  constexpr decltype(&finish) kFinishes[] = {finish_as<Result::kSums>, finish_as<Result::kFloats>,
                                             finish_as<Result::kQuotients>, finish_as<Result::kLevels>,
                                             finish_as<Result::kBytes>};
  kFinishes[static_cast<int>(method.result)](layer, method, operands, head, tile, block);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
