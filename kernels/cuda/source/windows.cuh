// Windows that slide over any number of axes. Pixels, window positions and taps are each numbered in row-major
// order. Along an axis, tap t of the window at position p touches pixel p * stride - before + t * dilation.
#pragma once

#include <common.cuh>

struct Axis {
  Word pixels, positions, taps, stride, dilation, before;
};

template <int AXES>
struct Windows {
  Word pixels, positions, taps;  // over all the axes
  Axis axes[AXES];

  // Returns -1 for padding.
  __device__ Index pixel_at(Index position, Index tap) const {
    Index pixel = 0, spacing = 1;
    FOR_EACH(step, AXES) {
      const Axis& axis = axes[AXES - 1 - step];
      const Index along = peel(position, axis.positions) * Index(axis.stride) - Index(axis.before) +
                          peel(tap, axis.taps) * Index(axis.dilation);
      if (along < 0 || along >= axis.pixels) return -1;
      pixel += along * spacing;
      spacing *= Index(axis.pixels);
    }
    return pixel;
  }

  // Calls visit(tap, pixel), in order, for each tap of one window that is not padding.
  template <class Visit>
  __device__ void for_each_tap(Index position, Visit visit) const {
    Index coordinates[AXES];
    FOR_EACH(step, AXES) coordinates[AXES - 1 - step] = peel(position, axes[AXES - 1 - step].positions);
    walk_taps<0>(coordinates, 0, 0, visit);
  }

  // Calls visit(tap, position) for each window that touches one pixel.
  template <class Visit>
  __device__ void for_each_window(Index pixel, Visit visit) const {
    Index coordinates[AXES];
    FOR_EACH(step, AXES) coordinates[AXES - 1 - step] = peel(pixel, axes[AXES - 1 - step].pixels);
    walk_windows<0>(coordinates, 0, 0, visit);
  }

  template <int AXIS, class Visit>
  __device__ void walk_taps(const Index* position, Index tap, Index pixel, Visit& visit) const {
    if constexpr (AXIS == AXES) {
      visit(tap, pixel);
    } else {
      const Axis& axis = axes[AXIS];
      const Index count = axis.taps, size = axis.pixels;
      Index along = position[AXIS] * Index(axis.stride) - Index(axis.before);
      for (Index t = 0; t < count && along < size; ++t, along += Index(axis.dilation)) {
        if (along >= 0) walk_taps<AXIS + 1>(position, tap * count + t, pixel * size + along, visit);
      }
    }
  }

  template <int AXIS, class Visit>
  __device__ void walk_windows(const Index* pixel, Index tap, Index position, Visit& visit) const {
    if constexpr (AXIS == AXES) {
      visit(tap, position);
    } else {
      const Axis& axis = axes[AXIS];
      const Index count = axis.taps, stride = axis.stride, dilation = axis.dilation, windows = axis.positions;
      const Index padded = pixel[AXIS] + Index(axis.before), last = padded / stride;
      for (Index p = last < windows ? last : windows - 1; p >= 0; --p) {
        const Index reach = padded - p * stride, t = dilation == 1 ? reach : reach / dilation;
        if (t >= count) break;
        if (t * dilation == reach) walk_windows<AXIS + 1>(pixel, tap * count + t, position * windows + p, visit);
      }
    }
  }
};

// An element of a tensor seen as (planes, places, depth). With the channels last, depth counts their packs.
// Otherwise it is 1.
struct Spot {
  Index plane, place, channel, depth;

  __device__ Spot(Index item, Index places, Index depth) : depth(depth) {
    channel = peel(item, depth);
    place = peel(item, places);
    plane = item;
  }

  // The same plane and channels in a tensor with other spatial sizes.
  __device__ Index at(Index other, Index places) const { return (plane * places + other) * depth + channel; }
};
