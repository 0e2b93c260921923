// Winograd convolution. A block of tiles goes through the input transform, one matrix product for each point and
// the output transform while it stays in the cache.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"
#include "simd/isa/winograd_transforms.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

constexpr Index kPanelWidth = kPanelVectors * kLanes;
constexpr int kMostTileOutputs = 16;
constexpr Index kPixelsAhead = 8;  // A tile has too many short rows for the processor's own prefetcher.

// A dilated convolution is a plain one on each of `dilation` interleaved pictures, whose tiles take turns.
Index tiles_along(const Axis& axis, int outputs) {
  const Index span = outputs * axis.dilation;
  return axis.outputs / span * axis.dilation + least(axis.outputs % span, axis.dilation);
}

Index tile_start(const Axis& axis, int outputs, Index tile) {
  return axis.dilation == 1 ? tile * outputs : tile / axis.dilation * outputs * axis.dilation + tile % axis.dilation;
}

// The first output of a tile.
struct Corner {
  Index image, y, x;
  bool is_finite;  // whether all of the tile's inputs are
};

// Where the pieces of a thread's working memory start. The transformed inputs are [point][tile][channel], and their
// products [point][tile][filter of a panel].
struct Workspace {
  Workspace(const Layer& layer, const Winograd& method) {
    // An odd number of cache lines between points spreads them over the cache's sets.
    const auto spread = [](Index floats) { return round_up(floats, 16) | 16; };
    const Tile* tile = kWinogradVariants[method.variant];
    const Index points = tile[0].points * tile[1].points, tiles = method.block_tiles;
    tile_pitch = round_up(layer.channels, kLanes);
    input_pitch = spread(tiles * tile_pitch);
    product_pitch = spread(tiles * least(kPanelWidth, round_up(layer.filters, kLanes)));
    products = points * input_pitch;
    zeros = products + points * product_pitch;
    rows = zeros + tile_pitch;
    corners = rows + 2 * tiles;
    end = corners + sizeof(Corner) / sizeof(float) * tiles;
  }

  Index tile_pitch, input_pitch, product_pitch;
  Index products, zeros, rows, corners, end;
};

// Returns whether all the inputs are finite.
template <int kHeight, int kWidth>
[[gnu::noinline]] bool transform_input(const Layer& layer, const float* x, const Corner& corner, const float* zeros,
                                       float* to, Index point_pitch) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const float* pixels[kHeight][kWidth];
  for (int i = 0; i < kHeight; ++i) {
    const Index row = corner.y - vertical.before + i * vertical.dilation;
    const Index row_start = (corner.image * vertical.size + row) * horizontal.size;
    for (int j = 0; j < kWidth; ++j) {
      const Index column = corner.x - horizontal.before + j * horizontal.dilation;
      const bool inside = row >= 0 && row < vertical.size && column >= 0 && column < horizontal.size;
      pixels[i][j] = inside ? x + (row_start + column) * layer.x_pitch : zeros;
    }
  }
  const Index ahead = kPixelsAhead * layer.x_pitch;
  Vector zero_if_finite{};
  for (Index channel = 0, channels = layer.channels; channel < channels; channel += kLanes) {
    const Lanes lanes(channels - channel);
    Vector across[kHeight][kWidth];
    OPGRAPH_UNROLL for (int i = 0; i < kHeight; ++i) {
      Vector row[kWidth];
      OPGRAPH_UNROLL for (int j = 0; j < kWidth; ++j) row[j] = lanes.load(pixels[i][j] + channel);
      OPGRAPH_UNROLL for (int j = most(kWidth - 4, 0); j < kWidth; ++j) prefetch(pixels[i][j] + channel, ahead);
      Transforms<kWidth>::input(row, across[i]);
    }
    float* point = to + channel;
    OPGRAPH_UNROLL for (int j = 0; j < kWidth; ++j) {
      Vector column[kHeight], both[kHeight];
      OPGRAPH_UNROLL for (int i = 0; i < kHeight; ++i) column[i] = across[i][j];
      Transforms<kHeight>::input(column, both);
      OPGRAPH_UNROLL for (int i = 0; i < kHeight; ++i, advance(point, point_pitch)) store(point, both[i]);
      // Every input has a share in one of the four corners.
      if (j == 0 || j == kWidth - 1) zero_if_finite += (both[0] + both[kHeight - 1]) * 0;
    }
  }
  return !has_nan(zero_if_finite);
}

