// Winograd convolution. A block of tiles goes through the input transform, one matrix product for each point and
// the output transform while it stays in the cache.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"
#include "simd/isa/winograd_fallback.h"
#include "simd/isa/winograd_tiles.h"
#include "simd/isa/winograd_transforms.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

constexpr Index kPanelWidth = kPanelVectors * kLanes;
constexpr Index kPixelsAhead = 8;  // A tile has too many short rows for the processor's own prefetcher.

// Where the pieces of a thread's working memory start. A group's transformed inputs are [point][tile][channel], and
// their products [point][tile][filter of a panel].
template <typename Placed>
struct Workspace {
  Workspace(const Layer& layer, const Winograd& method) {
    // An odd number of cache lines between points spreads them over the cache's sets.
    const auto spread = [](Index floats) { return round_up(floats, 16) | 16; };
    const Index points = Placed::kHeight * Placed::kWidth, count = method.block_tiles;
    tile_pitch = round_up(method.depth, kLanes);
    input_pitch = spread(count * tile_pitch);
    product_pitch = spread(count * least(kPanelWidth, round_up(layer.filters, kLanes)));
    products = points * input_pitch;
    zeros = products + points * product_pitch;
    rows = zeros + round_up(layer.channels, kLanes);
    tiles = rows + 2 * count;
    direct_sums = tiles + sizeof(Placed) / sizeof(float) * count;
    end = direct_sums + DirectSums<Placed>::scratch_floats(count, method.depth);
  }

  Index tile_pitch, input_pitch, product_pitch;
  Index products, zeros, rows, tiles, direct_sums, end;
};

// Returns the largest size among the inputs, or NaN if there is one.
template <int kHeight, int kWidth>
[[gnu::noinline]] float transform_input(const float* const (&pixels)[kHeight][kWidth], Group group, Index x_pitch,
                                        float* to, Index point_pitch) {
  const Index ahead = kPixelsAhead * x_pitch, end = group.first_channel + group.depth;
  Integers largest{};
  for (Index channel = group.first_channel; channel < end; channel += kLanes, to += kLanes) {
    const Lanes lanes(end - channel);
    Vector across[kHeight][kWidth];
    OPGRAPH_UNROLL for (int i = 0; i < kHeight; ++i) {
      Vector row[kWidth];
      OPGRAPH_UNROLL for (int j = 0; j < kWidth; ++j) row[j] = lanes.load(pixels[i][j] + channel);
      OPGRAPH_UNROLL for (int j = most(kWidth - 4, 0); j < kWidth; ++j) prefetch(pixels[i][j] + channel, ahead);
      OPGRAPH_UNROLL for (const Vector& value : row) largest = larger(largest, magnitude(value));
      settle(largest);
      Transforms<kWidth>::input(row, across[i]);
    }
    float* point = to;
    OPGRAPH_UNROLL for (int j = 0; j < kWidth; ++j) {
      Vector column[kHeight], both[kHeight];
      OPGRAPH_UNROLL for (int i = 0; i < kHeight; ++i) column[i] = across[i][j];
      Transforms<kHeight>::input(column, both);
      OPGRAPH_UNROLL for (int i = 0; i < kHeight; ++i, advance(point, point_pitch)) store(point, both[i]);
    }
  }
  return __builtin_bit_cast(float, largest_lane(largest));
}

// Stores all but an activation that is more than a slope.
template <Tile kDown, Tile kAcross>
[[gnu::noinline]] void transform_output(const Layer& layer, const Operands& operands, const Panel& panel,
                                        const PlacedTile<kDown, kAcross>& tile, const float* from, Index point_pitch) {
  const Index first = tile.first_output, step = layer.horizontal.dilation;
  const Index row_step = layer.vertical.dilation * layer.horizontal.outputs;
  const auto wanted = tile.transformed;
  const Vector low = splat(layer.y_bounds.low), high = splat(layer.y_bounds.high);
  const Index y_pitch = layer.y_pitch, residual_pitch = layer.residual_pitch;
  const float* const residual = operands.residual;
  float* const y = operands.y;
  const bool has_slope = ends_with_slope(operands);
  for (Index done = 0; done < panel.filters; done += kLanes) {
    const Index filter = panel.first_filter + done;
    const Lanes lanes(panel.filters - done);
    const Vector bias = operands.bias ? lanes.load(operands.bias + filter) : Vector{};
    const Vector slope = has_slope ? lanes.load(operands.slope + filter) : Vector{};
    Vector down[kAcross.points][kDown.outputs];
    const float* point = from + done;
    OPGRAPH_UNROLL for (int j = 0; j < kAcross.points; ++j) {
      Vector column[kDown.points];
      OPGRAPH_UNROLL for (int i = 0; i < kDown.points; ++i, advance(point, point_pitch)) column[i] = load(point);
      Transforms<kDown.points>::output(column, down[j]);
    }
    OPGRAPH_UNROLL for (int i = 0; i < kDown.outputs; ++i) {
      if (wanted < tile.bit(i, 0)) break;
      Vector row[kAcross.points], both[kAcross.outputs];
      OPGRAPH_UNROLL for (int j = 0; j < kAcross.points; ++j) row[j] = down[j][i];
      Transforms<kAcross.points>::output(row, both);
      OPGRAPH_UNROLL for (int j = 0; j < kAcross.outputs; ++j) {
        if (!(wanted & tile.bit(i, j))) continue;
        const Index pixel = first + i * row_step + j * step;
        Vector sum = both[j] + bias;
        if (residual) sum += lanes.load(residual + pixel * residual_pitch + filter);
        sum = clip(sum, low, high);
        lanes.store(y + pixel * y_pitch + filter, has_slope ? prelu(sum, slope) : sum);
        prefetch(y + pixel * y_pitch + filter, kPixelsAhead * y_pitch);
      }
    }
  }
}

