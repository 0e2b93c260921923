// What the files of this folder offer one another.
#pragma once

#include "simd/isa/vector.h"

namespace opgraph::simd::OPGRAPH_ISA {

constexpr int kPanelVectors = kRegisters == 32 ? 4 : 2;

extern const NamedOperation kOperations[];
void copy_floats(void* to, Spacing to_spacing, const void* from, Spacing from_spacing, Index rows, Index columns);

void convolve_direct(const Layer& layer, const Direct& method, const Operands& operands, const Part& part,
                     float* scratch);
Index direct_scratch(const Layer& layer, const Direct& method);

void convolve_winograd(const Layer& layer, const Winograd& method, const Operands& operands, const Part& part,
                       float* scratch);
Index winograd_scratch(const Layer& layer, const Winograd& method);

void slide_channelwise(const Layer& layer, const Channelwise& method, const Operands& operands, const Part& part,
                       float* scratch);
Index channelwise_scratch(const Layer& layer, const Channelwise& method);

constexpr int kTileFilters = kLanes * kRegisters / 8;
void convolve_integers(const Layer& layer, const Integer& method, const Operands& operands, const Part& part,
                       float* scratch);
Index integer_scratch(const Layer& layer, const Integer& method);
void slide_integers(const Layer& layer, const Integer& method, const Operands& operands, const Part& part,
                    float* scratch);
Index integer_depthwise_scratch(const Layer& layer);

void normalize_rows(const Norm& norm, const float* x, const float* gamma, const float* beta, float* y, Index rows);

void attend(const Attention& attention, const AttentionOperands& operands, Index begin, Index end, float* scratch);
Index attention_scratch(const Attention& attention);

// Writes panels of [depth][columns rounded up to whole vectors].
void pack_matrix(const float* from, Spacing spacing, Index depth, Index columns, float* to);
void multiply_matrices(const Matrices& matrices, const MatrixOperands& operands, const Part& part, float* scratch);
Index matrices_scratch(const Matrices& matrices);

// out = prelu(clip(rows x weights + earlier + bias + residual, bounds)), added in that order, for one panel of weights.
struct Product {
  const float* input;
  const Index* rows;  // where each starts in the input
  Index row_count;
  const Run* runs;
  Index run_count;
  const float* weights;
  Index columns;
  float* out;
  Index out_pitch;
  const float* earlier = nullptr;  // the sums of earlier runs, in rows of whole vectors; it may be `out`
  const float* bias = nullptr;
  const float* residual = nullptr;  // it may be `out`
  Index residual_pitch = 0;
  Bounds bounds = {-kInfinity, kInfinity};
  bool bfloat16 = false;  // each float of the input and the weights holds two values
  Index fold = 1;         // as in Direct
  const float* slope = nullptr;
  bool prefetches_out = false;  // repaid if `out` may be far, and a block of rows takes long enough to fetch it
  bool is_lone_row = false;     // No other row meets these weights, so the terms may be added in another order.
};

// Several products of one size, whose weights follow one another.
struct Series {
  Index count = 1, input_step = 0, out_step = 0;
};

// Meanwhile each product prefetches as many weights again, from the end of its own.
void multiply(Product product, const Series& series = {});

// Some channels of `count` pixels of y, which are `step` pixels apart.
struct Patch {
  Index pixel, count, step, channel, channels;
};

// The end of a layer's work, done on a patch of y that is still in the cache.
void activate(const Layer& layer, const Operands& operands, const Patch& patch);

// A slope costs so little that a kernel may apply it in its registers, and leave nothing to `activate`.
OPGRAPH_INLINE bool ends_with_slope(const Operands& operands) { return operands.slope && !operands.late_residual; }

OPGRAPH_INLINE bool has_activation(const Layer& layer, const Operands& operands) {
  return layer.activation != Activation::kNone || operands.late_residual;
}

}  // namespace opgraph::simd::OPGRAPH_ISA
