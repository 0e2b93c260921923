// A depthwise convolution of 8-bit integers. Each level takes a lane, and the weights are centred already.

#include "simd/isa/integer_results.h"
#include "simd/isa/integer_windows.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

template <typename Byte>
OPGRAPH_INLINE Words widened(const Byte* from, [[maybe_unused]] Index count) {
#if defined(__AVX512F__)
  const __m128i bytes = count >= kLanes ? _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))
                                        : _mm_maskz_loadu_epi8((1u << count) - 1, from);
  return reinterpret_cast<Words>(Byte(-1) < 0 ? _mm512_maskz_cvtepi8_epi32(0xFFFF, bytes)
                                              : _mm512_maskz_cvtepu8_epi32(0xFFFF, bytes));
#else
#if defined(__AVX2__)
  if (count >= kLanes) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
    return reinterpret_cast<Words>(Byte(-1) < 0 ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
  }
#endif
  Words levels{};
  for (Index i = 0; i < least(count, kLanes); ++i) levels[i] = from[i];
  return levels;
#endif
}

// `taps` is [tap][row], and a tile's rows are all summed, whether they are needed or not.
template <typename Byte>
OPGRAPH_INLINE void sum_vector(const Byte* const* taps, Index tap_count, Index channel, Index count,
                               const Words* weights, TileSums& tile, Index v) {
  Words sums[kTileRows] = {};
  for (; tap_count > 0; --tap_count, taps += kTileRows, weights += kTileVectors) {
    OPGRAPH_UNROLL for (int r = 0; r < kTileRows; ++r) {
      const Words levels = widened(taps[r] + channel, count);
#if defined(__SSE2__)
      sums[r] += pair_sums(levels, *weights & 0xFFFF);
#else
      sums[r] += levels * *weights;
#endif
    }
  }
  OPGRAPH_UNROLL for (int r = 0; r < kTileRows; ++r) tile[r][v] = sums[r];
}

// Does `kRows` windows that lie evenly spaced, and moves past them.
template <int kRows, typename Byte>
OPGRAPH_INLINE void find_taps(const Layer& layer, Window& window, const Byte* x, const Byte* padding,
                              const Byte** taps) {
  const Index channels = layer.channels, step = layer.horizontal.stride * channels;
  window.for_each_stretch(x, [=](const Byte* from, Index tap, Index count) {
    for (Index i = 0; i < count; ++i) {
      for (int r = 0; r < kRows; ++r) taps[(tap + i) * kTileRows + r] = from ? from + i * channels + r * step : padding;
    }
  });
  for (int r = 0; r < kRows; ++r) window.next();
}

Index tap_count_of(const Layer& layer) { return layer.vertical.taps * layer.horizontal.taps; }

template <typename Byte>
void slide(const Layer& layer, const Integer& method, const Operands& operands, const Part& part, float* scratch) {
  const Index tap_count = tap_count_of(layer), channels = layer.channels;
  const Index panel_bytes = sizeof(PanelHead) + tap_count * kTileVectors * sizeof(Words);
  auto** taps = reinterpret_cast<const Byte**>(scratch);
  auto* padding = reinterpret_cast<Byte*>(taps + tap_count * kTileRows);
  const Byte zero = zero_point<Byte>(operands);
  fill(padding, channels, zero);
  fill<const Byte*>(taps, tap_count * kTileRows, padding);
  Row rows[kTileRows];
  fill(rows, kTileRows, Row{static_cast<std::uint32_t>(zero), 0, 1});
  Window window(layer, part.begin);
  for (Index pixel = part.begin; pixel < part.end; pixel += kTileRows) {
    const Index count = least(kTileRows, part.end - pixel);
    const auto* x = reinterpret_cast<const Byte*>(operands.x);
    if (count == kTileRows && window.starts_even_run(kTileRows)) {
      find_taps<kTileRows>(layer, window, x, padding, taps);
    } else {
      for (Index r = 0; r < count; ++r) find_taps<1>(layer, window, x, padding, taps + r);
    }
    for (Index panel = part.first_column; panel < part.end_column; ++panel) {
      const Index first = panel * kTileFilters, filters = least(kTileFilters, channels - first);
      const auto* head =
          reinterpret_cast<const PanelHead*>(reinterpret_cast<const char*>(operands.weights) + panel * panel_bytes);
      const auto* weights = reinterpret_cast<const Words*>(head + 1);
      TileSums tile;
      Index v = 0;
      for (; v < filters / kLanes; ++v) sum_vector(taps, tap_count, first + v * kLanes, kLanes, weights + v, tile, v);
      if (filters % kLanes) sum_vector(taps, tap_count, first + v * kLanes, filters % kLanes, weights + v, tile, v);
      finish(layer, method, operands, *head, tile, {rows, pixel, count, first, filters});
      if (has_activation(layer, operands)) activate(layer, operands, {pixel, count, 1, first, filters});
    }
  }
}

}  // namespace

Index integer_depthwise_scratch(const Layer& layer) {
  return (tap_count_of(layer) * kTileRows * sizeof(void*) + layer.channels) / sizeof(float) + 1;
}

void slide_integers(const Layer& layer, const Integer& method, const Operands& operands, const Part& part,
                    float* scratch) {
  (method.source == Source::kSigned ? slide<std::int8_t> : slide<std::uint8_t>)(layer, method, operands, part, scratch);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