// Takes a block of tiles through the panels of one group.
template <typename Placed>
void convolve_group(const Layer& layer, const Winograd& method, const Operands& operands, const Panel* panel,
                    const Panel* end, Index tile_count, const Workspace<Placed>& space, float* scratch) {
  float *inputs = scratch, *products = scratch + space.products;
  const auto* rows = reinterpret_cast<const Index*>(scratch + space.rows);
  auto* tiles = reinterpret_cast<Placed*>(scratch + space.tiles);
  const Group group{panel->first_channel, method.depth};
  DirectSums<Placed> direct_sums(scratch + space.direct_sums, method.block_tiles, group);
  Index row_count = 0;
  for (Placed* tile = tiles; tile < tiles + tile_count; ++tile) {
    const float largest =
        transform_input(tile->pixels, group, layer.x_pitch, inputs + rows[row_count], space.input_pitch);
    tile->transformed = direct_sums.screen(layer, *tile, largest);
    if (tile->transformed) ++row_count;
  }
  const Run channels{0, method.depth};
  for (; panel < end; ++panel) {
    direct_sums.compute(layer, operands, *panel, products);
    const Index width = round_up(panel->filters, kLanes);
    const Product product{
        .input = inputs,
        .rows = rows,
        .row_count = row_count,
        .runs = &channels,
        .run_count = 1,
        .weights = operands.weights + panel->weights_offset,
        .columns = width,
        .out = products,
        .out_pitch = width,
    };
    if (row_count) multiply(product, {Placed::kHeight * Placed::kWidth, space.input_pitch, space.product_pitch});
    const float* next = products;
    for (const Placed* tile = tiles; tile < tiles + tile_count; ++tile) {
      if (tile->transformed) transform_output(layer, operands, *panel, *tile, next, space.product_pitch), next += width;
      if (!has_activation(layer, operands) || ends_with_slope(operands)) continue;
      for (int i = 0; i < tile->rows; ++i) {
        const Index pixel = tile->output_pixel(layer, i, 0), step = layer.horizontal.dilation;
        activate(layer, operands, {pixel, tile->columns, step, panel->first_filter, panel->filters});
      }
    }
  }
}

template <Tile kDown, Tile kAcross>
void convolve(const Layer& layer, const Winograd& method, const Operands& operands, const Part& part, float* scratch) {
  using Placed = PlacedTile<kDown, kAcross>;
  const Workspace<Placed> space(layer, method);
  float* zeros = scratch + space.zeros;
  auto* rows = reinterpret_cast<Index*>(scratch + space.rows);
  auto* tiles = reinterpret_cast<Placed*>(scratch + space.tiles);
  for (Index i = 0; i < layer.channels; ++i) zeros[i] = 0;
  for (Index i = 0; i < method.block_tiles; ++i) rows[i] = i * space.tile_pitch;
  const Index down = tiles_along(layer.vertical, kDown.outputs),
              across = tiles_along(layer.horizontal, kAcross.outputs);
  Index image = part.begin / across / down, y = part.begin / across % down, x = part.begin % across;
  const Panel* const last = method.panels + part.end_column;
  for (Index first = part.begin; first < part.end; first += method.block_tiles) {
    const Index count = least(method.block_tiles, part.end - first);
    for (Index i = 0; i < count; ++i) {
      tiles[i].place(layer, operands.x, zeros, image, tile_start(layer.vertical, kDown.outputs, y),
                     tile_start(layer.horizontal, kAcross.outputs, x));
      if (++x == across) x = 0, ++y;
      if (y == down) y = 0, ++image;
    }
    for (const Panel *panel = method.panels + part.first_column, *end = panel; panel < last; panel = end) {
      while (end < last && end->first_channel == panel->first_channel) ++end;
      convolve_group(layer, method, operands, panel, end, count, space, scratch);
    }
  }
}

template <int kVariant = sizeof kWinogradVariants / sizeof *kWinogradVariants - 1>
Routine<Winograd> routine_for(Index variant) {
  if constexpr (kVariant > 0) {
    if (variant < kVariant) return routine_for<kVariant - 1>(variant);
  }
  constexpr Tile kDown = kWinogradVariants[kVariant][0], kAcross = kWinogradVariants[kVariant][1];
  return {convolve<kDown, kAcross>, [](const Layer& layer, const Winograd& method) {
            return Workspace<PlacedTile<kDown, kAcross>>(layer, method).end;
          }};
}

}  // namespace

Index winograd_scratch(const Layer& layer, const Winograd& method) {
  return routine_for(method.variant).scratch_floats(layer, method);
}

void convolve_winograd(const Layer& layer, const Winograd& method, const Operands& operands, const Part& part,
                       float* scratch) {
  routine_for(method.variant).run(layer, method, operands, part, scratch);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
