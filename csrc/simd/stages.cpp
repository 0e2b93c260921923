#include "simd/stages.h"

#include <algorithm>

#include "runtime/parallel.h"

namespace opgraph::simd {
namespace {

const auto& routine_of(const Routines& routines, const Direct&) { return routines.direct; }
const auto& routine_of(const Routines& routines, const Winograd&) { return routines.winograd; }
const auto& routine_of(const Routines& routines, const Channelwise&) { return routines.channelwise; }

Index whole_lines(Index floats) { return (floats + 15) / 16 * 16; }

// Gives each part to a thread, with its own scratch.
class PartedKernel : public Kernel {
 public:
  PartedKernel(std::vector<Part> parts, Index part_floats) : parts_(std::move(parts)), part_floats_(part_floats) {}

  std::size_t scratch_bytes() const final { return parts_.size() * part_floats_ * sizeof(float); }

  void run(void* const* addresses, void* scratch) const final {
    parallel_for(parts_.size(), parts_.size(), [&](Index begin, Index end, int) {
      for (Index i = begin; i < end; ++i) {
        const Part& part = parts_[i];
        if (part.begin == part.end || part.first_column == part.end_column) continue;
        run_part(addresses, part, static_cast<float*>(scratch) + i * part_floats_);
      }
    });
  }

 private:
  virtual void run_part(void* const* addresses, const Part& part, float* scratch) const = 0;

  std::vector<Part> parts_;
  Index part_floats_;
};

class OneLayer final : public PartedKernel {
 public:
  OneLayer(Stage stage, std::vector<Part> parts)
      : PartedKernel(std::move(parts), stage.scratch_floats()), stage_(std::move(stage)) {}

 private:
  void run_part(void* const* addresses, const Part& part, float* scratch) const override {
    stage_.run(stage_.operands(addresses), part, scratch);
  }

  Stage stage_;
};

// A thread's scratch holds a ring of expanded rows, a band of depthwise rows, and what the stages need.
struct BandSpace {
  Index ring_rows, ring_floats, band_floats, stage_floats;
};

class Bands final : public PartedKernel {
 public:
  Bands(std::optional<Stage> expand, Stage depthwise, std::optional<Stage> project, Index band_rows,
        std::vector<Part> parts, BandSpace space)
      : PartedKernel(std::move(parts), space.ring_floats + space.band_floats + space.stage_floats),
        expand_(std::move(expand)),
        depthwise_(std::move(depthwise)),
        project_(std::move(project)),
        band_rows_(band_rows),
        space_(space) {}

 private:
  // Rows count through all the images. A stage finds a pixel by its number, so a buffer's address is moved back by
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

  std::optional<Stage> expand_;
  Stage depthwise_;
  std::optional<Stage> project_;
  Index band_rows_;
  BandSpace space_;
};

}  // namespace

Operands Stage::operands(void* const* addresses) const {
  const auto at = [=](int slot) { return slot < 0 ? nullptr : static_cast<float*>(addresses[slot]); };
  return {at(slots.x),     at(slots.weights), at(slots.bias),     at(slots.centre),        at(slots.scale),
          at(slots.shift), at(slots.slope),   at(slots.residual), at(slots.late_residual), at(slots.y)};
}

Index Stage::scratch_floats() const {
  const auto floats = [&](const auto& way) { return routine_of(*routines, way).scratch_floats(layer, way); };
  return whole_lines(std::visit(floats, method));
}

void Stage::run(const Operands& operands, const Part& part, float* scratch) const {
  std::visit([&](const auto& way) { routine_of(*routines, way).run(layer, way, operands, part, scratch); }, method);
}

KernelPtr make_layer(Stage stage, std::vector<Part> parts) {
  return std::make_shared<OneLayer>(std::move(stage), std::move(parts));
}

KernelPtr make_bands(std::optional<Stage> expand, Stage depthwise, std::optional<Stage> project, Index band_rows,
                     std::vector<Part> parts) {
  Layer& layer = depthwise.layer;
  const Axis& axis = layer.vertical;
  const Index pitch = whole_lines(layer.channels);
  BandSpace space{0, 0, 0, depthwise.scratch_floats()};
  if (expand) {
    space.ring_rows = (band_rows - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    space.ring_floats = space.ring_rows * layer.horizontal.size * pitch;
    space.stage_floats = std::max(space.stage_floats, expand->scratch_floats());
    std::get<Channelwise>(depthwise.method).ring_rows = space.ring_rows;
    expand->layer.y_pitch = layer.x_pitch = pitch;
  }
  if (project) {
    space.band_floats = band_rows * layer.horizontal.outputs * pitch;
    space.stage_floats = std::max(space.stage_floats, project->scratch_floats());
    project->layer.x_pitch = layer.y_pitch = pitch;
  }
  return std::make_shared<Bands>(std::move(expand), std::move(depthwise), std::move(project), band_rows,
                                 std::move(parts), space);
}

}  // namespace opgraph::simd
