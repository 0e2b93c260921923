// Direct convolution, for what cuDNN declines or when it is off. All three kernels name their tensors as
// the forward pass does: x (batch, channels, pixels), w (filters, group's channels, taps), y (batch, filters,
// positions). Each thread sums one element.
#include <windows.cuh>

struct Element {
  Index item, channel, place;
};

struct Layout {
  Word channels, places, channels_last;

  __device__ Index at(Index item, Index channel, Index place) const {
    return channels_last ? (item * Index(places) + place) * Index(channels) + channel
                         : (item * Index(channels) + channel) * Index(places) + place;
  }

  __device__ Element element_at(Index offset) const {
    const Index fast = peel(offset, channels_last ? channels : places);
    const Index slow = peel(offset, channels_last ? places : channels);
    return channels_last ? Element{offset, fast, slow} : Element{offset, slow, fast};
  }
};

struct Layouts {
  Layout x, w, y;
  Word batch, filters_per_group;
};

// `bias` may be null, here and in deconv.
template <class X, int AXES>
__global__ void conv(Word count, Windows<AXES> windows, Layouts of, const X* __restrict__ x, const X* __restrict__ w,
                     const X* bias, X* y) {
  using T = Wide<X>;
  if (thread_number() >= count) return;
  const Element out = of.y.element_at(thread_number());
  const Index depth = of.w.channels, first = out.channel / Index(of.filters_per_group) * depth;
  T sum = 0;
  windows.for_each_tap(out.place, [&](Index tap, Index pixel) {
    T part = 0;
    for (Index c = 0; c < depth; ++c) {
      part = fma(T(x[of.x.at(out.item, first + c, pixel)]), T(w[of.w.at(out.channel, c, tap)]), part);
    }
    sum += part;
  });
  y[thread_number()] = X(bias ? sum + T(bias[out.channel]) : sum);
}

// Each channel has one filter of its own, and `w` is (taps, channels). Each thread sums one pack.
template <class X, int AXES, int WIDTH>
__global__ void depthwise_conv(Word count, Word depth, Word packs, Windows<AXES> windows,
                               const Pack<X, WIDTH>* __restrict__ x, const Pack<X, WIDTH>* __restrict__ w,
                               const Pack<X, WIDTH>* bias, Pack<X, WIDTH>* y) {
  using T = Wide<X>;
  if (thread_number() >= count) return;
  const Spot spot(thread_number(), windows.positions, depth);
  const Index channel = depth == packs ? spot.channel : spot.plane % Index(packs);
  Pack<T, WIDTH> sums{};
  windows.for_each_tap(spot.place, [&](Index tap, Index pixel) {
    const Pack<X, WIDTH> values = x[spot.at(pixel, windows.pixels)], weights = w[tap * Index(packs) + channel];
    FOR_EACH(lane, WIDTH) sums[lane] = fma(T(values[lane]), T(weights[lane]), sums[lane]);
  });
  Pack<X, WIDTH> result;
  FOR_EACH(lane, WIDTH) result[lane] = X(bias ? sums[lane] + T(bias[channel][lane]) : sums[lane]);
  y[thread_number()] = result;
}

template <class X, int AXES>
__global__ void deconv(Word count, Windows<AXES> windows, Layouts of, const X* __restrict__ y, const X* __restrict__ w,
                       const X* bias, X* x) {
  using T = Wide<X>;
  if (thread_number() >= count) return;
  const Element out = of.x.element_at(thread_number());
  Index group = out.channel;
  const Index c = peel(group, of.w.channels), filters = of.filters_per_group;
  T sum = 0;
  windows.for_each_window(out.place, [&](Index tap, Index position) {
    T part = 0;
    for (Index filter = group * filters; filter < (group + 1) * filters; ++filter) {
      part = fma(T(y[of.y.at(out.item, filter, position)]), T(w[of.w.at(filter, c, tap)]), part);
    }
    sum += part;
  });
  x[thread_number()] = X(bias ? sum + T(bias[out.channel]) : sum);
}

// The grid's second axis shares out the windows of the batch, and `chunks` has a leading axis for it.
template <class X, int AXES>
__global__ void conv_filter_grad(Word count, Windows<AXES> windows, Layouts of, const X* __restrict__ x,
                                 const X* __restrict__ y, Wide<X>* chunks) {
  using T = Wide<X>;
  if (thread_number() >= count) return;
  const Element out = of.w.element_at(thread_number());
  const Index channel = out.item / Index(of.filters_per_group) * Index(of.w.channels) + out.channel;
  T sum = 0;
  for (Index window = blockIdx.y; window < of.batch * windows.positions; window += gridDim.y) {
    Index item = window;
    const Index position = peel(item, windows.positions), pixel = windows.pixel_at(position, out.place);
    if (pixel >= 0) sum = fma(T(x[of.x.at(item, channel, pixel)]), T(y[of.y.at(item, out.item, position)]), sum);
  }
  chunks[blockIdx.y * Index(count) + thread_number()] = sum;
}
