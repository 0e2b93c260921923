// A block's product of two slabs in shared memory, into a TILE by TILE sum that its threads hold.
#pragma once

#include <common.cuh>

constexpr int SIDE = 16;  // A block is SIDE by SIDE threads,
constexpr int SPAN = 4;   // and each thread sums SPAN by SPAN neighbouring elements.
constexpr int TILE = SIDE * SPAN;
static_assert(SIDE * SIDE == THREADS);

// One depth of TILE lines. The spare pack spreads a column over the banks.
template <class T>
using Layer = Pack<T, SPAN>[SIDE + 1];

__device__ inline int thread_column() { return threadIdx.x % SIDE; }
__device__ inline int thread_row() { return threadIdx.x / SIDE; }

// A factor as lines of the contracted length: the rows of a left one, or the columns of a right one.
struct Lines {
  Word count, line_stride, depth_stride;

  // Fills SIDE layers, with zeros past the ends.
  template <class X>
  __device__ void load(const X* data, Index first_line, Index first_depth, Index depth, Layer<Wide<X>>* slab) const {
    FOR_EACH(turn, SPAN) {
      const int at = turn * THREADS + threadIdx.x;
      const int line = depth_stride == 1 ? at / SIDE : at % TILE, k = depth_stride == 1 ? at % SIDE : at / TILE;
      Wide<X> value = 0;
      if (first_line + line < Index(count) && first_depth + k < depth) {
        value = data[(first_line + line) * Index(line_stride) + (first_depth + k) * Index(depth_stride)];
      }
      slab[k][line / SPAN][line % SPAN] = value;
    }
  }
};

template <class T>
__device__ void add_slab_product(const Layer<T>* left, const Layer<T>* right, T (&sums)[SPAN][SPAN]) {
  FOR_EACH(k, SIDE) {
    const Pack<T, SPAN> a = left[k][thread_row()], b = right[k][thread_column()];
    FOR_EACH(i, SPAN) FOR_EACH(j, SPAN) sums[i][j] = multiply_add(a[i], b[j], sums[i][j]);
  }
}
