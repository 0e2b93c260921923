// The host's version of kernels/cuda/source/rounding.cuh, the one file there that holds GPU instructions.
#pragma once

inline float float_from_float16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

inline unsigned short round_to_float16(double value) { return __builtin_bit_cast(unsigned short, _Float16(value)); }

inline unsigned short round_to_bfloat16(float value) {
  if (value != value) return 0x7fff;
  const unsigned bits = __builtin_bit_cast(unsigned, value);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
