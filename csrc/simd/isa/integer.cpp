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
void multiply_panel(const Layer& layer, const Integer& method, const Operands& operands, LevelRows x,
                    const Block& block) {
  const Index panel_bytes = sizeof(PanelHead) + x.units * kTileVectors * sizeof(Words);
  const char* panel = reinterpret_cast<const char*>(operands.weights) + block.filter / kTileFilters * panel_bytes;
  const auto& head = *reinterpret_cast<const PanelHead*>(panel);
  // Tiles differ by at most one row. Together they prefetch the next panel, but a few read theirs as fast as it comes.
  const Index tiles = (block.count + kTileRows - 1) / kTileRows;
  const bool are_few = tiles < kTileFilters / 16;
  Factors factors{
      .x = x,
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
    done += count, factors.x.levels += count * x.pitch, factors.ahead += x.units * factors.ahead_step;
  }
  if (has_activation(layer, operands)) {
    activate(layer, operands, {block.pixel, block.count, 1, block.filter, block.filters});
  }
}

// Whether x is the rows of levels already.
bool is_read_in_place(const Layer& layer, const Integer& method) {
  const auto is_pointwise = [](const Axis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.before + axis.after == 0;
  };
  return method.vnni && method.source == Source::kUnsigned && !method.has_weight_zeros && layer.channels % 4 == 0 &&
         is_pointwise(layer.vertical) && is_pointwise(layer.horizontal);
}

template <bool kVnni, typename Level>
void convolve(const Layer& layer, const Integer& method, const Operands& operands, const Part& part, float* scratch) {
  const Sizes sizes(layer, method);
  const bool is_in_place = is_read_in_place(layer, method);
  const Index pitch = is_in_place ? layer.x_pitch : 4 * sizes.pitch;
  auto* rows = reinterpret_cast<Row*>(scratch);
  auto* copies = reinterpret_cast<std::uint8_t*>(scratch + sizes.row_floats);
  for (Index pixel = part.begin; pixel < part.end; pixel += method.block_pixels) {
    const Index count = least(method.block_pixels, part.end - pixel);
    const std::uint8_t* levels = copies;
    if (is_in_place) {
      levels = reinterpret_cast<const std::uint8_t*>(operands.x) + pixel * pitch;
      fill(rows, count, Row{zero_point<std::uint8_t>(operands), 0, 1});
    } else {
      Window window(layer, pixel);
      for (Index r = 0; r < count; ++r, window.next()) {
        auto* to = reinterpret_cast<Level*>(copies + r * pitch);
        rows[r] = method.source == Source::kFloats ? quantize_window(layer, operands, window, to)
                                                   : copy_window(layer, method, operands, window, to, sizes.depth);
      }
    }
    for (Index panel = part.first_column; panel < part.end_column; ++panel) {
      const Index filter = panel * kTileFilters, filters = least(kTileFilters, layer.filters - filter);
      multiply_panel<kVnni>(layer, method, operands, {levels, pitch, sizes.units},
                            {rows, pixel, count, filter, filters});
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
