// The activations that are too long to repeat inside each kernel's register block.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

template <typename Function>
void apply(const Layer& layer, const Operands& operands, const Patch& patch, const Function& function) {
  const Index count = patch.count, y_step = patch.step * layer.y_pitch;
  const Index residual_step = patch.step * layer.residual_pitch;
  for (Index channel = patch.channel, end = channel + patch.channels; channel < end; channel += kLanes) {
    const Lanes lanes(end - channel);
    const Vector slope = operands.slope ? lanes.load(operands.slope + channel) : Vector{};
    float* y = operands.y + patch.pixel * layer.y_pitch + channel;
    if (operands.late_residual) {
      const float* residual = operands.late_residual + patch.pixel * layer.residual_pitch + channel;
      for (Index i = 0; i < count; ++i, y += y_step, residual += residual_step) {
        lanes.store(y, rounded(function(lanes.load(y), slope)) + lanes.load(residual));
      }
    } else {
      for (Index i = 0; i < count; ++i, y += y_step) lanes.store(y, function(lanes.load(y), slope));
    }
  }
}

}  // namespace

void activate(const Layer& layer, const Operands& operands, const Patch& patch) {
  switch (layer.activation) {
    case Activation::kNone:
      return apply(layer, operands, patch, [](Vector x, Vector) { return x; });
    case Activation::kPrelu:
      return apply(layer, operands, patch, [](Vector x, Vector slope) { return prelu(x, slope); });
    case Activation::kSwish:
      return apply(layer, operands, patch, [](Vector x, Vector) { return swish(x); });
    case Activation::kHardSwish:
      return apply(layer, operands, patch, [](Vector x, Vector) { return hard_swish(x); });
    case Activation::kSigmoid:
      return apply(layer, operands, patch, [](Vector x, Vector) { return sigmoid(x); });
    case Activation::kGelu:
      return apply(layer, operands, patch, [](Vector x, Vector) { return gelu(x); });
    case Activation::kTanhGelu:
      return apply(layer, operands, patch, [](Vector x, Vector) { return tanh_gelu(x); });
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
