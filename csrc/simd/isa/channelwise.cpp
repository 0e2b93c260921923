// Depthwise convolution and pooling, in which each lane follows one channel.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

// Going down the picture a few channels at a time keeps their weights and rows in the first-level cache.
constexpr Index kChannelsAtOnce = 128;

// Neighbouring outputs of one row, and the channels to compute for them.
struct Strip {
  const float* const* rows;  // those under the window that lie in the picture
  Index row_count, first_tap_row;
  Index x, count, pixel;
  Index first_channel, end_channel;
};

template <int kOutputs>
OPGRAPH_INLINE void store_strip(const Layer& layer, const Operands& operands, const Strip& strip, Index channel,
                                const Lanes& lanes, Vector (&sums)[kOutputs]) {
  const Index count = strip.count, y_pitch = layer.y_pitch;
  if (operands.residual) {
    const float* residual = operands.residual + strip.pixel * layer.residual_pitch + channel;
    OPGRAPH_UNROLL for (int i = 0; i < kOutputs; ++i) {
      if (i < count) sums[i] += lanes.load(residual + i * layer.residual_pitch);
    }
  }
  const Vector low = splat(layer.y_bounds.low), high = splat(layer.y_bounds.high);
  float* y = operands.y + strip.pixel * y_pitch + channel;
  OPGRAPH_UNROLL for (int i = 0; i < kOutputs; ++i, y += y_pitch) {
    if (i < count) lanes.store(y, clip(sums[i], low, high));
  }
}

// Loads each input once for all the outputs that use it. The weights are [vector of channels][tap][lane].
template <int kTaps, int kStride, int kOutputs>
void convolve_strip(const Layer& layer, const Operands& operands, const Strip& strip) {
  constexpr int kColumns = (kOutputs - 1) * kStride + kTaps;
  const Index left = strip.x * kStride - layer.horizontal.before, pitch = layer.x_pitch;
  const Index skipped = least(most(-left, 0), kColumns),
              reached = most(least(layer.horizontal.size - left, kColumns), 0);
  const unsigned inside = ((1u << reached) - 1) & ~((1u << skipped) - 1);
  for (Index channel = strip.first_channel; channel < strip.end_channel; channel += kLanes) {
    const Lanes lanes(strip.end_channel - channel);
    const Vector bias = operands.bias ? lanes.load(operands.bias + channel) : Vector{};
    Vector sums[kOutputs];
    OPGRAPH_UNROLL for (int i = 0; i < kOutputs; ++i) sums[i] = bias;
    const float* weights = operands.weights + (channel * layer.vertical.taps + strip.first_tap_row * kLanes) * kTaps;
    for (Index row = 0; row < strip.row_count; ++row, weights += kTaps * kLanes) {
      Vector factors[kTaps];
      OPGRAPH_UNROLL for (int tap = 0; tap < kTaps; ++tap) factors[tap] = load(weights + tap * kLanes);
      const float* pixels = strip.rows[row];
      Index at = left * pitch + channel;
      OPGRAPH_UNROLL for (int column = 0; column < kColumns; ++column, at += pitch) {
        asm("" : "+r"(at));  // or the compiler keeps an address for each column, and runs out of registers
        if (__builtin_expect(!(inside >> column & 1), false)) continue;
        const Vector input = lanes.load(pixels + at);
        OPGRAPH_UNROLL for (int i = 0; i < kOutputs; ++i) {
          if (const int tap = column - i * kStride; tap >= 0 && tap < kTaps) sums[i] += input * factors[tap];
        }
      }
    }
    store_strip(layer, operands, strip, channel, lanes, sums);
  }
}

constexpr int kPlainOutputs = 6;

// For any window.
template <Reduction kReduction>
void reduce_strip(const Layer& layer, const Operands& operands, const Strip& strip) {
  const Axis& axis = layer.horizontal;
  const Index left = strip.x * axis.stride - axis.before, pitch = layer.x_pitch;
  const Index stride = axis.stride, size = axis.size;
  float shares[kPlainOutputs];
  if constexpr (kReduction == Reduction::kMeanOfWindow || kReduction == Reduction::kMeanOfInside) {
    for (int i = 0; i < kPlainOutputs; ++i) {
      const Index start = left + i * stride, inside = least(start + axis.taps, size) - most(start, 0);
      const bool whole = kReduction == Reduction::kMeanOfWindow;
      shares[i] = 1.0f / most(whole ? layer.vertical.taps * axis.taps : strip.row_count * inside, 1);
    }
  }
  for (Index channel = strip.first_channel; channel < strip.end_channel; channel += kLanes) {
    const Lanes lanes(strip.end_channel - channel);
    const Vector bias = operands.bias ? lanes.load(operands.bias + channel) : Vector{};
    Vector sums[kPlainOutputs];
    OPGRAPH_UNROLL for (Vector& sum : sums) sum = kReduction == Reduction::kMaximum ? splat(-kInfinity) : Vector{};
    Index weight = (channel * layer.vertical.taps + strip.first_tap_row * kLanes) * axis.taps;
    for (Index row = 0; row < strip.row_count; ++row) {
      const float* pixels = strip.rows[row] + channel;
      for (Index tap = 0; tap < axis.taps; ++tap, weight += kLanes) {
        Index column = left + tap * axis.dilation;
        OPGRAPH_UNROLL for (int i = 0; i < kPlainOutputs; ++i, column += stride) {
          if (static_cast<std::uint64_t>(column) >= static_cast<std::uint64_t>(size)) continue;
          const Vector input = lanes.load(pixels + column * pitch);
          if constexpr (kReduction == Reduction::kWeightedSum) {
            sums[i] += input * load(operands.weights + weight);
          } else if constexpr (kReduction == Reduction::kMaximum) {
            sums[i] = maximum(sums[i], input);
          } else {
            sums[i] += input * shares[i];
          }
        }
      }
    }
    OPGRAPH_UNROLL for (Vector& sum : sums) sum += bias;
    store_strip(layer, operands, strip, channel, lanes, sums);
  }
}

