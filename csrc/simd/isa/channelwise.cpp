// Depthwise convolution and pooling, in which each lane follows one channel.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

// Going down the picture a few channels at a time keeps the rows under a window in the first-level cache.
constexpr Index kFloatsAtOnce = 6 << 10, kFewestChannels = 32;

// One row of outputs, and the channels to compute for it.
struct Row {
  const float* const* inputs;  // the rows under the window that lie in the picture
  Index input_count, first_tap_row;
  Index first_pixel, first_channel, end_channel;
  const float* scale;  // that of this row's image
};

template <Reduction kReduction>
OPGRAPH_INLINE Vector identity() {
  return kReduction == Reduction::kMaximum ? splat(-kInfinity) : Vector{};
}

// Makes a mean of a sum, for a window with so many columns inside the picture. A product with the reciprocal would
// miss whole numbers.
template <Reduction kReduction>
OPGRAPH_INLINE Vector finish(Vector sum, const Layer& layer, const Row& row, Index columns) {
  if (kReduction == Reduction::kMeanOfWindow) return sum / splat(layer.vertical.taps * layer.horizontal.taps);
  return kReduction == Reduction::kMeanOfInside ? sum / splat(most(row.input_count * columns, 1)) : sum;
}

// Loads each input once for all the outputs of a strip that use it. The last strip overlaps the one before, so only
// the padding, of at most half a window, can lie outside. The weights are [vector of channels][tap][lane].
template <Reduction kReduction, int kTaps, int kStride, int kOutputs, typename Chosen>
OPGRAPH_INLINE void reduce_strip(const Layer& layer, const Operands& operands, const Row& row, Index x, Index channel,
                                 const Chosen& lanes) {
  constexpr int kColumns = (kOutputs - 1) * kStride + kTaps, kMargin = kTaps / 2;
  const Index left = x * kStride - layer.horizontal.before, reach = layer.horizontal.size - left;
  const Index pitch = layer.x_pitch, offset = left * pitch + channel;
  Vector sums[kOutputs];
  OPGRAPH_UNROLL for (Vector& sum : sums) sum = identity<kReduction>();
  Index weight = (channel * layer.vertical.taps + row.first_tap_row * kLanes) * kTaps;
  for (Index i = 0; i < row.input_count; ++i, weight += kTaps * kLanes) {
    Vector factors[kTaps];
    OPGRAPH_UNROLL for (int tap = 0; tap < kTaps; ++tap) {
      factors[tap] = kReduction == Reduction::kWeightedSum ? load(operands.weights + weight + tap * kLanes) : splat(1);
    }
    const float* pixel = row.inputs[i] + offset;
    OPGRAPH_UNROLL for (int column = 0; column < kColumns; ++column) {
      if (column % 2 == 0) advance(pixel, column ? 2 * pitch : 0);
      if ((column < kMargin && left < -column) || (column >= kColumns - kMargin && column >= reach)) continue;
      const Vector value = lanes.load(pixel + column % 2 * pitch);
      OPGRAPH_UNROLL for (int output = 0; output < kOutputs; ++output) {
        const int tap = column - output * kStride;
        if (tap < 0 || tap >= kTaps) continue;
        if (kReduction == Reduction::kMaximum) sums[output] = maximum(sums[output], value);
        if (kReduction != Reduction::kMaximum) multiply_add(sums[output], value, factors[tap]);
      }
    }
  }
  const Vector bias = operands.bias ? lanes.load(operands.bias + channel) : Vector{};
  OPGRAPH_UNROLL for (int i = 0; i < kOutputs; ++i) {
    const Index columns = least(i * kStride + kTaps, reach) - most(i * kStride, -left);
    sums[i] = finish<kReduction>(sums[i], layer, row, columns) + bias;
  }
  if (const float low = layer.y_bounds.low; low > -kInfinity) {
    OPGRAPH_UNROLL for (Vector& sum : sums) sum = at_least(sum, splat(low));
  }
  if (const float high = layer.y_bounds.high; high < kInfinity) {
    OPGRAPH_UNROLL for (Vector& sum : sums) sum = at_most(sum, splat(high));
  }
  const Index y_pitch = layer.y_pitch;
  float* y = operands.y + (row.first_pixel + x) * y_pitch + channel;
  OPGRAPH_UNROLL for (const Vector& sum : sums) lanes.store(y, sum), advance(y, y_pitch);
}

