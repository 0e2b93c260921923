// Tiled matrix products, for what cuDNN declines or when it is off.
#include <common.cuh>

constexpr int SIDE = 16;  // A block is SIDE by SIDE threads,
constexpr int SPAN = 4;   // and each thread sums SPAN by SPAN elements.
constexpr int TILE = SIDE * SPAN;
static_assert(SIDE * SIDE == THREADS);

// One factor, as lines of the contracted length: the rows of a, or the columns of b.
struct Factor {
  Word lines, batch_stride, line_stride, depth_stride;

  template <class X>
  __device__ void load(const X* data, Index batch, Index first_line, Index first_depth, Index depth,
                       Wide<X> (&tile)[SIDE][TILE + 1]) const {
    for (int at = threadIdx.x; at < SIDE * TILE; at += THREADS) {
      const int line = depth_stride == 1 ? at / SIDE : at % TILE, k = depth_stride == 1 ? at % SIDE : at / TILE;
      Wide<X> value = 0;
      if (first_line + line < lines && first_depth + k < depth) {
        value = data[batch * batch_stride + (first_line + line) * line_stride + (first_depth + k) * depth_stride];
      }
      tile[k][line] = value;
    }
  }
};

// The grid's second axis shares out the depth, and y has a leading axis for it.
template <class X, class Y>
__global__ void matmul(const X* __restrict__ a, const X* __restrict__ b, Y* y, Word count, Factor rows, Factor columns,
                       Word depth) {
  using T = Wide<X>;
  __shared__ T left[SIDE][TILE + 1], right[SIDE][TILE + 1];
  Index batch = blockIdx.x;
  const Index first_column = peel(batch, (columns.lines + TILE - 1) / TILE) * TILE;
  const Index first_row = peel(batch, (rows.lines + TILE - 1) / TILE) * TILE;
  const int across = threadIdx.x % SIDE, down = threadIdx.x / SIDE;
  y += blockIdx.y * count;
  T sums[SPAN][SPAN] = {};
  for (Index first_depth = blockIdx.y * SIDE; first_depth < depth; first_depth += gridDim.y * SIDE) {
    rows.load(a, batch, first_row, first_depth, depth, left);
    columns.load(b, batch, first_column, first_depth, depth, right);
    __syncthreads();
    FOR_EACH(k, SIDE) FOR_EACH(i, SPAN) FOR_EACH(j, SPAN) {
      sums[i][j] = multiply_add(left[k][down + i * SIDE], right[k][across + j * SIDE], sums[i][j]);
    }
    __syncthreads();
  }
  FOR_EACH(i, SPAN) FOR_EACH(j, SPAN) {
    const Index row = first_row + down + i * SIDE, column = first_column + across + j * SIDE;
    if (row < rows.lines && column < columns.lines)
      y[(batch * rows.lines + row) * columns.lines + column] = Y(sums[i][j]);
  }
}
