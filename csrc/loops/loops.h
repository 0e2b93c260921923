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
KernelPtr gather_grad(const std::string& dtype, const Picking& picking, int threads);
// dy, indexes, x, y = x + that gradient. y may be x, and then only the picked rows are touched.
KernelPtr add_gather_grad(const Picking& picking, int threads);
// indexes. It fails if one is out of range.
KernelPtr check_indexes(const Picking& picking);
// A truth value, and its copy. It fails with the message if that is false.
KernelPtr check(const std::string& message);

// The first `depth` axes of a tensor are those that each of `points` gives coordinates on.
struct Scattering {
  std::vector<int64_t> shape;
  int64_t depth, points, item_bytes;
  bool wide_indexes;
};

// x, coordinates, updates, y, which may be x. `how` is "replace", "sum", "prod", "max" or "min".
KernelPtr scatter(const std::string& how, const std::string& dtype, const Scattering& scattering);
// Truth values, and the int64 coordinates of the `count` that are true.
KernelPtr find_true(const std::vector<int64_t>& shape, int64_t count);
// coordinates, shape, wanted shape; the moved coordinates, the new shape. All are int64.
KernelPtr reshape_coordinates(int64_t points, int64_t rank, int64_t new_rank);

// x, its running sums or products
KernelPtr accumulate(bool product, const std::string& dtype, const Around& x, bool exclusive, bool reverse,
                     int threads);
// start, step, y
KernelPtr progression(const std::string& dtype, int64_t count);
// Rows of rising bounds, rows of values, and as int64 how many bounds lie below each value. NaN is the largest.
KernelPtr search_sorted(const std::string& dtype, int64_t rows, int64_t bounds, int64_t values, bool inclusive);
// x, values, int64 positions. k is from 1 to `columns`.
KernelPtr top_k(const std::string& dtype, int64_t rows, int64_t columns, int64_t k, int threads);
// low, high, a 64-bit seed if there is one, y
KernelPtr random_uniform(bool doubles, int64_t count, bool is_seeded, int threads);

struct Detections {
  int64_t pictures, boxes, classes;
  bool share_boxes;  // or each class has its own
  int64_t limit, limit_per_class;
};

// boxes, scores, the thresholds of overlap and score, sigma; room for `limit` int32 indexes and scores, their count
KernelPtr suppress(int64_t boxes, int64_t limit);
// boxes, scores, the same thresholds; the kept boxes, their scores and int32 classes, a count for each picture
KernelPtr select_detections(const Detections& sizes);

// x, y. `how` is "sum", "mean", "prod", "max" or "min".
KernelPtr reduce(const std::string& how, const std::string& dtype, const Around& x, int threads);
// x, positions
KernelPtr find_extreme(bool largest, const std::string& dtype, const Around& x, bool wide_indexes, int threads);
// x, y, which may be the same.
KernelPtr softmax(int64_t rows, int64_t columns, bool logarithm, int threads);
// y, dy, dx, which may be either.
KernelPtr softmax_grad(int64_t rows, int64_t columns, int threads);
// x, dy, gamma if there is one, dx, which may be x or dy.
KernelPtr layer_norm_grad(int64_t rows, int64_t columns, double epsilon, bool has_gamma, int threads);

// x, gamma, beta, y, mean, variance. The middle axis holds the channels.
KernelPtr normalize_batch(const Around& x, double epsilon, int threads);
// x, dy, gamma, mean, inv_std, dx, dgamma, dbeta. dx may be dy.
KernelPtr normalize_batch_grad(const Around& x, int threads);
// x, gamma and beta if it has them, y, which may be x. The axes hold the items, the pixels and the channels.
KernelPtr normalize_groups(const Around& x, int64_t groups, double epsilon, bool has_gamma, bool has_beta, int threads);

// The op's seven inputs and its three results. Each result may take the place of any tensor among the inputs.
KernelPtr adam_step(bool doubles, int64_t count, double beta1, double beta2, double epsilon, int threads);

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
