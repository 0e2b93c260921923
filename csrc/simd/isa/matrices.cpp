// Products of two matrices that only a run gives. Each block of the right one is packed just before its use.

#include "simd/isa/routines.h"
#include "simd/isa/shuffles.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

constexpr Index kPanel = kPanelVectors * kLanes;

// Makes each of `count` lines a column. A row of the result is filled up to whole vectors.
void transpose_lines(const float* from, Index pitch, Index count, Index length, float* to, Index to_pitch) {
  for (Index line = 0; line < count; line += kLanes) {
    for_each_vector(length, [&](Index start, auto lanes) {
      Vector square[kLanes];
      const float* source = from + line * pitch + start;
      OPGRAPH_UNROLL for (int i = 0; i < kLanes; ++i) {
        square[i] = lanes.load(source);
        prefetch(source, kLanes * pitch);
        advance(source, line + i + 1 < count ? pitch : 0);
      }
      transpose(square);
      float* target = to + start * to_pitch + line;
      OPGRAPH_UNROLL for (int i = 0; i < kLanes; ++i, advance(target, to_pitch)) {
        if (start + i < length) store(target, square[i]);
      }
    });
  }
}

Index panel_width(Index columns_left) { return least(kPanel, round_up(columns_left, kLanes)); }

// How a thread's scratch is divided.
struct Space {
  explicit Space(const Matrices& matrices)
      : a_pitch(round_up(matrices.block_depth, 32) + 16),  // an odd number of lines, so that rows share no cache set
        a_floats(matrices.a.column == 1 ? 0 : matrices.block_rows * a_pitch),
        b_floats(matrices.is_packed ? 0 : matrices.block_depth * matrices.block_columns),
        sum_floats(matrices.depth > matrices.block_depth ? matrices.band_rows * matrices.block_columns : 0) {}

  Index a_pitch, a_floats, b_floats, sum_floats;
};

// Does a band of rows and a block of columns, through the whole depth.
void multiply_band(const Matrices& matrices, const MatrixOperands& operands, const Part& band, float* scratch) {
  const Space space(matrices);
  float *own_a = scratch, *own_b = own_a + space.a_floats, *sums = own_b + space.b_floats;
  const Index columns = band.end_column - band.first_column;
  Index rows[kMostMatrixRows];
  for (Index i = 0; i < matrices.block_rows; ++i) rows[i] = i * (space.a_floats ? space.a_pitch : matrices.a.row);
  for (Index done = 0; done < matrices.depth; done += matrices.block_depth) {
    const Run run{0, least(matrices.block_depth, matrices.depth - done)};
    if (!matrices.is_packed) {
      const float* b = operands.b + done * matrices.b.row + band.first_column * matrices.b.column;
      pack_matrix(b, matrices.b, run.length, columns, own_b);
    }
    for (Index row = band.begin; row < band.end; row += matrices.block_rows) {
      const Index count = least(matrices.block_rows, band.end - row);
      const float* a = operands.a + row * matrices.a.row + done * matrices.a.column;
      if (space.a_floats) transpose_lines(a, matrices.a.column, run.length, count, own_a, space.a_pitch);
      for (Index first = 0; first < columns; first += kPanel) {
        const Index column = band.first_column + first, width = panel_width(columns - first);
        const float* panel =
            matrices.is_packed ? operands.b + column * matrices.depth + done * width : own_b + first * run.length;
        float* kept = sums + (row - band.begin) * matrices.block_columns + first * count;
        Product product{space.a_floats ? own_a : a, rows, count, &run, 1, panel, width, kept, width};
        if (done) product.earlier = kept;
        if (done + run.length == matrices.depth) {
          product.columns = least(kPanel, columns - first);
          product.out = operands.y + row * matrices.y_pitch + column, product.out_pitch = matrices.y_pitch;
          if (operands.bias) product.bias = operands.bias + column;
          if (operands.residual) product.residual = operands.residual + row * matrices.y_pitch + column;
          product.residual_pitch = matrices.y_pitch;
        }
        product.prefetches_out = true;
        multiply(product);
      }
    }
  }
}

}  // namespace

void pack_matrix(const float* from, Spacing spacing, Index depth, Index columns, float* to) {
  if (spacing.column != 1) {
    for (Index first = 0; first < columns; first += kPanel) {
      transpose_lines(from + first * spacing.column, spacing.column, least(kPanel, columns - first), depth,
                      to + first * depth, panel_width(columns - first));
    }
    return;
  }
  constexpr Index kRowsAhead = 8;
  for (Index row = 0; row < depth; ++row, from += spacing.row) {
    for (Index first = 0; first < columns; first += kPanel) {
      float* target = to + first * depth + row * panel_width(columns - first);
      for_each_vector(least(kPanel, columns - first), [&](Index i, auto lanes) {
        prefetch(from + first + i, kRowsAhead * spacing.row);
        store(target + i, lanes.load(from + first + i));
      });
    }
  }
}

Index matrices_scratch(const Matrices& matrices) {
  const Space space(matrices);
  return round_up(space.a_floats + space.b_floats + space.sum_floats, 16);
}

void multiply_matrices(const Matrices& matrices, const MatrixOperands& operands, const Part& part, float* scratch) {
  for (Index row = part.begin; row < part.end; row += matrices.band_rows) {
    for (Index column = part.first_column; column < part.end_column; column += matrices.block_columns) {
      const Part band{row, least(row + matrices.band_rows, part.end), column,
                      least(column + matrices.block_columns, part.end_column)};
      multiply_band(matrices, operands, band, scratch);
    }
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
