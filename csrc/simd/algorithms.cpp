#include "simd/algorithms.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <new>

#include "runtime/parallel.h"

namespace opgraph::simd {
namespace {

const auto& routine_of(const Routines& routines, const Direct&) { return routines.direct; }
const auto& routine_of(const Routines& routines, const Winograd&) { return routines.winograd; }
const auto& routine_of(const Routines& routines, const Channelwise&) { return routines.channelwise; }
const auto& routine_of(const Routines& routines, const Integer&) { return routines.integer; }

Index whole_lines(Index floats) { return (floats + 15) / 16 * 16; }

// The largest piece of a part that a thread takes at once.
struct Grain {
  Index positions = std::numeric_limits<Index>::max() / 2, columns = positions;
};

// Pieces that cost no more apart than together.
Grain grain_of(const Algorithm& algorithm, const Part& part) {
  if (const auto* direct = std::get_if<Direct>(&algorithm.method)) {
    const bool has_few_blocks = part.end - part.begin < 8 * direct->block_pixels;
    return {direct->block_pixels, has_few_blocks && !direct->copied_units ? 1 : std::ssize(algorithm.panels)};
  }
  if (const auto* winograd = std::get_if<Winograd>(&algorithm.method)) {
    return {winograd->block_tiles, std::ssize(algorithm.panels)};
  }
  if (const auto* integer = std::get_if<Integer>(&algorithm.method))
    return {.positions = integer->block_pixels, .columns = algorithm.layer.filters};
  return {};
}

// Each thread starts on its own part, whose inputs it most likely wrote, and then helps with what is left of the
// others. Cores seldom run equally fast. No result depends on which thread computes it.
class PartedKernel : public Kernel {
 public:
  PartedKernel(const std::vector<Part>& parts, Grain grain, Index thread_floats) : thread_floats_(thread_floats) {
    for (const auto& [begin, end, first_column, end_column] : parts) {
      std::vector<Part>& pieces = pieces_.emplace_back();
      for (Index position = begin; position < end; position += grain.positions) {
        for (Index column = first_column; column < end_column; column += grain.columns) {
          pieces.push_back({position, std::min(position + grain.positions, end), column,
                            std::min(column + grain.columns, end_column)});
        }
      }
    }
  }

  std::size_t scratch_bytes() const final { return pieces_.size() * (sizeof(Cursor) + thread_floats_ * sizeof(float)); }

  void run(void* const* addresses, void* scratch) const final {
    const int threads = pieces_.size();
    auto* cursors = static_cast<Cursor*>(scratch);
    // A thread's first piece is left to it, so it need not wait to learn which that is.
    for (int owner = 0; owner < threads; ++owner) new (cursors + owner) Cursor{1};
    parallel_for(threads, threads, [&](Index begin, Index end, int) {
      float* own = reinterpret_cast<float*>(cursors + threads) + begin * thread_floats_;
      for (Index owner = begin; owner < end; ++owner) {
        if (!pieces_[owner].empty()) run_part(addresses, pieces_[owner].front(), own);
      }
      for (int turn = 0; turn < threads; ++turn) {
        const int owner = (begin + turn) % threads;
        const std::vector<Part>& pieces = pieces_[owner];
        if (pieces.size() <= 1) continue;
        for (std::size_t next; (next = cursors[owner].next.fetch_add(1, std::memory_order_relaxed)) < pieces.size();) {
          run_part(addresses, pieces[next], own);
        }
      }
    });
  }

 private:
  struct alignas(64) Cursor {
    std::atomic<std::size_t> next;
  };

  virtual void run_part(void* const* addresses, const Part& part, float* scratch) const = 0;

  std::vector<std::vector<Part>> pieces_;  // for each thread
  Index thread_floats_;
};

class OneLayer final : public PartedKernel {
 public:
  OneLayer(Algorithm algorithm, const std::vector<Part>& parts)
      : PartedKernel(parts, grain_of(algorithm, parts.back()), algorithm.scratch_floats()),
        algorithm_(std::move(algorithm)) {}

 private:
  void run_part(void* const* addresses, const Part& part, float* scratch) const override {
    algorithm_.run(algorithm_.operands(addresses), part, scratch);
  }

  Algorithm algorithm_;
};

// A thread's scratch holds a ring of expanded rows, a band of depthwise rows, and what the algorithms need.
struct BandSpace {
  Index ring_rows, ring_floats, band_floats, algorithm_floats;
};

class Bands final : public PartedKernel {
 public:
  Bands(std::optional<Algorithm> expand, Algorithm depthwise, std::optional<Algorithm> project, Index band_rows,
        const std::vector<Part>& parts, BandSpace space)
      : PartedKernel(parts, Grain{}, space.ring_floats + space.band_floats + space.algorithm_floats),
        expand_(std::move(expand)),
        depthwise_(std::move(depthwise)),
        project_(std::move(project)),
        band_rows_(band_rows),
        space_(space) {}