template <Reduction kReduction, int kTaps, int kStride, int kOutputs>
void reduce_strips(const Layer& layer, const Operands& operands, const Row& row) {
  const Index width = layer.horizontal.outputs;
  for (Index next = 0; next < width; next += kOutputs) {
    const Index x = least(next, width - kOutputs);
    for_each_vector(row.end_channel - row.first_channel, [&](Index i, auto lanes) __attribute__((always_inline)) {
      reduce_strip<kReduction, kTaps, kStride, kOutputs>(layer, operands, row, x, row.first_channel + i, lanes);
    });
  }
}

template <Reduction kReduction, int kVectors>
OPGRAPH_INLINE void reduce_window(const Layer& layer, const Operands& operands, const Row& row, Index x,
                                  Index channel) {
  const Axis& axis = layer.horizontal;
  const Lanes last(row.end_channel - channel - (kVectors - 1) * kLanes);
  const auto load_part = [&](const float* from, int v) {
    return v == kVectors - 1 ? last.load(from + v * kLanes) : load(from + v * kLanes);
  };
  const Index left = x * axis.stride - axis.before, taps = layer.vertical.taps * axis.taps;
  Index first = 0, end = axis.taps;
  while (first < end && left + first * axis.dilation < 0) ++first;
  while (first < end && left + (end - 1) * axis.dilation >= axis.size) --end;
  Vector sums[kVectors];
  OPGRAPH_UNROLL for (Vector& sum : sums) sum = identity<kReduction>();
  for (Index i = 0; i < row.input_count; ++i) {
    for (Index tap = first; tap < end; ++tap) {
      const float* pixel = row.inputs[i] + (left + tap * axis.dilation) * layer.x_pitch + channel;
      const Index weight = channel * taps + ((row.first_tap_row + i) * axis.taps + tap) * kLanes;
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) {
        if constexpr (kReduction == Reduction::kWeightedSum) {
          sums[v] += load_part(pixel, v) * load(operands.weights + weight + v * kLanes * taps);
        } else if constexpr (kReduction == Reduction::kMaximum) {
          sums[v] = maximum(sums[v], load_part(pixel, v));
        } else if (operands.scale) {
          const Vector centred = load_part(pixel, v) - load_part(operands.centre + channel, v);
          const Vector shifted =
              rounded(centred * load_part(row.scale + channel, v)) + load_part(operands.shift + channel, v);
          sums[v] += clip(shifted, splat(layer.x_bounds.low), splat(layer.x_bounds.high));
        } else {
          sums[v] += load_part(pixel, v);
        }
      }
    }
  }
  const Index pixel = row.first_pixel + x;
  float* y = operands.y + pixel * layer.y_pitch + channel;
  OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) {
    Vector sum = finish<kReduction>(sums[v], layer, row, end - first);
    if (operands.bias) sum += load_part(operands.bias + channel, v);
    if (operands.residual) sum += load_part(operands.residual + pixel * layer.residual_pitch + channel, v);
    sum = clip(sum, splat(layer.y_bounds.low), splat(layer.y_bounds.high));
    v == kVectors - 1 ? last.store(y + v * kLanes, sum) : store(y + v * kLanes, sum);
  }
}

// For any window.
template <Reduction kReduction>
void reduce_row(const Layer& layer, const Operands& operands, const Row& row) {
  for (Index x = 0; x < layer.horizontal.outputs; ++x) {
    for (Index channel = row.first_channel, left; (left = row.end_channel - channel) > 0;) {
      if (left > 3 * kLanes) {
        reduce_window<kReduction, 4>(layer, operands, row, x, channel), channel += 4 * kLanes;
      } else if (left > kLanes) {
        reduce_window<kReduction, 2>(layer, operands, row, x, channel), channel += 2 * kLanes;
      } else {
        reduce_window<kReduction, 1>(layer, operands, row, x, channel), channel += kLanes;
      }
    }
  }
}

using RowRoutine = void (*)(const Layer&, const Operands&, const Row&);

