// Resizing, a row of the result at a time. Each sum has TensorFlow's order, since a cast often follows.
#include <algorithm>
#include <utility>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

struct Table {
  const std::int32_t* positions;
  const float* weights;

  Table(void* const* addresses, int first)
      : positions(static_cast<const std::int32_t*>(addresses[first])),
        weights(static_cast<const float*>(addresses[first + 1])) {}
};

int64_t whole_cache_lines(int64_t floats) { return (floats + 15) / 16 * 16; }

// Sets `count` outputs to the weighted sum of the lines that the taps of one position name.
void blend(const float* lines, const Table& table, int64_t position, int64_t taps, int64_t count, float* y) {
  std::fill_n(y, count, 0.0f);
  for (int64_t tap = position * taps; tap < (position + 1) * taps && table.positions[tap] >= 0; ++tap) {
    const float *line = lines + table.positions[tap] * count, weight = table.weights[tap];
    for (int64_t i = 0; i < count; ++i) y[i] += weight * line[i];
  }
}

void lerp(const float* a, const float* b, float share, int64_t count, float* y) {
#pragma GCC ivdep
  for (int64_t i = 0; i < count; ++i) y[i] = a[i] + (b[i] - a[i]) * share;
}

// An input row at the result's width.
struct Line {
  float* values;
  int64_t row = -1;
};

// kInner is 0 where the number of channels is not known.
template <int kInner>
KernelPtr interpolate_with(int64_t outer, const Taps& rows, const Taps& columns, int64_t channels, int threads) {
  threads = threads_for(outer * rows.out * 2 * columns.out * channels, threads);
  const int64_t pitch = whole_cache_lines(columns.out * channels);
  const auto launch = [=](void* const* addresses, void* scratch) {
    const Table down(addresses, 1), across(addresses, 3);
    vectorized_for(outer * rows.out, threads, [=](int64_t begin, int64_t end, int thread) {
      const int64_t inner = kInner ? kInner : channels, width = columns.out * inner;
      const auto fill = [=](Line& line, int64_t row) {
        if (std::exchange(line.row, row) == row) return;
        const float* x = static_cast<const float*>(addresses[0]) + row * columns.in * inner;
        for (int64_t column = 0; column < columns.out; ++column) {
          const std::int32_t* pair = across.positions + 2 * column;
          lerp(x + pair[0] * inner, x + pair[1] * inner, across.weights[2 * column + 1], inner,
               line.values + column * inner);
        }
      };
      Line top{static_cast<float*>(scratch) + 2 * thread * pitch}, bottom{top.values + pitch};
      for (int64_t row = begin; row < end; ++row) {
        const int64_t picture = row / rows.out * rows.in, tap = row % rows.out * 2;
        const int64_t above = picture + down.positions[tap], below = picture + down.positions[tap + 1];
        if (bottom.row == above) std::swap(top, bottom);
        fill(top, above);
        if (below != above) fill(bottom, below);
        lerp(top.values, below == above ? top.values : bottom.values, down.weights[tap + 1], width,
             static_cast<float*>(addresses[5]) + row * width);
      }
    });
  };
  return make_kernel(launch, 2 * threads * pitch * sizeof(float));
}

}  // namespace

KernelPtr resample(int64_t outer, const Taps& rows, const Taps& columns, int64_t inner, int threads) {
  threads = threads_for(outer * rows.out * (columns.out + columns.in) * inner, threads);
  const int64_t pitch = whole_cache_lines(columns.in * inner);
  const auto launch = [=](void* const* addresses, void* scratch) {
    const Table down(addresses, 1), across(addresses, 3);
    vectorized_for(outer * rows.out, threads, [=](int64_t begin, int64_t end, int thread) {
      float* line = static_cast<float*>(scratch) + thread * pitch;
      for (int64_t row = begin; row < end; ++row) {
        const float* picture = static_cast<const float*>(addresses[0]) + row / rows.out * rows.in * columns.in * inner;
        float* y = static_cast<float*>(addresses[5]) + row * columns.out * inner;
        blend(picture, down, row % rows.out, rows.count, columns.in * inner, line);
        for (int64_t column = 0; column < columns.out; ++column)
          blend(line, across, column, columns.count, inner, y + column * inner);
      }
    });
  };
  return make_kernel(launch, threads * pitch * sizeof(float));
}

KernelPtr interpolate(int64_t outer, const Taps& rows, const Taps& columns, int64_t inner, int threads) {
  const auto make = inner == 1   ? interpolate_with<1>
                    : inner == 2 ? interpolate_with<2>
                    : inner == 3 ? interpolate_with<3>
                                 : interpolate_with<0>;
  return make(outer, rows, columns, inner, threads);
}

}  // namespace opgraph::loops
