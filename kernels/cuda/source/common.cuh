// Element types and thread helpers. The compiler's caller defines THREADS, the size of every block,
// and Index, an integer type that can count the elements of the launch's tensors.
#pragma once

#include <rounding.cuh>

using Word = long long;  // Every argument is a pointer, a Word, a double, or a struct of pointers and Words.

using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned int;
using uint64 = unsigned long long;
using float32 = float;
using float64 = double;

struct float16 {
  uint16 bits;
  float16() = default;
  __device__ explicit float16(double value) : bits(round_to_float16(value)) {}
  template <class T>
  __device__ explicit float16(T value) : bits(round_to_float16(float(value))) {}
  __device__ operator float() const { return float_from_float16(bits); }
};

struct bfloat16 {
  uint16 bits;
  bfloat16() = default;
  template <class T>
  __device__ explicit bfloat16(T value) : bits(round_to_bfloat16(float(value))) {}
  __device__ operator float() const { return __uint_as_float(uint32(bits) << 16); }
};

template <class T>
struct Arithmetic {
  using type = T;
};
template <>
struct Arithmetic<float16> {
  using type = float;
};
template <>
struct Arithmetic<bfloat16> {
  using type = float;
};

// The type in which values of T are computed and summed.
template <class T>
using Wide = typename Arithmetic<T>::type;

template <class T>
constexpr bool is_float = false;
template <>
constexpr bool is_float<float> = true;
template <>
constexpr bool is_float<double> = true;

__device__ inline float infinity() { return __uint_as_float(0x7f800000); }

// Neighbouring elements that move in as few instructions as possible.
template <class T, int WIDTH>
struct alignas(sizeof(T) * WIDTH < 16 ? sizeof(T) * WIDTH : 16) Pack {
  T lanes[WIDTH];
  __device__ T& operator[](int lane) { return lanes[lane]; }
  __device__ const T& operator[](int lane) const { return lanes[lane]; }
};

#define FOR_EACH(name, count) _Pragma("unroll") for (int name = 0; name < (count); ++name)

__device__ inline Index thread_number() { return Index(blockIdx.x) * THREADS + Index(threadIdx.x); }

// Removes the fastest coordinate from a row-major position, and returns it.
__device__ inline Index peel(Index& position, Index size) {
  const Index coordinate = position % size;
  position /= size;
  return coordinate;
}

// The type in which sums and products of T wrap around. Signed overflow is undefined, and the compiler relies on that.
template <class T>
struct Modular {
  using type = decltype(Wide<T>() + 0u);
};
template <>
struct Modular<int64> {
  using type = uint64;
};

template <class T>
__device__ typename Modular<T>::type wrapping(T x) {
  return x;
}

// Contraction is off, so that fused elementwise ops round as they do alone. Sums of products ask for it here.
template <class T>
__device__ T multiply_add(T a, T b, T sum) {
  if constexpr (is_float<T>) {
    return fma(a, b, sum);
  } else {
    return wrapping(a) * wrapping(b) + wrapping(sum);
  }
}

constexpr int WARP = 32;

// Gives each of `members` neighbouring threads (a power of two, up to a warp) the merge of their states.
// The whole block must call it.
template <class State, class Merge>
__device__ State combine_in_warp(State state, int members, Merge merge) {
  for (int distance = members / 2; distance > 0; distance /= 2) {
    union {
      State other;
      uint32 words[(sizeof(State) + 3) / 4];
    } passed{state};
    FOR_EACH(word, int(sizeof passed.words / 4))
    passed.words[word] = __shfl_xor_sync(~0u, passed.words[word], distance);
    state = merge(state, passed.other);
  }
  return state;
}

// A team is `members` threads of a block (a power of two), `spacing` apart, that share one result.
struct Team {
  Word members, spacing;

  __device__ int member() const { return int(threadIdx.x) / int(spacing) % int(members); }

  // Teams are numbered across the grid's first axis.
  __device__ Index number() const {
    const int within = spacing == 1 ? int(threadIdx.x) / int(members) : int(threadIdx.x) % int(spacing);
    return Index(blockIdx.x) * (THREADS / int(members)) + within;
  }

  // Merges the members' states in a fixed order, and gives each the result. The whole block must call it.
  template <class State, class Merge>
  __device__ State combine(State state, Merge merge) const {
    if (spacing == 1 && members <= WARP) return combine_in_warp(state, members, merge);
    __shared__ State states[THREADS];
    const int self = member();
    __syncthreads();
    states[threadIdx.x] = state;
    __syncthreads();
    for (int half = int(members) / 2; half > 0; half /= 2) {
      if (self < half) states[threadIdx.x] = merge(states[threadIdx.x], states[threadIdx.x + half * int(spacing)]);
      __syncthreads();
    }
    return states[threadIdx.x - self * int(spacing)];
  }
};
