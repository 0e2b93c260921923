#include "simd/matrices.h"

#include <algorithm>
#include <limits>

#include "runtime/parallel.h"
#include "simd/instruction_sets.h"

namespace opgraph::simd {
namespace {

constexpr Index kMostDepth = 384;
constexpr Index kMostBandRows = 2304;  // These repay the packing many times, and their sums need room.
constexpr Index kRowUnit = 24;         // fills the register blocks of every instruction set

Index ceil_div(Index count, Index unit) { return (count + unit - 1) / unit; }

// The size of the fewest equal blocks that cover `count`, in whole units.
Index even_block(Index count, Index largest, Index unit = 1) {
  const Index units = ceil_div(count, unit);
  return ceil_div(units, ceil_div(units, std::max<Index>(largest / unit, 1))) * unit;
}

Index panel_of(const Routines& routines) { return routines.lanes * routines.panel_vectors; }

// One thread's share of a matrix, and the blocks in which it does that.
struct Share {
  Index rows, columns;
  Matrices matrices;
  double cycles = std::numeric_limits<double>::infinity();
};

Share share_of(const Routines& routines, const MatrixShape& shape, bool is_packed, Index down, Index across) {
  const Index panel = panel_of(routines), cached = cache_bytes() / sizeof(float);
  const Index rows = ceil_div(shape.rows, down), columns = ceil_div(ceil_div(shape.columns, panel), across) * panel;
  const Index depth = even_block(shape.depth, kMostDepth);
  const Matrices matrices{shape,
                          is_packed,
                          even_block(rows, kMostBandRows),
                          even_block(rows, std::min(cached / 16 / depth, kMostMatrixRows), kRowUnit),
                          depth,
                          even_block(columns, cached / 2 / depth, panel)};
  const double used = std::min(columns, shape.columns), passes = ceil_div(columns, matrices.block_columns);
  const double reading = used + rows * passes * (shape.a.column == 1 ? 0.5 : 1);
  return {rows, columns, matrices, rows * used / (2 * routines.lanes) + reading};
}

}  // namespace

KernelPtr make_packing(const Routines& routines, const MatrixShape& shape, int threads) {
  const Index panel = panel_of(routines);
  threads = threads_for(shape.depth * shape.columns, threads);
  return make_kernel([=, &routines](void* const* addresses, void*) {
    parallel_for(ceil_div(shape.columns, panel), threads, [&](Index begin, Index end, int) {
      const Index first = begin * panel, columns = std::min(end * panel, shape.columns) - first;
      routines.pack_matrix(static_cast<const float*>(addresses[0]) + first * shape.b.column, shape.b, shape.depth,
                           columns, static_cast<float*>(addresses[1]) + first * shape.depth);
    });
  });
}

KernelPtr make_matrices(const Routines& routines, const MatrixShape& shape, std::vector<BatchAxis> batch,
                        bool is_packed, bool has_bias, bool has_residual, int threads) {
  Index count = 1;
  for (const BatchAxis& axis : batch) count *= axis.size;
  threads = threads_for(count * (shape.rows + 8) * shape.depth * shape.columns / 8, threads);
  const Index parts = count % threads == 0 || count > 8 * threads ? 1 : threads;  // of each matrix
  Share share;
  for (Index across = 1; across <= parts; ++across) {
    if (parts % across) continue;
    const Share other = share_of(routines, shape, is_packed, parts / across, across);
    if (other.cycles < share.cycles) share = other;
  }
  const Index across = ceil_div(shape.columns, share.columns), shares = across * ceil_div(shape.rows, share.rows);
  const Index thread_floats = routines.matrices_scratch(share.matrices);
  const auto launch = [=, &routines](void* const* addresses, void* scratch) {
    const auto at = [=](int position) { return static_cast<float*>(addresses[position]); };
    const int result = 2 + has_bias + has_residual;
    parallel_for(count * shares, threads, [&](Index begin, Index end, int thread) {
      for (Index unit = begin; unit < end; ++unit) {
        Index a = 0, b = 0, y = 0, rest = unit / shares;
        for (auto axis = batch.rbegin(); rest > 0; rest /= axis++->size) {
          const Index place = rest % axis->size;
          a += place * axis->a, b += place * axis->b, y += place * axis->y;
        }
        const MatrixOperands operands{at(0) + a, at(1) + b, has_bias ? at(2) : nullptr,
                                      has_residual ? at(result - 1) + y : nullptr, at(result) + y};
        const Index row = unit % shares / across * share.rows, column = unit % across * share.columns;
        const Part part{row, std::min(row + share.rows, shape.rows), column,
                        std::min(column + share.columns, shape.columns)};
        routines.multiply_matrices(share.matrices, operands, part,
                                   static_cast<float*>(scratch) + thread * thread_floats);
      }
    });
  };
  return make_kernel(launch, threads * thread_floats * sizeof(float));
}

}  // namespace opgraph::simd
