// Convolution as a matrix product whose rows are the pixels' windows, read where they lie.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

constexpr Index kChannelsToPrefetch = 128;

// The input with its padding, and its images one below another.
struct Padded {
  explicit Padded(const Layer& layer)
      : height(layer.vertical.before + layer.vertical.size + layer.vertical.after),
        width(layer.horizontal.before + layer.horizontal.size + layer.horizontal.after),
        window_span((layer.vertical.taps - 1) * layer.vertical.dilation * width +
                    (layer.horizontal.taps - 1) * layer.horizontal.dilation + 1) {}

  Index height, width;
  Index window_span;  // in pixels, from a window's first to its last
};

// Finds the padded pixel at which each of `count` windows starts.
void find_windows(const Layer& layer, const Padded& padded, Index pixel, Index count, Index* starts) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const Index stride = horizontal.stride, row = pixel / horizontal.outputs;
  Index image = row / vertical.outputs, y = row % vertical.outputs, x = pixel % horizontal.outputs;
  while (count > 0) {
    const Index row_start = (image * padded.height + y * vertical.stride) * padded.width;
    const Index here = least(count, horizontal.outputs - x);
    for (Index i = 0; i < here; ++i) starts[i] = row_start + (x + i) * stride;
    starts += here, count -= here, x = 0;
    if (++y == vertical.outputs) y = 0, ++image;
  }
}

// Writes `read(start, lanes)` for `count` values, as floats or as pairs of bfloat16.
template <typename Read>
OPGRAPH_INLINE void copy_values(float* to, Index count, [[maybe_unused]] bool bfloat16, const Read& read) {
#if defined(__AVX512F__)
  if (bfloat16) {
    // These stores run past the end, into what is written next.
    return for_each_vector(count, [&](Index i, auto lanes) {
      __m256i narrow;
      asm("vcvtneps2bf16 %1, %0" : "=v"(narrow) : "v"(read(i, lanes)));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + i / 2), narrow);
    });
  }
#endif
  for_each_vector(count, [&](Index i, auto lanes) { store(to + i, read(i, lanes)); });
}

void copy_pixels(const Layer& layer, const Direct& method, const Operands& operands, Index image, const float* from,
                 Index count, float* to) {
  const Index channels = layer.channels, pitch = layer.x_pitch, units = method.copied_units;
  const bool bfloat16 = method.bfloat16;
  const float *centre = operands.centre, *scale = operands.scale + image * layer.scale_pitch, *shift = operands.shift;
  if (centre) {
    const Vector low = splat(layer.x_bounds.low), high = splat(layer.x_bounds.high);
    for (; count > 0; --count, from += pitch, to += units) {
      copy_values(to, channels, bfloat16, [=](Index i, auto lanes) {
        const Vector scaled = rounded((lanes.load(from + i) - lanes.load(centre + i)) * lanes.load(scale + i));
        return clip(scaled + lanes.load(shift + i), low, high);
      });
    }
    return;
  }
  if (scale) {
    for (; count > 0; --count, from += pitch, to += units) {
      copy_values(to, channels, bfloat16,
                  [=](Index i, auto lanes) { return lanes.load(from + i) * lanes.load(scale + i); });
    }
    return;
  }
  const Index together = pitch == channels && channels == units * (bfloat16 ? 2 : 1) ? count : 1;
  for (; count > 0; count -= together, from += pitch, to += units) {
    copy_values(to, together * channels, bfloat16, [=](Index i, auto lanes) { return lanes.load(from + i); });
  }
}

// Copies the padded pixels from `begin` to `end`.
void copy_padded(const Layer& layer, const Direct& method, const Operands& operands, const Padded& padded, Index begin,
                 Index end, float* to) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const auto write_zeros = [&](Index pixels) {
    const Index units = pixels * method.copied_units;
    for_each_vector(units, [=](Index i, auto) { store(to + i, Vector{}); });
    to += units;
  };
  for (Index row = begin / padded.width; row * padded.width < end; ++row) {
    const Index left = most(begin - row * padded.width, 0), right = least(end - row * padded.width, padded.width);
    const Index image = row / padded.height, y = row % padded.height - vertical.before;
    const Index first = most(left, horizontal.before), last = least(right, horizontal.before + horizontal.size);
    if (y < 0 || y >= vertical.size || first >= last) {
      write_zeros(right - left);
      continue;
    }
    write_zeros(first - left);
    const Index pixel = (image * vertical.size + y) * horizontal.size + first - horizontal.before;
    copy_pixels(layer, method, operands, image, operands.x + pixel * layer.x_pitch, last - first, to);
    to += (last - first) * method.copied_units;
    write_zeros(right - last);
  }
}

