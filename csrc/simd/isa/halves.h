// Converts between float32 and the bits of the 16-bit floats, without branches, so that loops of these vectorise.
#pragma once

#include <bit>
#include <cstdint>

namespace opgraph::simd::OPGRAPH_ISA {

inline float from_bfloat16(std::uint16_t half) { return std::bit_cast<float>(std::uint32_t{half} << 16); }

// Drops low bits, rounding to the nearest and a tie to even.
template <int kDropped>
std::uint32_t rounded_off(std::uint32_t bits) {
  return (bits + (1u << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >> kDropped;
}

inline std::uint16_t to_bfloat16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return x != x ? bits >> 16 | 0x40 : rounded_off<16>(bits);
}

constexpr std::uint32_t kRebias = (127 - 15) << 23;  // between the exponents of float32 and float16

inline float from_float16(std::uint16_t half) {
  const std::uint32_t magnitude = half & 0x7FFF, sign = std::uint32_t{half} >> 15 << 31;
  const std::uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 2 * kRebias : kRebias);
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<std::int32_t>(magnitude) * 0x1p-24f);
  return std::bit_cast<float>(sign | (magnitude < 0x400 ? subnormal : normal));
}

inline std::uint16_t to_float16(float x) {
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(x), magnitude = bits & 0x7FFFFFFF;
  const float size = std::bit_cast<float>(magnitude);
  // Beside a half, the last bit of a float32 is worth the smallest float16, so the sum rounds to a count of those.
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(size + 0.5f) - std::bit_cast<std::uint32_t>(0.5f);
  const std::uint32_t finite = size < 0x1p-14f ? subnormal : rounded_off<13>(magnitude - kRebias);
  return bits >> 31 << 15 | (size < 0x1p16f ? finite : size == size ? 0x7C00 : 0x7E00);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
