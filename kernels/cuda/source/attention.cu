// Attention, for the types and sizes that cuDNN declines. A block takes TILE queries of one head through the keys,
// a tile at a time. Its sums are relative to the highest score so far, and are rescaled when that rises.
#include <formulas.cuh>
#include <tiles.cuh>

template <class X>
struct Heads {
  X* data;
  Word item_stride, head_stride, row_stride, column_stride;

  __device__ X* of(Index item, Index head) const { return data + item * item_stride + head * head_stride; }
};

struct Sizes {
  Word heads, heads_per_group, queries, keys, depth, width;
};

// The grid's second axis shares out the columns of the values. The mask's data may be null.
template <class X, class M, class Y>
__global__ void attention(Heads<const X> query, Heads<const X> key, Heads<const X> value, Heads<Y> y,
                          Heads<const M> mask, Sizes sizes, double scale, Word causal) {
  using T = Wide<X>;
  __shared__ Layer<T> left[TILE], right[SIDE];  // `left` holds a slab of queries, and then a tile of weights.
  const Index queries = sizes.queries, keys = sizes.keys;
  Index item = blockIdx.x;
  const Index first_query = peel(item, (queries + TILE - 1) / TILE) * TILE;
  const Index head = peel(item, sizes.heads), group = head / Index(sizes.heads_per_group);
  const Index own_query = first_query + thread_row() * SPAN, first_column = blockIdx.y * TILE;
  const Lines query_lines{queries, query.row_stride, query.column_stride};
  const Lines key_lines{keys, key.row_stride, key.column_stride};
  const Lines value_lines{sizes.width, value.column_stride, value.row_stride};

  T sums[SPAN][SPAN] = {}, totals[SPAN] = {}, peaks[SPAN];
  FOR_EACH(i, SPAN) peaks[i] = -infinity();
  const Index seen_keys = causal ? minimum(keys, first_query + TILE) : keys;
  for (Index first_key = 0; first_key < seen_keys; first_key += TILE) {
    T scores[SPAN][SPAN] = {};
    for (Index first_depth = 0; first_depth < sizes.depth; first_depth += SIDE) {
      query_lines.load(query.of(item, head), first_query, first_depth, sizes.depth, left);
      key_lines.load(key.of(item, group), first_key, first_depth, sizes.depth, right);
      __syncthreads();
      add_slab_product(left, right, scores);
      __syncthreads();
    }

    FOR_EACH(i, SPAN) {
      T peak = peaks[i];
      FOR_EACH(j, SPAN) {
        const Index row = own_query + i, column = first_key + thread_column() * SPAN + j;
        T& score = scores[i][j];
        score *= T(scale);
        if (row >= queries || column >= keys || (causal && column > row)) {
          score = -infinity();
        } else if (mask.data) {
          score += T(mask.of(item, head)[row * Index(mask.row_stride) + column * Index(mask.column_stride)]);
        }
        peak = maximum(peak, score);
      }
      peak = combine_in_warp(peak, SIDE, [](T a, T b) { return maximum(a, b); });
      const T base = peak == -infinity() ? T(0) : peak;  // Later tiles may yet hold a key that is not masked.
      const T shrink = exp(peaks[i] - base);
      peaks[i] = peak;
      totals[i] *= shrink;
      FOR_EACH(j, SPAN) {
        sums[i][j] *= shrink;
        totals[i] += scores[i][j] = exp(scores[i][j] - base);
      }
    }
    FOR_EACH(j, SPAN) {
      left[thread_column() * SPAN + j][thread_row()] = {scores[0][j], scores[1][j], scores[2][j], scores[3][j]};
    }

    for (int slab = 0; slab < TILE && first_key + slab < keys; slab += SIDE) {
      value_lines.load(value.of(item, group), first_column, first_key + slab, keys, right);
      __syncthreads();
      add_slab_product(left + slab, right, sums);
      __syncthreads();
    }
  }

  FOR_EACH(i, SPAN) {
    const T total = combine_in_warp(totals[i], SIDE, [](T a, T b) { return a + b; });
    FOR_EACH(j, SPAN) {
      const Index row = own_query + i, column = first_column + thread_column() * SPAN + j;
      if (row >= queries || column >= sizes.width) continue;
      y.of(item, head)[row * Index(y.row_stride) + column * Index(y.column_stride)] = Y(keys ? sums[i][j] / total : 0);
    }
  }
}