Index floats_for_rows(const Direct& method) { return round_up(2 * method.block_pixels, 16); }

// The sums of a deep layer wait here between runs. The bias and the residual would cost them digits, so come last.
Index floats_for_sums(const Direct& method) {
  return method.run_count > method.runs_at_once ? method.block_pixels * kPanelVectors * kLanes : 0;
}

void multiply_block(const Layer& layer, const Direct& method, const Operands& operands, const Panel& panel,
                    const float* input, const Index* rows, Index pixel, Index count, float* sums) {
  const Index filter = panel.first_filter, width = round_up(panel.filters * method.fold, kLanes) / method.fold;
  Product product{
      .input = input + panel.first_channel,
      .rows = rows,
      .row_count = count,
      .runs = method.runs,
      .run_count = method.runs_at_once,
      .weights = operands.weights + panel.weights_offset,
      .columns = width,
      .out = sums,
      .out_pitch = round_up(width, kLanes),
      .bfloat16 = method.bfloat16,
      .fold = method.fold,
      .is_lone_row = layer.images * layer.vertical.outputs * layer.horizontal.outputs == 1,
  };
  Index left = method.run_count;
  for (; left > method.runs_at_once; left -= method.runs_at_once) {
    multiply(product);
    for (Index i = 0; i < product.run_count; ++i) product.weights += product.runs++->length * width;
    product.earlier = sums;
  }
  product.run_count = left, product.columns = panel.filters, product.bounds = layer.y_bounds;
  product.out = operands.y + pixel * layer.y_pitch + filter, product.out_pitch = layer.y_pitch;
  if (operands.bias) product.bias = operands.bias + filter;
  if (operands.residual) product.residual = operands.residual + pixel * layer.residual_pitch + filter;
  product.residual_pitch = layer.residual_pitch;
  if (ends_with_slope(operands)) product.slope = operands.slope + filter;
  product.prefetches_out = layer.channels >= kChannelsToPrefetch;
  multiply(product);
  if (!product.slope && has_activation(layer, operands))
    activate(layer, operands, {pixel, count, 1, filter, panel.filters});
}

}  // namespace

Index direct_scratch(const Layer& layer, const Direct& method) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const Padded padded(layer);
  // A block's windows lie furthest apart when it crosses as many ends of rows and of images as it can.
  const Index steps = method.block_pixels - 1;
  const Index rows = (steps + horizontal.outputs - 1) / horizontal.outputs;
  const Index images = (rows + vertical.outputs - 1) / vertical.outputs;
  const Index row_gap = most(vertical.stride * padded.width - horizontal.outputs * horizontal.stride, 0);
  const Index image_gap = most(padded.height - vertical.outputs * vertical.stride, 0) * padded.width;
  const Index span = steps * horizontal.stride + rows * row_gap + images * image_gap + padded.window_span;
  const Index copied = least(span, layer.images * padded.height * padded.width);
  return floats_for_rows(method) + floats_for_sums(method) + copied * method.copied_units + kLanes;
}

void convolve_direct(const Layer& layer, const Direct& method, const Operands& operands, const Part& part,
                     float* scratch) {
  const Padded padded(layer);
  auto* rows = reinterpret_cast<Index*>(scratch);
  float *sums = scratch + floats_for_rows(method), *copied = sums + floats_for_sums(method);
  for (Index pixel = part.begin; pixel < part.end; pixel += method.block_pixels) {
    const Index count = least(method.block_pixels, part.end - pixel);
    find_windows(layer, padded, pixel, count, rows);
    const Index origin = method.copied_units ? rows[0] : 0;
    const Index pitch = method.copied_units ? method.copied_units : layer.x_pitch;
    if (method.copied_units)
      copy_padded(layer, method, operands, padded, origin, rows[count - 1] + padded.window_span, copied);
    for (Index i = 0; i < count; ++i) rows[i] = (rows[i] - origin) * pitch;
    const float* input = method.copied_units ? copied : operands.x;
    for (Index panel = part.first_column; panel < part.end_column; ++panel) {
      multiply_block(layer, method, operands, method.panels[panel], input, rows, pixel, count, sums);
    }
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
