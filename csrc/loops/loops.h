// Kernels that are plain loops: data movement, and the ops whose results oneDNN gets wrong for NaN, infinity
// or a large mean. Each comment lists the addresses of a run. Tensors are float32 unless a dtype is given.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/kernel.h"

namespace opgraph::loops {

using std::int64_t;

// A dense tensor seen as three axes, of which the op works along the middle one.
struct Around {
  int64_t outer, middle, inner;
  int64_t size() const { return outer * middle * inner; }
};

// Strides and offsets of a copy are in bytes. A stride may be zero or negative.
struct CopyAxis {
  int64_t size, from, to;
};

struct CopyPiece {
  int source;  // the position of its address
  int64_t from, to;
  std::vector<CopyAxis> axes;
};

// The sources, then the result at position `target`. Pieces run in order, so one may read what an earlier one wrote.
KernelPtr copy(const std::vector<CopyPiece>& pieces, int target, int64_t item_bytes, int threads);

// x is [batch, outer, middle, inner] and the indexes are [batch, picks].
struct Picking {
  int64_t batch;
  Around x;
  int64_t picks;
  bool wide_indexes;
};

// x, indexes, y. `inner` counts bytes.
KernelPtr gather(const Picking& picking, int threads);
// x, index, row, y, which may be x.
KernelPtr set_row(int64_t rows, int64_t row_bytes, bool wide_index);
// dy, indexes, dx
KernelPtr gather_grad(const Picking& picking, int threads);

// x, y. `how` is "sum", "mean", "prod", "max" or "min".
KernelPtr reduce(const std::string& how, const std::string& dtype, const Around& x, int threads);
// x, positions
KernelPtr find_extreme(bool largest, const std::string& dtype, const Around& x, bool wide_indexes, int threads);
// x, y, which may be the same.
KernelPtr softmax(int64_t rows, int64_t columns, bool logarithm, int threads);

// x, gamma, beta, y, mean, variance. The middle axis holds the channels.
KernelPtr normalize_batch(const Around& x, double epsilon, int threads);
// x, dy, gamma, mean, inv_std, dx, dgamma, dbeta. dx may be dy.
KernelPtr normalize_batch_grad(const Around& x, int threads);

// x, bias, y, which may be x. The middle axis holds the channels.
KernelPtr add_bias(const Around& x, int threads);

// One axis of a picture, along which each output is a weighted sum of `count` inputs.
struct Taps {
  int64_t in, out, count;  // an output with fewer ends its positions with -1
};

// x, the rows' int32 positions and their weights, the same two for the columns, y. The tables are [out, count].
KernelPtr resample(int64_t outer, const Taps& rows, const Taps& columns, int64_t inner, int threads);
// The same for two taps, as a + (b - a) * the second weight, which keeps a flat area exactly as it is.
KernelPtr interpolate(int64_t outer, const Taps& rows, const Taps& columns, int64_t inner, int threads);

struct PoolAxis {
  int64_t in, out, size, stride, before;
};

// Tensors are [outer, three spatial axes, inner].
struct Pooling {
  int64_t outer;
  std::array<PoolAxis, 3> axes;
  int64_t inner;
};

// x, y, and the indexes if they are wanted
KernelPtr max_pool(const Pooling& pooling, bool with_indexes, int threads);
// x, indexes, y
KernelPtr max_pool_gather(const Pooling& pooling, int threads);
// dy, indexes, dx
KernelPtr max_pool_grad(const Pooling& pooling, int threads);

}  // namespace opgraph::loops
