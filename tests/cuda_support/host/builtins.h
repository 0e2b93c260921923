// What CUDA gives a kernel, on the host. <cmath> would take longer to compile than the kernels do.
#pragma once

#define __global__
#define __device__
#define __shared__ static

struct Coordinates {
  unsigned x, y;
};
static Coordinates threadIdx, blockIdx, gridDim;

static void __syncthreads();

// Unlike CUDA's, it needs the whole block to call it.
inline unsigned __shfl_xor_sync(unsigned, unsigned value, int distance) {
  static unsigned values[1024];
  values[threadIdx.x] = value;
  __syncthreads();
  value = values[threadIdx.x ^ distance];
  __syncthreads();
  return value;
}

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

#define OVERLOAD(name)                          \
  template <class... Rest>                      \
  float name(float first, Rest... rest) {       \
    return __builtin_##name##f(first, rest...); \
  }                                             \
  template <class... Rest>                      \
  double name(double first, Rest... rest) {     \
    return __builtin_##name(first, rest...);    \
  }

#define CLASSIFY(name)              \
  template <class T>                \
  bool name(T value) {              \
    return __builtin_##name(value); \
  }

// clang-format off
OVERLOAD(sqrt) OVERLOAD(exp) OVERLOAD(expm1) OVERLOAD(log) OVERLOAD(log1p) OVERLOAD(pow) OVERLOAD(erf) OVERLOAD(erfc)
OVERLOAD(sin) OVERLOAD(cos) OVERLOAD(tan) OVERLOAD(asin) OVERLOAD(acos) OVERLOAD(atan) OVERLOAD(atan2)
OVERLOAD(sinh) OVERLOAD(cosh) OVERLOAD(tanh) OVERLOAD(asinh) OVERLOAD(acosh) OVERLOAD(atanh) OVERLOAD(lgamma)
OVERLOAD(floor) OVERLOAD(ceil) OVERLOAD(rint) OVERLOAD(trunc) OVERLOAD(fabs) OVERLOAD(fmod) OVERLOAD(copysign)
OVERLOAD(fma) CLASSIFY(isnan) CLASSIFY(isinf) CLASSIFY(isfinite)
    // clang-format on
