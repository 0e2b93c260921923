// What the code for each instruction set is told, and what it offers. Only plain data may cross that border.
// kernels/cpu/simd/layers.py fills these structures. Pictures are float32 with channels last, and sizes count elements.
#pragma once

#include <cstdint>

namespace opgraph::simd {

using Index = std::int64_t;

// An elementwise operation on up to three operands. The result may have the address of any that has its type.
using Operation = void (*)(void* result, const void* first, const void* second, const void* third, Index count);

struct NamedOperation {
  const char* name;
  Operation operation;
};

// How far apart, in elements, the rows and the columns of a block lie.
struct Spacing {
  Index row, column;
};

using Copy = void (*)(void* to, Spacing to_spacing, const void* from, Spacing from_spacing, Index rows, Index columns);

// How a window slides along one spatial axis.
struct Axis {
  Index size, outputs, taps, stride, dilation, before, after;
};

struct Bounds {
  float low, high;
};

enum class Activation { kNone, kPrelu, kSwish, kHardSwish, kSigmoid, kGelu, kTanhGelu };

// A pitch is the distance between neighbouring pixels. It exceeds the channels in a part of a wider picture.
struct Layer {
  Index images;
  Axis vertical, horizontal;
  Index channels, filters;
  Index x_pitch, y_pitch, residual_pitch;
  // Before the layer: clip((x - centre) * scale + shift, x_bounds), where `scale_pitch` leads to the next image's
  // scale.
  Index scale_pitch;
  Bounds x_bounds;
  // After it: activation(clip(sum + bias + residual, y_bounds)) + late_residual.
  Bounds y_bounds;
  Activation activation;
};

// Any but x and y may be null. Centre and shift come together and with a scale, and there is at most one residual.
// Winograd's method has direct weights beside its own.
struct Operands {
  const float *x, *weights, *direct_weights, *bias, *centre, *scale, *shift, *slope, *residual, *late_residual;
  float* y;
};

// One thread's share: a range of positions (pixels, tiles or rows) and one of columns (panels or channels).
struct Part {
  Index begin, end, first_column, end_column;
};

// Neighbouring filters whose weights are packed together, as [depth][filters rounded up to whole vectors].
struct Panel {
  Index first_filter, filters, first_channel, weights_offset;
};

// Inputs that lie side by side, `offset` after the start of a pixel's window.
struct Run {
  Index offset, length;
};

struct Direct {
  const Panel* panels;
  const Run* runs;
  Index run_count;
  Index runs_at_once;  // few enough that their weights stay in the cache
  Index block_pixels;
  // Nonzero if each block's input is first copied, to pad, transform or narrow it. A unit is four bytes.
  Index copied_units;
  bool bfloat16;
  // Few filters fill whole vectors if each takes this many lanes, for as many neighbouring inputs: the weights are then
  // [depth / fold][filter][fold]. It divides the length of each run, and leaves at least four filters to a vector.
  Index fold;
};

// Winograd's minimal filter along one axis. It yields `outputs` values from `points` products.
struct Tile {
  int points, outputs;
};

struct Winograd {
  const Panel* panels;
  Index variant;  // a position in kWinogradVariants
  Index block_tiles;
  Index depth;  // the channels of a group
};

constexpr Tile kWinogradVariants[][2] = {
    {{6, 4}, {6, 4}}, {{4, 2}, {4, 2}}, {{6, 2}, {6, 2}}, {{6, 4}, {1, 1}},
    {{1, 1}, {6, 4}}, {{8, 2}, {1, 1}}, {{1, 1}, {8, 2}},
};

// The points are zero, each of these with both signs, and infinity. Row n is for 2 * n + 2 points.
// Pairs whose product is one give a quarter of the error of the usual whole numbers.
constexpr double kWinogradPoints[4][3] = {{}, {1}, {0.70710678118654752, 1.41421356237309505}, {0.5, 1, 2}};

enum class Reduction { kWeightedSum, kMaximum, kMeanOfWindow, kMeanOfInside };

// A window over each channel alone.
struct Channelwise {
  Reduction reduction;
  Index ring_rows;  // nonzero if x holds only this many rows, as a ring
};

enum class Source { kFloats, kSigned, kUnsigned };

// How far an integer product goes towards cast(clip(round(floats / step) + zero)).
enum class Result { kSums, kFloats, kQuotients, kLevels, kBytes };

struct Rounding {
  float step, zero, low, high;
};

// A product of 8-bit integers, for a layer that does not transform its input. Floats are quantised window by window.
// A layer on bytes may be depthwise. Their zero point is `centre`, and the sums get an int32 `shift`, then `scale`.
struct Integer {
  Source source;
  Index block_pixels;
  bool is_depthwise, vnni, has_weight_zeros;
  bool has_one_scale;  // or else one for each filter
  Result result;
  Rounding rounding;
};

// The rows of a layer norm, or of an RMS norm, which is not centred.
struct Norm {
  Index columns;
  double epsilon;
  bool is_centred, has_gamma, has_beta;
};

struct Strides {
  Index item, head, row;
};

struct MaskStrides : Strides {
  Index key;  // one, or zero
};

// Each of the `groups` heads of keys and values serves neighbouring heads of queries.
struct AttentionShape {
  Index items, heads, groups, queries, keys, depth, width;
  Strides query, key, value, y;  // their rows are dense
  MaskStrides mask, keep;
};

struct Attention : AttentionShape {
  float scale;
  bool causal;
  Index block_rows;  // the queries of a block. Blocks are numbered through all items and heads.
};

constexpr Index kMostAttentionRows = 48;

struct AttentionOperands {
  const float *query, *key, *value, *mask;  // the mask may be null
  const std::uint8_t* keep;                 // and so may this
  float* y;
};

// y = a x b + bias + residual. Either the rows or the columns of a factor are dense, and the rows of y are.
struct MatrixShape {
  Index rows, depth, columns;
  Spacing a, b;
  Index y_pitch;  // the residual's too
};

// A block of b serves a band of rows, which pass through it in blocks.
struct Matrices : MatrixShape {
  bool is_packed;  // b comes as panels of the whole depth
  Index band_rows, block_rows, block_depth, block_columns;
};

constexpr Index kMostMatrixRows = 144;  // of a block

struct MatrixOperands {
  const float *a, *b, *bias, *residual;  // the last two may be null
  float* y;
};

// A routine does one part, in `scratch_floats` of working memory.
template <typename Method>
struct Routine {
  void (*run)(const Layer& layer, const Method& method, const Operands& operands, const Part& part, float* scratch);
  Index (*scratch_floats)(const Layer& layer, const Method& method);
};

struct Routines {
  const char* name;
  int lanes, panel_vectors;
  const NamedOperation* operations;  // ends with a null name
  Copy copy_floats;                  // to adjacent columns, from columns that are adjacent or all the same
  Routine<Direct> direct;
  Routine<Winograd> winograd;
  Routine<Channelwise> channelwise;
  Routine<Integer> integer;
  int tile_filters;  // of a panel of integer weights
  void (*normalize)(const Norm& norm, const float* x, const float* gamma, const float* beta, float* y, Index rows);
  void (*attend)(const Attention& attention, const AttentionOperands& operands, Index begin, Index end, float* scratch);
  Index (*attention_scratch)(const Attention& attention);
  void (*pack_matrix)(const float* from, Spacing spacing, Index depth, Index columns, float* to);
  void (*multiply_matrices)(const Matrices& matrices, const MatrixOperands& operands, const Part& part, float* scratch);
  Index (*matrices_scratch)(const Matrices& matrices);
};

}  // namespace opgraph::simd
