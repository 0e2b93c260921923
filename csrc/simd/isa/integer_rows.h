// Turns a window of a layer's input into one row of levels from 0 to 255.
#pragma once

#include "simd/isa/integer_windows.h"

namespace opgraph::simd::OPGRAPH_ISA {

// The row stands for (level - zero) * scale. `sum` is that of all level - zero, where the weights need it.
struct Row {
  std::uint32_t zero, sum;
  float scale;
};

// Calls `body(start, length)` to cover `count` items. The last piece overlaps, so that it needs no scalar loop.
template <Index kPiece, typename Body>
OPGRAPH_INLINE void in_pieces(Index count, const Body& body) {
  if (count < kPiece) return body(0, count);
  Index start = 0;
  for (; start + 4 * kPiece <= count; start += 4 * kPiece) body(start, 4 * kPiece);
  for (; start < count; start += kPiece) body(least(start, count - kPiece), kPiece);
}

template <typename Level>
OPGRAPH_INLINE void fill(Level* to, Index count, Level level) {
  for (Index i = 0; i < count; ++i) to[i] = level;
}

template <typename Byte>
OPGRAPH_INLINE Byte zero_point(const Operands& operands) {
  return operands.centre ? *reinterpret_cast<const Byte*>(operands.centre) : 0;
}

// The levels span the window's own range, with zero as one of them. NaN or infinity makes the scale NaN.
template <typename Level>
Row quantize_window(const Layer& layer, const Operands& operands, const Window& window, Level* row) {
  const Index channels = layer.channels;
  // Floats of one sign are ordered as their bits are, with NaN beyond infinity.
  Integers above{}, below{};
  window.for_each_stretch(operands.x, [&](const float* from, Index, Index taps) {
    for_each_vector(from ? taps * channels : 0, [&](Index i, auto lanes) {
      const Integers bits = bits_of(lanes.load(from + i));
      above = larger(above, bits), below = larger(below, bits ^ INT32_MIN);
    });
  });
  const float high = __builtin_bit_cast(float, largest_lane(above));
  const float low = __builtin_bit_cast(float, largest_lane(below));
  const float fine_step = high * (1.0f / 255) + low * (1.0f / 255);
  if (!(fine_step < kInfinity)) return {0, 0, __builtin_nanf("")};
  const float step = fine_step > 0x1p-126f ? fine_step : 0x1p-126f, inverse = 1 / step;
  const int zero = low * inverse + 0.5f;
  const float offset = zero + 0.5f;
  window.for_each_stretch(operands.x, [=](const float* from, Index tap, Index taps) {
    Level* to = row + tap * channels;
    const Index count = taps * channels;
    if (!from) return fill<Level>(to, count, zero);
    in_pieces<16>(count, [=](Index i, Index length) {
#pragma omp simd
      for (Index k = 0; k < length; ++k) {
        const int level = from[i + k] * inverse + offset;
        to[i + k] = level < 255 ? level : 255;
      }
    });
  });
  return {static_cast<std::uint32_t>(zero), 0, step};
}

// For an input that is levels already. Turning over the top bit of a signed one adds 128.
template <typename Level>
OPGRAPH_INLINE Row copy_window(const Layer& layer, const Integer& method, const Operands& operands,
                               const Window& window, Level* row, Index depth) {
  const Index channels = layer.channels;
  const auto* x = reinterpret_cast<const std::uint8_t*>(operands.x);
  const std::uint8_t flip = method.source == Source::kSigned ? 128 : 0;
  const std::uint8_t zero = zero_point<std::uint8_t>(operands) ^ flip;
  window.for_each_stretch(x, [=](const std::uint8_t* from, Index tap, Index taps) {
    Level* to = row + tap * channels;
    const Index count = taps * channels;
    if (!from) return fill<Level>(to, count, zero);
    in_pieces<16>(count, [=](Index i, Index length) {
#pragma omp simd
      for (Index k = 0; k < length; ++k) to[i + k] = static_cast<std::uint8_t>(from[i + k] ^ flip);
    });
  });
  std::uint32_t sum = -static_cast<std::uint32_t>(zero * depth);
  if (method.has_weight_zeros) {
    for (Index i = 0; i < depth; ++i) sum += row[i];
  }
  return {zero, sum, 1};
}

}  // namespace opgraph::simd::OPGRAPH_ISA