 private:
  // Rows count through all the images. An algorithm finds a pixel by its number, so a buffer's address is moved back by
  // the pixels that come before those it holds.
  void run_part(void* const* addresses, const Part& part, float* scratch) const override {
    const Layer& layer = depthwise_.layer;
    const Axis& axis = layer.vertical;
    float *ring = scratch, *band = ring + space_.ring_floats, *rest = band + space_.band_floats;
    Operands operands = depthwise_.operands(addresses);
    if (expand_) operands.x = ring;
    Index expanded = 0;
    for (Index row = part.begin, end; row < part.end; row = end) {
      const Index image = row / axis.outputs, y = row % axis.outputs, width = layer.horizontal.outputs;
      end = std::min({row + band_rows_, part.end, (image + 1) * axis.outputs});
      if (expand_) {
        const Index top = y * axis.stride - axis.before;
        const Index bottom = top + (end - row - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
        const Index first = image * axis.size + std::clamp<Index>(top, 0, axis.size);
        const Index last = image * axis.size + std::clamp<Index>(bottom, 0, axis.size);
        expand_rows(addresses, std::max(first, expanded), last, ring, rest);
        expanded = last;
      }
      if (project_) operands.y = band - row * width * layer.y_pitch;
      depthwise_.run(operands, {row, end, 0, layer.channels}, rest);
      if (project_) {
        Operands projected = project_->operands(addresses);
        projected.x = operands.y;
        project_->run(projected, {row * width, end * width, 0, std::ssize(project_->panels)}, rest);
      }
    }
  }

  void expand_rows(void* const* addresses, Index first, Index last, float* ring, float* scratch) const {
    const Index width = depthwise_.layer.horizontal.size;
    Operands operands = expand_->operands(addresses);
    for (Index end; first < last; first = end) {
      const Index lap_start = first - first % space_.ring_rows;
      end = std::min(last, lap_start + space_.ring_rows);
      operands.y = ring - lap_start * width * depthwise_.layer.x_pitch;
      expand_->run(operands, {first * width, end * width, 0, std::ssize(expand_->panels)}, scratch);
    }
  }

  std::optional<Algorithm> expand_;
  Algorithm depthwise_;
  std::optional<Algorithm> project_;
  Index band_rows_;
  BandSpace space_;
};

}  // namespace

Operands Algorithm::operands(void* const* addresses) const {
  const auto at = [=](int slot) { return slot < 0 ? nullptr : static_cast<float*>(addresses[slot]); };
  return {at(slots.x),     at(slots.weights), at(slots.direct_weights), at(slots.bias),     at(slots.centre),
          at(slots.scale), at(slots.shift),   at(slots.slope),          at(slots.residual), at(slots.late_residual),
          at(slots.y)};
}

Index Algorithm::scratch_floats() const {
  const auto floats = [&](const auto& way) { return routine_of(*routines, way).scratch_floats(layer, way); };
  return whole_lines(std::visit(floats, method));
}

void Algorithm::run(const Operands& operands, const Part& part, float* scratch) const {
  std::visit([&](const auto& way) { routine_of(*routines, way).run(layer, way, operands, part, scratch); }, method);
}

KernelPtr make_layer(Algorithm algorithm, const std::vector<Part>& parts) {
  return std::make_shared<OneLayer>(std::move(algorithm), parts);
}

KernelPtr make_bands(std::optional<Algorithm> expand, Algorithm depthwise, std::optional<Algorithm> project,
                     Index band_rows, const std::vector<Part>& parts) {
  Layer& layer = depthwise.layer;
  const Axis& axis = layer.vertical;
  const Index pitch = whole_lines(layer.channels);
  BandSpace space{0, 0, 0, depthwise.scratch_floats()};
  if (expand) {
    space.ring_rows = (band_rows - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    space.ring_floats = space.ring_rows * layer.horizontal.size * pitch;
    space.algorithm_floats = std::max(space.algorithm_floats, expand->scratch_floats());
    std::get<Channelwise>(depthwise.method).ring_rows = space.ring_rows;
    expand->layer.y_pitch = layer.x_pitch = pitch;
  }
  if (project) {
    space.band_floats = band_rows * layer.horizontal.outputs * pitch;
    space.algorithm_floats = std::max(space.algorithm_floats, project->scratch_floats());
    project->layer.x_pitch = layer.y_pitch = pitch;
  }
  return std::make_shared<Bands>(std::move(expand), std::move(depthwise), std::move(project), band_rows, parts, space);
}

}  // namespace opgraph::simd
