// The outputs of a Winograd convolution that are summed directly, because the transforms would spoil them.
//
// The transforms spread the rounding of a tile's largest input over all its outputs, and each gets another share.
// That is too much for a window of far smaller values, and it makes equal windows give unequal results.
#pragma once

#include "simd/isa/routines.h"
#include "simd/isa/winograd_tiles.h"

namespace opgraph::simd::OPGRAPH_ISA {

constexpr float kWidestRange = 32;  // of a tile's largest input to a window's; docs/accuracy.md has the error at that
constexpr float kLargestInput = 0x1p64f;  // so that no transform overflows, with the weights that winograd.py allows

// Collects the direct sums of a block of tiles, for one group. A flat area needs just one.
template <typename Placed>
class DirectSums {
 public:
  static Index scratch_floats(Index tiles, Index depth) {
    return tiles * (Placed::kOutputs * (sizeof(Index) + sizeof(Output)) / sizeof(float) + kInputs * depth) + kLanes;
  }

  DirectSums(float* scratch, Index tiles, const Group& group)
      : group_(group),
        windows_(reinterpret_cast<Index*>(scratch)),
        outputs_(reinterpret_cast<Output*>(windows_ + tiles * Placed::kOutputs)),
        copies_(reinterpret_cast<float*>(outputs_ + tiles * Placed::kOutputs)) {}

  // Takes on the outputs that need it, given the largest size among the tile's inputs, and returns the others.
  OPGRAPH_INLINE typename Placed::Set screen(const Layer& layer, const Placed& tile, float largest) {
    const float least_size = largest < kLargestInput ? largest / kWidestRange : __builtin_nanf("");
    if (tile.is_plainly_ordinary(group_, least_size)) return Placed::rectangle(tile.rows, tile.columns);
    return screen_each_window(layer, tile, least_size);
  }

  // Stores all but an activation that is more than a slope. `sums` has room for a panel's results at every output.
  void compute(const Layer& layer, const Operands& operands, const Panel& panel, float* sums) const {
    if (!output_count_) return;
    const Index width = round_up(panel.filters, kLanes), depth = group_.depth;
    Run runs[Placed::kTapsDown];
    for (int i = 0; i < Placed::kTapsDown; ++i) runs[i] = {i * Placed::kWidth * depth, Placed::kTapsAcross * depth};
    multiply({
        .input = copies_,
        .rows = windows_,
        .row_count = window_count_,
        .runs = runs,
        .run_count = Placed::kTapsDown,
        .weights = operands.direct_weights + panel.weights_offset / kInputs * Placed::kTapsDown * Placed::kTapsAcross,
        .columns = width,
        .out = sums,
        .out_pitch = width,
    });
    const Vector low = splat(layer.y_bounds.low), high = splat(layer.y_bounds.high);
    for (Index done = 0; done < panel.filters; done += kLanes) {
      const Index filter = panel.first_filter + done;
      const Lanes lanes(panel.filters - done);
      const Vector bias = operands.bias ? lanes.load(operands.bias + filter) : Vector{};
      for (const Output* output = outputs_; output < outputs_ + output_count_; ++output) {
        Vector sum = load(sums + output->window * width + done) + bias;
        if (operands.residual) sum += lanes.load(operands.residual + output->pixel * layer.residual_pitch + filter);
        sum = clip(sum, low, high);
        if (ends_with_slope(operands)) sum = prelu(sum, lanes.load(operands.slope + filter));
        lanes.store(operands.y + output->pixel * layer.y_pitch + filter, sum);
      }
    }
  }

 private:
  static constexpr int kInputs = Placed::kHeight * Placed::kWidth;

  struct Output {
    Index pixel, window;
  };

  // No value exceeds a `least_size` of NaN.
  [[gnu::noinline]] typename Placed::Set screen_each_window(const Layer& layer, const Placed& tile, float least_size) {
    typename Placed::Set others = 0, flat_inputs = flat_pixel_ ? tile.inputs_same_as(flat_pixel_, group_) : 0;
    Index copy = -1;
    const auto add_window = [&](int i, int j) {
      if (copy < 0) copy = copy_inputs(tile);
      windows_[window_count_] = copy + (i * Placed::kWidth + j) * group_.depth;
      return window_count_++;
    };
    for (int i = 0; i < tile.rows; ++i) {
      for (int j = 0; j < tile.columns; ++j) {
        const auto is_like_last_flat = [&] { return !(Placed::window(i, j) & ~flat_inputs); };
        if (!is_like_last_flat() && tile.window_is_flat(i, j, group_)) {
          flat_pixel_ = tile.pixels[i][j], flat_window_ = add_window(i, j);
          flat_inputs = tile.inputs_same_as(flat_pixel_, group_);
        }
        if (is_like_last_flat()) {
          outputs_[output_count_++] = {tile.output_pixel(layer, i, j), flat_window_};
        } else if (least_size == least_size && tile.window_exceeds(i, j, group_, least_size)) {
          others |= Placed::bit(i, j);
        } else {
          outputs_[output_count_++] = {tile.output_pixel(layer, i, j), add_window(i, j)};
        }
      }
    }
    return others;
  }

  // Puts a tile's inputs side by side, and returns where they start. A store may run into what is written next.
  Index copy_inputs(const Placed& tile) {
    const Index start = copied_;
    for (const auto& row : tile.pixels) {
      for (const float* pixel : row) {
        const float* from = pixel + group_.first_channel;
        float* to = copies_ + copied_;
        for_each_vector(group_.depth, [=](Index i, auto lanes) { store(to + i, lanes.load(from + i)); });
        copied_ += group_.depth;
      }
    }
    return start;
  }

  Group group_;
  Index* windows_;  // where each starts among the copies
  Output* outputs_;
  float* copies_;
  Index window_count_ = 0, output_count_ = 0, copied_ = 0;
  const float* flat_pixel_ = nullptr;  // what the last flat window was full of
  Index flat_window_ = 0;
};

}  // namespace opgraph::simd::OPGRAPH_ISA