// The transforms would spread a NaN or an infinity over the whole tile, so such a tile is summed tap by tap.
[[gnu::cold]] void convolve_plainly(const Layer& layer, const Winograd& method, const Operands& operands,
                                    const Panel& panel, const Corner& corner) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const auto& [down, across] = kWinogradVariants[method.variant];
  const Index points = down.points * across.points, width = round_up(panel.filters, kLanes);
  const auto pixel_at = [&](Index y, Index x, Index height, Index length) {
    y = corner.y + y, x = corner.x + x;
    return y < 0 || y >= height || x < 0 || x >= length ? -1 : (corner.image * height + y) * length + x;
  };
  for (Index done = 0; done < panel.filters; done += kLanes) {
    Vector sums[kMostTileOutputs] = {};
    for (Index tap = 0; tap < vertical.taps * horizontal.taps; ++tap) {
      Index inputs[kMostTileOutputs];
      for (int i = 0; i < down.outputs * across.outputs; ++i) {
        inputs[i] = pixel_at((i / across.outputs + tap / horizontal.taps) * vertical.dilation - vertical.before,
                             (i % across.outputs + tap % horizontal.taps) * horizontal.dilation - horizontal.before,
                             vertical.size, horizontal.size);
      }
      for (Index channel = 0; channel < method.depth; ++channel) {
        const float* packed = operands.weights + panel.weights_offset + channel * width + done;
        Vector weight{};
        for (Index point = 0; point < points; ++point) {
          weight += load(packed + point * method.depth * width) * method.untransform[tap * points + point];
        }
        for (int i = 0; i < down.outputs * across.outputs; ++i) {
          if (inputs[i] >= 0) sums[i] += weight * operands.x[inputs[i] * layer.x_pitch + panel.first_channel + channel];
        }
      }
    }
    const Index filter = panel.first_filter + done;
    const Lanes lanes(panel.filters - done);
    for (int i = 0; i < down.outputs * across.outputs; ++i) {
      const Index pixel = pixel_at(i / across.outputs * vertical.dilation, i % across.outputs * horizontal.dilation,
                                   vertical.outputs, horizontal.outputs);
      if (pixel < 0) continue;
      if (operands.bias) sums[i] += lanes.load(operands.bias + filter);
      if (operands.residual) sums[i] += lanes.load(operands.residual + pixel * layer.residual_pitch + filter);
      const Vector clipped = clip(sums[i], splat(layer.y_bounds.low), splat(layer.y_bounds.high));
      lanes.store(operands.y + pixel * layer.y_pitch + filter, clipped);
      activate(layer, operands, {pixel, 1, 1, filter, least(kLanes, panel.filters - done)});
    }
  }
}

template <Tile kDown, Tile kAcross>
[[gnu::noinline]] void transform_output(const Layer& layer, const Operands& operands, const Panel& panel,
                                        const Corner& corner, const float* from, Index point_pitch) {
  const Axis &vertical = layer.vertical, &horizontal = layer.horizontal;
  const Index first = (corner.image * vertical.outputs + corner.y) * horizontal.outputs + corner.x;
  const Index row_step = vertical.dilation * horizontal.outputs, step = horizontal.dilation;
  int rows = kDown.outputs, columns = kAcross.outputs;
  while (corner.y + (rows - 1) * vertical.dilation >= vertical.outputs) --rows;
  while (corner.x + (columns - 1) * step >= horizontal.outputs) --columns;
  const Vector low = splat(layer.y_bounds.low), high = splat(layer.y_bounds.high);
  const Index y_pitch = layer.y_pitch, residual_pitch = layer.residual_pitch;
  const float* const residual = operands.residual;
  float* const y = operands.y;
  for (Index done = 0; done < panel.filters; done += kLanes) {
    const Index filter = panel.first_filter + done;
    const Lanes lanes(panel.filters - done);
    const Vector bias = operands.bias ? lanes.load(operands.bias + filter) : Vector{};
    Vector down[kAcross.points][kDown.outputs];
    const float* point = from + done;
    OPGRAPH_UNROLL for (int j = 0; j < kAcross.points; ++j) {
      Vector column[kDown.points];
      OPGRAPH_UNROLL for (int i = 0; i < kDown.points; ++i, advance(point, point_pitch)) column[i] = load(point);
      Transforms<kDown.points>::output(column, down[j]);
    }
    OPGRAPH_UNROLL for (int i = 0; i < kDown.outputs; ++i) {
      if (i == rows) break;
      Vector row[kAcross.points], both[kAcross.outputs];
      OPGRAPH_UNROLL for (int j = 0; j < kAcross.points; ++j) row[j] = down[j][i];
      Transforms<kAcross.points>::output(row, both);
      OPGRAPH_UNROLL for (int j = 0; j < kAcross.outputs; ++j) {
        if (j == columns) break;
        const Index pixel = first + i * row_step + j * step;
        Vector sum = both[j] + bias;
        if (residual) sum += lanes.load(residual + pixel * residual_pitch + filter);
        lanes.store(y + pixel * y_pitch + filter, clip(sum, low, high));
        prefetch(y + pixel * y_pitch + filter, kPixelsAhead * y_pitch);
      }
    }
  }
  if (!has_activation(layer, operands)) return;
  for (int i = 0; i < rows; ++i) {
    activate(layer, operands, {first + i * row_step, columns, step, panel.first_filter, panel.filters});
  }
}

