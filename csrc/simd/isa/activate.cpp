// The activations that are too long to repeat inside each kernel's register block.

// Interleaves the steps of independent vectors.
#if !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

// A function's steps depend on one another, so only several pixels at once keep the processor busy.
constexpr int kPixelsAtOnce = 4;

template <int kPixels, typename Function>
OPGRAPH_INLINE void apply_to_pixels(const Layer& layer, const Operands& operands, const Patch& patch, Index pixel,
                                    const Function& function) {
  const Index y_step = patch.step * layer.y_pitch, residual_step = patch.step * layer.residual_pitch;
  float* const y = operands.y + pixel * layer.y_pitch + patch.channel;
  const float *const residual = operands.late_residual, *const slopes = operands.slope;
  const Index first_residual = pixel * layer.residual_pitch + patch.channel;
  // Beside any activation but PReLU, the slope is a factor for its result. It then comes with a late residual.
  const bool is_scaled = slopes && layer.activation != Activation::kPrelu;
  for_each_vector(patch.channels, [&](Index channel, auto lanes) __attribute__((always_inline)) {
    const Vector slope = slopes ? lanes.load(slopes + patch.channel + channel) : Vector{};
    Vector values[kPixels];
    OPGRAPH_UNROLL for (int i = 0; i < kPixels; ++i) values[i] = function(lanes.load(y + i * y_step + channel), slope);
    if (is_scaled) {
      OPGRAPH_UNROLL for (int i = 0; i < kPixels; ++i) values[i] *= slope;
    }
    if (residual) {
      OPGRAPH_UNROLL for (int i = 0; i < kPixels; ++i) {
        values[i] = rounded(values[i]) + lanes.load(residual + first_residual + i * residual_step + channel);
      }
    }
    OPGRAPH_UNROLL for (int i = 0; i < kPixels; ++i) lanes.store(y + i * y_step + channel, values[i]);
  });
}

template <typename Function>
[[gnu::noinline]] void apply(const Layer& layer, const Operands& operands, const Patch patch,
                             const Function& function) {
  Index pixel = patch.pixel, left = patch.count;
  for (; left >= kPixelsAtOnce; left -= kPixelsAtOnce, pixel += kPixelsAtOnce * patch.step) {
    apply_to_pixels<kPixelsAtOnce>(layer, operands, patch, pixel, function);
  }
  for (; left > 0; --left, pixel += patch.step) apply_to_pixels<1>(layer, operands, patch, pixel, function);
}

}  // namespace

void activate(const Layer& layer, const Operands& operands, const Patch& patch) {
  switch (layer.activation) {
    case Activation::kNone:
      return apply(layer, operands, patch, [](Vector x, Vector) __attribute__((always_inline)) { return x; });
    case Activation::kPrelu:
      return apply(layer, operands, patch, [](Vector x, Vector slope) { return prelu(x, slope); });
    case Activation::kSwish:
      return apply(layer, operands, patch, [](Vector x, Vector) __attribute__((always_inline)) { return swish(x); });
    case Activation::kHardSwish:
      return apply(layer, operands, patch,
                   [](Vector x, Vector) __attribute__((always_inline)) { return hard_swish(x); });
    case Activation::kSigmoid:
      return apply(layer, operands, patch, [](Vector x, Vector) __attribute__((always_inline)) { return sigmoid(x); });
    case Activation::kGelu:
      return apply(layer, operands, patch, [](Vector x, Vector) __attribute__((always_inline)) { return gelu(x); });
    case Activation::kTanhGelu:
      return apply(layer, operands, patch,
                   [](Vector x, Vector) __attribute__((always_inline)) { return tanh_gelu(x); });
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
