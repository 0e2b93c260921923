// Where a tile of a Winograd convolution lies, and what its windows hold.
#pragma once

#include "simd/isa/functions.h"

namespace opgraph::simd::OPGRAPH_ISA {

// The channels of one group.
struct Group {
  Index first_channel, depth;
};

// A dilated convolution is a plain one on each of `dilation` interleaved pictures, whose tiles take turns.
OPGRAPH_INLINE Index tiles_along(const Axis& axis, int outputs) {
  const Index span = outputs * axis.dilation;
  return axis.outputs / span * axis.dilation + least(axis.outputs % span, axis.dilation);
}

OPGRAPH_INLINE Index tile_start(const Axis& axis, int outputs, Index tile) {
  return axis.dilation == 1 ? tile * outputs : tile / axis.dilation * outputs * axis.dilation + tile % axis.dilation;
}

// The bits of |x|. As integers they keep the order of the sizes, with NaN above infinity.
OPGRAPH_INLINE Integers magnitude(Vector x) { return bits_of(abs(x)); }

template <typename Test>
OPGRAPH_INLINE bool any_channel(const Group& group, const Test& test) {
  Index channel = group.first_channel;
  const Index end = channel + group.depth;
  for (; channel + kLanes <= end; channel += kLanes) {
    if (any(test(channel, AllLanes{}))) return true;
  }
  return channel < end && any(test(channel, Lanes(end - channel)));
}

OPGRAPH_INLINE bool exceeds(const float* pixel, const Group& group, float size) {
  return any_channel(group, [=](Index i, auto lanes) { return abs(lanes.load(pixel + i)) > size; });
}

// Zeros of either sign are the same, and so are NaNs with the same bits.
OPGRAPH_INLINE bool are_same(const float* pixel, const float* other, const Group& group) {
  return !any_channel(group, [=](Index i, auto lanes) {
    const Vector a = lanes.load(pixel + i), b = lanes.load(other + i);
    return (a != b) & (bits_of(a) != bits_of(b));
  });
}

template <Tile kDown, Tile kAcross>
struct PlacedTile {
  static constexpr int kHeight = kDown.points, kWidth = kAcross.points;
  static constexpr int kTapsDown = kHeight - kDown.outputs + 1, kTapsAcross = kWidth - kAcross.outputs + 1;
  static constexpr int kOutputs = kDown.outputs * kAcross.outputs;

  // A set of the tile's inputs or outputs. An output has the bit of its window's first input.
  using Set = std::uint64_t;
  static constexpr Set bit(int i, int j) { return Set{1} << (i * kWidth + j); }
  static constexpr Set rectangle(int rows, int columns) {
    Set set = 0;
    for (int i = 0; i < rows; ++i) set |= (bit(0, columns) - 1) << (i * kWidth);
    return set;
  }
  static constexpr Set window(int i, int j) { return rectangle(kTapsDown, kTapsAcross) << (i * kWidth + j); }

  // `y` and `x` are those of the first output. `zeros` stands for each pixel of the padding.
  void place(const Layer& layer, const float* picture, const float* zeros, Index image, Index y, Index x) {
    const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
    const Index left = x - horizontal.before, step = horizontal.dilation * layer.x_pitch;
    const bool is_between_sides = left >= 0 && left + (kWidth - 1) * horizontal.dilation < horizontal.size;
    for (int i = 0; i < kHeight; ++i) {
      const Index row = y - vertical.before + i * vertical.dilation;
      const Index first = ((image * vertical.size + row) * horizontal.size + left) * layer.x_pitch;
      const bool has_row = row >= 0 && row < vertical.size;
      if (has_row && is_between_sides) {
        for (int j = 0; j < kWidth; ++j) pixels[i][j] = picture + first + j * step;
        continue;
      }
      for (int j = 0; j < kWidth; ++j) {
        const Index column = left + j * horizontal.dilation;
        pixels[i][j] = has_row && column >= 0 && column < horizontal.size ? picture + (first + j * step) : zeros;
      }
    }
    first_output = (image * vertical.outputs + y) * horizontal.outputs + x;
    rows = kDown.outputs, columns = kAcross.outputs;
    while (y + (rows - 1) * vertical.dilation >= vertical.outputs) --rows;
    while (x + (columns - 1) * horizontal.dilation >= horizontal.outputs) --columns;
  }

  Index output_pixel(const Layer& layer, int i, int j) const {
    return first_output + i * layer.vertical.dilation * layer.horizontal.outputs + j * layer.horizontal.dilation;
  }

  // True only if no window is flat and each holds a value above `size`. Four neighbouring windows share the centre of
  // the first and the pixel after it, and on most pictures a few channels of those two settle the matter.
  bool is_plainly_ordinary(const Group& group, float size) const {
    for (int i = kTapsDown / 2; i < rows + kTapsDown / 2; i += 2) {
      for (int j = kTapsAcross / 2; j < columns + kTapsAcross / 2; j += 2) {
        const float *centre = pixels[i][j], *next = pixels[i + (kTapsDown > 1)][j + (kTapsAcross > 1)];
        if (!exceeds(centre, group, size) || are_same(centre, next, group)) return false;
      }
    }
    return true;
  }

  bool window_exceeds(int i, int j, const Group& group, float size) const {
    return any_in_window(i, j, [&](const float* pixel) { return exceeds(pixel, group, size); });
  }

  bool window_is_flat(int i, int j, const Group& group) const {
    return !any_in_window(i, j, [&](const float* pixel) { return !are_same(pixel, pixels[i][j], group); });
  }

  Set inputs_same_as(const float* pixel, const Group& group) const {
    Set set = 0;
    for (int i = 0; i < kHeight; ++i) {
      for (int j = 0; j < kWidth; ++j) {
        if (are_same(pixels[i][j], pixel, group)) set |= bit(i, j);
      }
    }
    return set;
  }

  const float* pixels[kHeight][kWidth];
  Index first_output;
  int rows, columns;  // of the outputs that lie in the result
  Set transformed;    // the outputs that the transforms may give, for the group in hand

 private:
  // Goes backwards, since the last pixel is the likeliest to differ from the first.
  template <typename Test>
  OPGRAPH_INLINE bool any_in_window(int i, int j, const Test& test) const {
    for (int tap = kTapsDown * kTapsAcross - 1; tap >= 0; --tap) {
      if (test(pixels[i + tap / kTapsAcross][j + tap % kTapsAcross])) return true;
    }
    return false;
  }
};

}  // namespace opgraph::simd::OPGRAPH_ISA
