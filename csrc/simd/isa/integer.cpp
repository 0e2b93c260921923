// A layer as a product of 8-bit integers, with exact 32-bit sums.
//
// Each window becomes a row of unsigned levels, and the weights are signed. The zero points come off afterwards:
// sum((x - x_zero) * (w - w_zero)) = sum(x * w) - x_zero * sum(w) - w_zero * sum(x - x_zero).

#include "simd/isa/integer_results.h"
#include "simd/isa/integer_rows.h"
#include "simd/isa/integer_sums.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

// A thread's scratch holds a block's rows, and then their levels.
struct Sizes {
  Sizes(const Layer& layer, const Integer& method)
      : depth(layer.vertical.taps * layer.horizontal.taps * layer.channels),
        units(method.vnni ? (depth + 3) / 4 : (depth + 1) / 2),
        pitch(round_up(units, 16) | 16),  // An odd number of lines keeps the rows out of each other's cache sets.
        row_floats(round_up(method.block_pixels * sizeof(Row) / sizeof(float), 16)) {}

  Index depth, units, pitch, row_floats;
};

// The rows of y and of the residual lie too far apart for the processor to foresee them.
void prefetch_ends(const Layer& layer, const Integer& method, const Operands& operands, const Block& block) {
  const float* residual = operands.residual ? operands.residual : operands.late_residual;
  for (Index pixel = block.pixel; pixel < block.pixel + block.count; ++pixel) {
    for (Index filter = block.filter; filter < block.filter + block.filters; filter += 16) {
      prefetch(operands.y, (pixel * layer.y_pitch + filter) >> (method.result == Result::kBytes ? 2 : 0));
      if (residual) prefetch(residual, pixel * layer.residual_pitch + filter);
    }
  }
}

template <bool kVnni>
void multiply_panel(const Layer& layer, const Integer& method, const Operands& operands, const Sizes& sizes,
                    const std::uint32_t* levels, const Block& block) {
  const Index panel_bytes = sizeof(PanelHead) + sizes.units * kTileVectors * sizeof(Words);
  const char* panel = reinterpret_cast<const char*>(operands.weights) + block.filter / kTileFilters * panel_bytes;
  const auto& head = *reinterpret_cast<const PanelHead*>(panel);
  // Tiles differ by at most one row. Together they prefetch the next panel, but a few read theirs as fast as it comes.
  const Index tiles = (block.count + kTileRows - 1) / kTileRows;
  const bool are_few = tiles < kTileFilters / 16;
  Factors factors{
      .levels = levels,
      .pitch = sizes.pitch,
      .units = sizes.units,
      .weights = reinterpret_cast<const Words*>(&head + 1),
      .ahead = reinterpret_cast<std::uintptr_t>(panel) + (are_few ? 4096 : panel_bytes),
      .ahead_step = static_cast<std::uintptr_t>(are_few ? 4 * kTileFilters : (4 * kTileFilters + tiles - 1) / tiles),
  };
  for (Index done = 0, left = tiles; left > 0; --left) {
    const Index count = static_cast<unsigned>(block.count - done) / static_cast<unsigned>(left);
    const Block tile{block.rows + done, block.pixel + done, count, block.filter, block.filters};
    TileSums sums;
    prefetch_ends(layer, method, operands, tile);
    sum_tile<kVnni>(count, (block.filters + kLanes - 1) / kLanes, factors, sums);
    finish(layer, method, operands, head, sums, tile);
    done += count, factors.levels += count * sizes.pitch, factors.ahead += sizes.units * factors.ahead_step;
  }
  if (has_activation(layer, operands)) {
    activate(layer, operands, {block.pixel, block.count, 1, block.filter, block.filters});
  }
}

template <bool kVnni, typename Level>
void convolve(const Layer& layer, const Integer& method, const Operands& operands, const Part& part, float* scratch) {
  const Sizes sizes(layer, method);
  auto* rows = reinterpret_cast<Row*>(scratch);
  auto* levels = reinterpret_cast<std::uint32_t*>(scratch + sizes.row_floats);
  for (Index pixel = part.begin; pixel < part.end; pixel += method.block_pixels) {
    const Index count = least(method.block_pixels, part.end - pixel);
    Window window(layer, pixel);
    for (Index r = 0; r < count; ++r, window.next()) {
      auto* to = reinterpret_cast<Level*>(levels + r * sizes.pitch);
      rows[r] = method.source == Source::kFloats ? quantize_window(layer, operands, window, to)
                                                 : copy_window(layer, method, operands, window, to, sizes.depth);
    }
    for (Index panel = part.first_column; panel < part.end_column; ++panel) {
      const Index filter = panel * kTileFilters, filters = least(kTileFilters, layer.filters - filter);
      multiply_panel<kVnni>(layer, method, operands, sizes, levels, {rows, pixel, count, filter, filters});
    }
  }
}

}  // namespace

Index integer_scratch(const Layer& layer, const Integer& method) {
  if (method.is_depthwise) return integer_depthwise_scratch(layer);
  const Sizes sizes(layer, method);
  return sizes.row_floats + method.block_pixels * sizes.pitch;
}

void convolve_integers(const Layer& layer, const Integer& method, const Operands& operands, const Part& part,
                       float* scratch) {
  if (method.is_depthwise) return slide_integers(layer, method, operands, part, scratch);
#if defined(__AVX2__)
  if (method.vnni) return convolve<true, std::uint8_t>(layer, method, operands, part, scratch);
#endif
  convolve<false, std::int16_t>(layer, method, operands, part, scratch);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
