// The elementwise formulas that need more than one expression. formulas.py has the others.
#pragma once

#include <common.cuh>

template <class T>
__device__ T maximum(T x, T y) {
  return x > y || x != x ? x : y;
}

template <class T>
__device__ T minimum(T x, T y) {
  return x < y || x != x ? x : y;
}

template <class T>
__device__ T magnitude(T x) {
  if constexpr (is_float<T>) {
    return fabs(x);
  } else {
    return x > 0 ? x : T(0 - uint64(x));
  }
}

template <class T>
__device__ T sigmoid(T x) {
  return 1 / (1 + exp(-x));
}

template <class T>
__device__ T gelu(T x, bool approximate) {
  if (approximate) return x * sigmoid(T(1.5957691216057308) * (x + T(0.044715) * x * x * x));  // sqrt(8 / pi)
  return x * erfc(x * T(-0.7071067811865476)) / 2;
}

template <class T>
__device__ int places(T count) {
  return minimum(maximum(count, T(0)), T(8 * sizeof(T) - 1));
}

template <class T>
constexpr bool is_bool = false;
template <>
constexpr bool is_bool<bool> = true;

// Floats reach the narrow integers through int64, so that they wrap as on the host and do not saturate.
template <class To, class From>
__device__ To convert(From x) {
  if constexpr (is_float<From> && !is_float<Wide<To>> && sizeof(To) < 8 && !is_bool<To>) {
    return To(int64(x));
  } else {
    return To(x);
  }
}

template <class T>
struct Division {
  T quotient, remainder;
};

template <class T>
__device__ Division<T> divide_down(T x, T y, int* fault) {
  if constexpr (is_float<T>) {
    const T remainder = fmod(x, y);
    if (remainder == 0) return {floor(x / y), copysign(T(0), y)};
    return {floor(x / y), (remainder < 0) != (y < 0) ? remainder + y : remainder};
  } else {
    if (y == 0) {
      *fault = 1;
      return {};
    }
    constexpr bool is_signed = T(-1) < T(1);
    if (is_signed && y == T(-1)) return {T(0 - uint64(x)), T(0)};  // The lowest value would overflow.
    const T quotient = x / y, remainder = x % y;
    if (remainder != 0 && (remainder > 0) != (y > 0)) return {T(quotient - 1), T(remainder + y)};
    return {quotient, remainder};
  }
}

template <class T>
__device__ T power(T x, T y, int* fault) {
  if constexpr (is_float<T>) {
    return pow(x, y);
  } else {
    if (y != 0 && !(y > 0)) *fault = 1;
    uint64 product = 1;
    for (uint64 factor = x; y > 0; y /= 2, factor *= factor) {
      if (y % 2) product *= factor;
    }
    return T(product);
  }
}