template <Tile kDown, Tile kAcross>
void convolve(const Layer& layer, const Winograd& method, const Operands& operands, const Part& part, float* scratch) {
  static_assert(kDown.outputs * kAcross.outputs <= kMostTileOutputs);
  const Workspace space(layer, method);
  float *inputs = scratch, *products = scratch + space.products, *zeros = scratch + space.zeros;
  auto* rows = reinterpret_cast<Index*>(scratch + space.rows);
  auto* corners = reinterpret_cast<Corner*>(scratch + space.corners);
  for (Index i = 0; i < space.tile_pitch; ++i) zeros[i] = 0;
  for (Index i = 0; i < method.block_tiles; ++i) rows[i] = i * space.tile_pitch;
  const Index down = tiles_along(layer.vertical, kDown.outputs),
              across = tiles_along(layer.horizontal, kAcross.outputs);
  Index image = part.begin / across / down, y = part.begin / across % down, x = part.begin % across;
  const Run channels{0, method.depth};
  for (Index first = part.begin; first < part.end; first += method.block_tiles) {
    const Index tiles = least(method.block_tiles, part.end - first);
    for (Index i = 0; i < tiles; ++i) {
      corners[i] = {image, tile_start(layer.vertical, kDown.outputs, y),
                    tile_start(layer.horizontal, kAcross.outputs, x), true};
      corners[i].is_finite = transform_input<kDown.points, kAcross.points>(layer, operands.x, corners[i], zeros,
                                                                           inputs + rows[i], space.input_pitch);
      if (++x == across) x = 0, ++y;
      if (y == down) y = 0, ++image;
    }
    for (const Panel* panel = method.panels + part.first_column; panel < method.panels + part.end_column; ++panel) {
      const Index width = round_up(panel->filters, kLanes);
      const Product product{
          .input = inputs + panel->first_channel,
          .rows = rows,
          .row_count = tiles,
          .runs = &channels,
          .run_count = 1,
          .weights = operands.weights + panel->weights_offset,
          .columns = width,
          .bias = nullptr,
          .addend = nullptr,
          .addend_pitch = 0,
          .out = products,
          .out_pitch = width,
          .bounds = {-kInfinity, kInfinity},
          .bfloat16 = false,
      };
      multiply(product, {kDown.points * kAcross.points, space.input_pitch, space.product_pitch});
      for (Index i = 0; i < tiles; ++i) {
        if (corners[i].is_finite) {
          transform_output<kDown, kAcross>(layer, operands, *panel, corners[i], products + i * width,
                                           space.product_pitch);
        } else {
          convolve_plainly(layer, method, operands, *panel, corners[i]);
        }
      }
    }
  }
}

template <int kVariant = sizeof kWinogradVariants / sizeof *kWinogradVariants - 1>
decltype(&convolve_winograd) routine_for(Index variant) {
  if constexpr (kVariant > 0) {
    if (variant < kVariant) return routine_for<kVariant - 1>(variant);
  }
  return convolve<kWinogradVariants[kVariant][0], kWinogradVariants[kVariant][1]>;
}

}  // namespace

Index winograd_scratch(const Layer& layer, const Winograd& method) { return Workspace(layer, method).end; }

void convolve_winograd(const Layer& layer, const Winograd& method, const Operands& operands, const Part& part,
                       float* scratch) {
  routine_for(method.variant)(layer, method, operands, part, scratch);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
