// Tiled matrix products, for what cuBLASLt declines or when it is off.
#include <tiles.cuh>

struct Factor {
  Word batch_stride;
  Lines lines;
};

// The grid's second axis shares out the depth, and y has a leading axis for it.
template <class X, class Y>
__global__ void matmul(const X* __restrict__ a, const X* __restrict__ b, Y* y, Word count, Factor of_a, Factor of_b,
                       Word depth) {
  using T = Wide<X>;
  __shared__ Layer<T> left[SIDE], right[SIDE];
  const Index rows = of_a.lines.count, columns = of_b.lines.count;
  Index batch = blockIdx.x;
  const Index first_column = peel(batch, (columns + TILE - 1) / TILE) * TILE;
  const Index first_row = peel(batch, (rows + TILE - 1) / TILE) * TILE;
  y += blockIdx.y * count;
  T sums[SPAN][SPAN] = {};
  for (Index first_depth = blockIdx.y * SIDE; first_depth < depth; first_depth += gridDim.y * SIDE) {
    of_a.lines.load(a + batch * of_a.batch_stride, first_row, first_depth, depth, left);
    of_b.lines.load(b + batch * of_b.batch_stride, first_column, first_depth, depth, right);
    __syncthreads();
    add_slab_product(left, right, sums);
    __syncthreads();
  }
  FOR_EACH(i, SPAN) FOR_EACH(j, SPAN) {
    const Index row = first_row + thread_row() * SPAN + i, column = first_column + thread_column() * SPAN + j;
    if (row < rows && column < columns) y[(batch * rows + row) * columns + column] = Y(sums[i][j]);
  }
}
