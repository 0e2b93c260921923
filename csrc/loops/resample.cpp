// Each row of the result is a blend of input rows, resampled along its width while it is in the cache.
#include <algorithm>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

// Sets `count` outputs to the weighted sum of the lines that the taps name. kTaps is 0 where it is not known.
template <int kTaps>
void blend(const float* lines, const std::int32_t* positions, const float* weights, int64_t taps, int64_t count,
           float* y) {
  if constexpr (kTaps > 0) {
#pragma GCC ivdep
    for (int64_t i = 0; i < count; ++i) {
      float sum = weights[0] * lines[positions[0] * count + i];
      for (int tap = 1; tap < kTaps; ++tap) sum += weights[tap] * lines[positions[tap] * count + i];
      y[i] = sum;
    }
  } else {
    std::fill_n(y, count, 0.0f);
    for (int64_t tap = 0; tap < taps && positions[tap] >= 0; ++tap) {
      for (int64_t i = 0; i < count; ++i) y[i] += weights[tap] * lines[positions[tap] * count + i];
    }
  }
}

// kInner is 0 where the number of channels is not known.
template <int kTaps, int kInner>
KernelPtr resample_with(int64_t outer, const Taps& rows, const Taps& columns, int64_t channels, int threads) {
  threads = threads_for(outer * rows.out * (columns.out + columns.in) * channels, threads);
  const int64_t pitch = (columns.in * channels + 15) / 16 * 16;
  const auto launch = [=](void* const* addresses, void* scratch) {
    const auto *row_positions = static_cast<const std::int32_t*>(addresses[1]),
               *column_positions = static_cast<const std::int32_t*>(addresses[3]);
    const auto *row_weights = static_cast<const float*>(addresses[2]),
               *column_weights = static_cast<const float*>(addresses[4]);
    vectorized_for(outer * rows.out, threads, [=](int64_t begin, int64_t end, int thread) {
      const int64_t inner = kInner ? kInner : channels;
      float* line = static_cast<float*>(scratch) + thread * pitch;
      for (int64_t row = begin; row < end; ++row) {
        const float* picture = static_cast<const float*>(addresses[0]) + row / rows.out * rows.in * columns.in * inner;
        float* y = static_cast<float*>(addresses[5]) + row * columns.out * inner;
        const int64_t first = row % rows.out * rows.count;
        blend<kTaps>(picture, row_positions + first, row_weights + first, rows.count, columns.in * inner, line);
        for (int64_t column = 0; column < columns.out; ++column) {
          const int64_t tap = column * columns.count;
          blend<kTaps>(line, column_positions + tap, column_weights + tap, columns.count, inner, y + column * inner);
        }
      }
    });
  };
  return make_kernel(launch, threads * pitch * sizeof(float));
}

}  // namespace

KernelPtr resample(int64_t outer, const Taps& rows, const Taps& columns, int64_t inner, int threads) {
  if (rows.count != 2 || columns.count != 2 || rows.ragged || columns.ragged)
    return resample_with<0, 0>(outer, rows, columns, inner, threads);
  const auto make = inner == 1   ? resample_with<2, 1>
                    : inner == 2 ? resample_with<2, 2>
                    : inner == 3 ? resample_with<2, 3>
                                 : resample_with<2, 0>;
  return make(outer, rows, columns, inner, threads);
}

}  // namespace opgraph::loops