struct StripRoutine {
  void (*run)(const Layer&, const Operands&, const Strip&);
  Index outputs;
};

template <int kTaps, int kStride>
StripRoutine least_wasteful(Index width) {
  const auto cost = [=](Index outputs) { return (width + outputs - 1) / outputs * (outputs + 2); };
  if (cost(5) < least(cost(7), cost(8))) return {convolve_strip<kTaps, kStride, 5>, 5};
  if (cost(7) < cost(8)) return {convolve_strip<kTaps, kStride, 7>, 7};
  return {convolve_strip<kTaps, kStride, 8>, 8};
}

StripRoutine routine_for(Reduction reduction, const Axis& axis) {
  switch (reduction) {
    case Reduction::kMaximum:
      return {reduce_strip<Reduction::kMaximum>, kPlainOutputs};
    case Reduction::kMeanOfWindow:
      return {reduce_strip<Reduction::kMeanOfWindow>, kPlainOutputs};
    case Reduction::kMeanOfInside:
      return {reduce_strip<Reduction::kMeanOfInside>, kPlainOutputs};
    case Reduction::kWeightedSum:
      break;
  }
  if (axis.dilation == 1 && axis.stride <= 2) {
    const bool strided = axis.stride == 2;
    if (axis.taps == 3) return strided ? least_wasteful<3, 2>(axis.outputs) : least_wasteful<3, 1>(axis.outputs);
    if (axis.taps == 5) return strided ? least_wasteful<5, 2>(axis.outputs) : least_wasteful<5, 1>(axis.outputs);
    if (axis.taps == 7) return strided ? least_wasteful<7, 2>(axis.outputs) : least_wasteful<7, 1>(axis.outputs);
  }
  return {reduce_strip<Reduction::kWeightedSum>, kPlainOutputs};
}

}  // namespace

Index channelwise_scratch(const Layer& layer, const Channelwise&) { return 2 * layer.vertical.taps; }

void slide_channelwise(const Layer& layer, const Channelwise& method, const Operands& operands, const Part& part,
                       float* scratch) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const StripRoutine routine = routine_for(method.reduction, horizontal);
  auto* rows = reinterpret_cast<const float**>(scratch);
  const Index columns = part.end_column - part.first_column, slices = (columns + kChannelsAtOnce / 2) / kChannelsAtOnce;
  const Index at_once = round_up(columns / most(slices, 1), kLanes);
  for (Index channel = part.first_column; channel < part.end_column; channel += at_once) {
    const Index channels = least(at_once, part.end_column - channel);
    Index image = part.begin / vertical.outputs, y = part.begin % vertical.outputs;
    for (Index row = part.begin; row < part.end; ++row) {
      Strip strip{rows, 0, 0, 0, 0, 0, channel, channel + channels};
      for (Index tap = 0; tap < vertical.taps; ++tap) {
        const Index source = y * vertical.stride - vertical.before + tap * vertical.dilation;
        if (source < 0) ++strip.first_tap_row;
        if (source < 0 || source >= vertical.size) continue;
        const Index tall = image * vertical.size + source;
        const Index held = method.ring_rows ? tall % method.ring_rows : tall;
        rows[strip.row_count++] = operands.x + held * horizontal.size * layer.x_pitch;
      }
      for (; strip.x < horizontal.outputs; strip.x += routine.outputs) {
        strip.count = least(routine.outputs, horizontal.outputs - strip.x);
        strip.pixel = row * horizontal.outputs + strip.x;
        routine.run(layer, operands, strip);
      }
      if (has_activation(layer, operands)) {
        activate(layer, operands, {row * horizontal.outputs, horizontal.outputs, 1, channel, channels});
      }
      if (++y == vertical.outputs) y = 0, ++image;
    }
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
