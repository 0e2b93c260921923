// im2col and its adjoint, between images (planes, pixels) and columns (planes, taps, positions).
#include <windows.cuh>

template <class X, int AXES>
__global__ void im2col(Word count, Windows<AXES> windows, const X* __restrict__ image, X* columns) {
  const Index item = thread_number();
  if (item >= count) return;
  Index plane = item;
  const Index position = peel(plane, windows.positions), tap = peel(plane, windows.taps);
  const Index pixel = windows.pixel_at(position, tap);
  columns[item] = pixel < 0 ? X(0) : image[plane * Index(windows.pixels) + pixel];
}

template <class X, int AXES>
__global__ void col2im(Word count, Windows<AXES> windows, const X* __restrict__ columns, X* image) {
  const Index item = thread_number();
  if (item >= count) return;
  Index plane = item;
  const Index pixel = peel(plane, windows.pixels);
  Wide<X> sum = 0;
  windows.for_each_window(pixel, [&](Index tap, Index position) {
    sum = wrapping(sum) + wrapping(columns[(plane * Index(windows.taps) + tap) * Index(windows.positions) + position]);
  });
  image[item] = X(sum);
}
