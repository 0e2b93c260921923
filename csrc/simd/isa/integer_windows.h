// Walks through the windows of a layer's pixels.
#pragma once

#include "simd/isa/vector.h"

namespace opgraph::simd::OPGRAPH_ISA {

class Window {
 public:
  Window(const Layer& layer, Index pixel)
      : layer_(layer),
        image_(pixel / layer.horizontal.outputs / layer.vertical.outputs),
        y_(pixel / layer.horizontal.outputs % layer.vertical.outputs),
        x_(pixel % layer.horizontal.outputs) {}

  OPGRAPH_INLINE void next() {
    if (++x_ < layer_.horizontal.outputs) return;
    x_ = 0;
    if (++y_ == layer_.vertical.outputs) y_ = 0, ++image_;
  }

  // Whether this window and the next ones, `count` in all, share a row and meet no padding to their left or right.
  OPGRAPH_INLINE bool starts_even_run(Index count) const {
    const Axis& axis = layer_.horizontal;
    const Index left = x_ * axis.stride - axis.before,
                right = left + (count - 1) * axis.stride + (axis.taps - 1) * axis.dilation;
    return x_ + count <= axis.outputs && left >= 0 && right < axis.size;
  }

  // Calls `body(from, tap, taps)` for each stretch of taps that lies in one piece, with null for padding.
  template <typename T, typename Body>
  OPGRAPH_INLINE void for_each_stretch(const T* x, const Body& body) const {
    const Axis &vertical = layer_.vertical, &horizontal = layer_.horizontal;
    const Index top = y_ * vertical.stride - vertical.before, left = x_ * horizontal.stride - horizontal.before;
    const Index pitch = layer_.x_pitch, width = horizontal.size, taps = horizontal.taps;
    const bool is_joined = left >= 0 && left + taps <= width && horizontal.dilation == 1 && pitch == layer_.channels;
    for (Index i = 0; i < vertical.taps; ++i) {
      const Index down = top + i * vertical.dilation;
      if (down < 0 || down >= vertical.size) {
        body(nullptr, i * taps, taps);
        continue;
      }
      const T* row = x + (image_ * vertical.size + down) * width * pitch;
      for (Index j = 0, together = is_joined ? taps : 1; j < taps; j += together) {
        const Index across = left + j * horizontal.dilation;
        body(across < 0 || across >= width ? nullptr : row + across * pitch, i * taps + j, together);
      }
    }
  }

 private:
  const Layer& layer_;
  Index image_, y_, x_;
};

}  // namespace opgraph::simd::OPGRAPH_ISA
