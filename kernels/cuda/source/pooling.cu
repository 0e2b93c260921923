// Pooling. Each thread writes one pack, and backward passes gather, so no result depends on timing.
#include <windows.cuh>

template <class Y, class T, int WIDTH>
__device__ Pack<Y, WIDTH> rounded(const Pack<T, WIDTH>& values) {
  Pack<Y, WIDTH> pack;
  FOR_EACH(lane, WIDTH) pack[lane] = Y(values[lane]);
  return pack;
}

__device__ inline bool names_a_tap(int32 index, Index taps, int* fault) {
  if (index >= 0 && index < taps) return true;
  *fault = 1;
  return false;
}

// `indexes` may be null.
template <class X, class Y, int AXES, int WIDTH>
__global__ void max_pool(Word count, Word depth, Windows<AXES> windows, const Pack<X, WIDTH>* __restrict__ x,
                         Pack<Y, WIDTH>* y, Pack<int32, WIDTH>* indexes) {
  const Index item = thread_number();
  if (item >= count) return;
  const Spot spot(item, windows.positions, depth);
  Pack<Wide<X>, WIDTH> best;
  Pack<int32, WIDTH> winners{};
  FOR_EACH(lane, WIDTH) best[lane] = -infinity();
  windows.for_each_tap(spot.place, [&](Index tap, Index pixel) {
    const Pack<X, WIDTH> values = x[spot.at(pixel, windows.pixels)];
    FOR_EACH(lane, WIDTH) {
      const Wide<X> value = values[lane];
      if (!(value <= best[lane]) && best[lane] == best[lane]) best[lane] = value, winners[lane] = tap;
    }
  });
  y[item] = rounded<Y>(best);
  if (indexes) indexes[item] = winners;
}

template <class X, class Y, int AXES, int WIDTH>
__global__ void max_pool_gather(Word count, Word depth, Windows<AXES> windows, const Pack<X, WIDTH>* __restrict__ x,
                                const Pack<int32, WIDTH>* indexes, Pack<Y, WIDTH>* y, int* fault) {
  const Index item = thread_number();
  if (item >= count) return;
  const Spot spot(item, windows.positions, depth);
  const Pack<int32, WIDTH> winners = indexes[item];
  Pack<Wide<X>, WIDTH> picked{};
  FOR_EACH(lane, WIDTH) {
    if (!names_a_tap(winners[lane], windows.taps, fault)) continue;
    const Index pixel = windows.pixel_at(spot.place, winners[lane]);
    if (pixel >= 0) picked[lane] = x[spot.at(pixel, windows.pixels)][lane];
  }
  y[item] = rounded<Y>(picked);
}

template <class X, class Y, int AXES, int WIDTH>
__global__ void max_pool_grad(Word count, Word depth, Windows<AXES> windows, const Pack<X, WIDTH>* __restrict__ dy,
                              const Pack<int32, WIDTH>* __restrict__ indexes, Pack<Y, WIDTH>* dx, int* fault) {
  const Index item = thread_number();
  if (item >= count) return;
  const Spot spot(item, windows.pixels, depth);
  Pack<Wide<X>, WIDTH> sums{};
  windows.for_each_window(spot.place, [&](Index tap, Index position) {
    const Index at = spot.at(position, windows.positions);
    const Pack<X, WIDTH> slopes = dy[at];
    const Pack<int32, WIDTH> winners = indexes[at];
    FOR_EACH(lane, WIDTH) {
      if (names_a_tap(winners[lane], windows.taps, fault) && winners[lane] == tap) sums[lane] += slopes[lane];
    }
  });
  dx[item] = rounded<Y>(sums);
}

// The number of elements that a window averages, which is at least 1.
template <int AXES>
__device__ Index window_size(const Windows<AXES>& windows, Index position, bool count_pad) {
  if (count_pad) return windows.taps;
  Index size = 1;
  FOR_EACH(step, AXES) {
    const Axis& axis = windows.axes[AXES - 1 - step];
    const Index start = peel(position, axis.positions) * Index(axis.stride) - Index(axis.before);
    const Index stop = start + Index(axis.taps);
    const Index inside = (stop < axis.pixels ? stop : Index(axis.pixels)) - (start > 0 ? start : 0);
    if (inside > 0) size *= inside;
  }
  return size;
}

template <class X, class Y, int AXES, int WIDTH>
__global__ void avg_pool(Word count, Word depth, Windows<AXES> windows, const Pack<X, WIDTH>* __restrict__ x,
                         Pack<Y, WIDTH>* y, Word count_pad) {
  const Index item = thread_number();
  if (item >= count) return;
  const Spot spot(item, windows.positions, depth);
  Pack<Wide<X>, WIDTH> sums{};
  windows.for_each_tap(spot.place, [&](Index, Index pixel) {
    const Pack<X, WIDTH> values = x[spot.at(pixel, windows.pixels)];
    FOR_EACH(lane, WIDTH) sums[lane] += values[lane];
  });
  const Wide<X> size = window_size(windows, spot.place, count_pad);
  FOR_EACH(lane, WIDTH) sums[lane] /= size;
  y[item] = rounded<Y>(sums);
}

template <class X, class Y, int AXES, int WIDTH>
__global__ void avg_pool_grad(Word count, Word depth, Windows<AXES> windows, const Pack<X, WIDTH>* __restrict__ dy,
                              Pack<Y, WIDTH>* dx, Word count_pad) {
  const Index item = thread_number();
  if (item >= count) return;
  const Spot spot(item, windows.pixels, depth);
  Pack<Wide<X>, WIDTH> sums{};
  windows.for_each_window(spot.place, [&](Index, Index position) {
    const Pack<X, WIDTH> slopes = dy[spot.at(position, windows.positions)];
    const Wide<X> size = window_size(windows, position, count_pad);
    FOR_EACH(lane, WIDTH) sums[lane] += slopes[lane] / size;
  });
  dx[item] = rounded<Y>(sums);
}