constexpr int kNarrowestStrip = 4;

template <Reduction kReduction, int kTaps, int kStride>
constexpr RowRoutine kByWidth[] = {
    reduce_strips<kReduction, kTaps, kStride, 4>, reduce_strips<kReduction, kTaps, kStride, 5>,
    reduce_strips<kReduction, kTaps, kStride, 6>, reduce_strips<kReduction, kTaps, kStride, 7>,
    reduce_strips<kReduction, kTaps, kStride, 8>};

template <Reduction kReduction, int kTaps>
RowRoutine least_wasteful(const Axis& axis) {
  const Index strips = (axis.outputs + 7) / 8, choice = (axis.outputs + strips - 1) / strips - kNarrowestStrip;
  return axis.stride == 1 ? kByWidth<kReduction, kTaps, 1>[choice] : kByWidth<kReduction, kTaps, 2>[choice];
}

template <Reduction kReduction>
RowRoutine routine_for(const Axis& axis, const Operands& operands) {
  const bool has_strips = axis.outputs >= kNarrowestStrip && most(axis.before, axis.after) <= axis.taps / 2;
  if (has_strips && axis.dilation == 1 && axis.stride <= 2 && !operands.residual && !operands.scale) {
    if (axis.taps == 3) return least_wasteful<kReduction, 3>(axis);
    if constexpr (kReduction == Reduction::kWeightedSum) {
      if (axis.taps == 5) return least_wasteful<kReduction, 5>(axis);
      if (axis.taps == 7) return least_wasteful<kReduction, 7>(axis);
    }
  }
  return reduce_row<kReduction>;
}

RowRoutine routine_for(Reduction reduction, const Axis& axis, const Operands& operands) {
  if (reduction == Reduction::kMaximum) return routine_for<Reduction::kMaximum>(axis, operands);
  if (reduction == Reduction::kMeanOfWindow) return routine_for<Reduction::kMeanOfWindow>(axis, operands);
  if (reduction == Reduction::kMeanOfInside) return routine_for<Reduction::kMeanOfInside>(axis, operands);
  return routine_for<Reduction::kWeightedSum>(axis, operands);
}

}  // namespace

Index channelwise_scratch(const Layer& layer, const Channelwise&) { return 2 * layer.vertical.taps; }

void slide_channelwise(const Layer& layer, const Channelwise& method, const Operands& operands, const Part& part,
                       float* scratch) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const RowRoutine routine = routine_for(method.reduction, horizontal, operands);
  auto* inputs = reinterpret_cast<const float**>(scratch);
  const bool rereads_rows = vertical.taps > vertical.stride && part.end - part.begin > 1;
  const Index columns = part.end_column - part.first_column;
  if (columns == 0) return;
  const Index fitting =
      rereads_rows ? most(kFloatsAtOnce / (vertical.taps * horizontal.size), kFewestChannels) : columns;
  const Index slices = (columns + fitting - 1) / fitting, at_once = round_up((columns + slices - 1) / slices, 16);
  for (Index channel = part.first_column; channel < part.end_column; channel += at_once) {
    const Index channels = least(at_once, part.end_column - channel);
    Index image = part.begin / vertical.outputs, y = part.begin % vertical.outputs;
    for (Index tall_y = part.begin; tall_y < part.end; ++tall_y) {
      Row row{inputs,
              0,
              0,
              tall_y * horizontal.outputs,
              channel,
              channel + channels,
              operands.scale + image * layer.scale_pitch};
      for (Index tap = 0; tap < vertical.taps; ++tap) {
        const Index source = y * vertical.stride - vertical.before + tap * vertical.dilation;
        if (source < 0) ++row.first_tap_row;
        if (source < 0 || source >= vertical.size) continue;
        const Index tall_source = image * vertical.size + source;
        const Index held = method.ring_rows ? tall_source % method.ring_rows : tall_source;
        inputs[row.input_count++] = operands.x + held * horizontal.size * layer.x_pitch;
      }
      routine(layer, operands, row);
      if (has_activation(layer, operands)) {
        activate(layer, operands, {row.first_pixel, horizontal.outputs, 1, channel, channels});
      }
      if (++y == vertical.outputs) y = 0, ++image;
    }
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
