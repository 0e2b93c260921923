// Makes kernels of the routines for convolution and pooling.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "runtime/kernel.h"
#include "simd/plans.h"

namespace opgraph::simd {

// Where each of the Operands is among a step's addresses, or -1.
struct Slots {
  int x, weights, direct_weights, bias, centre, scale, shift, slope, residual, late_residual, y;
};

// A layer and the way to compute it. It owns the tables that the method points to, so it can only be moved.
struct Algorithm {
  Algorithm() = default;
  Algorithm(Algorithm&&) = default;

  Operands operands(void* const* addresses) const;
  Index scratch_floats() const;
  void run(const Operands& operands, const Part& part, float* scratch) const;

  const Routines* routines;
  Layer layer;
  Slots slots;
  std::vector<Panel> panels;
  std::vector<Run> runs;
  std::variant<Direct, Winograd, Channelwise, Integer> method;
};

// There is one thread for each part.
KernelPtr make_layer(Algorithm algorithm, const std::vector<Part>& parts);

// A depthwise convolution with the direct one that feeds it, the pointwise one that reads it, or both. Each thread
// takes its rows through all of them, `band_rows` at a time, so that the pictures in between stay in its cache.
KernelPtr make_bands(std::optional<Algorithm> expand, Algorithm depthwise, std::optional<Algorithm> project,
                     Index band_rows, const std::vector<Part>& parts);

}  // namespace opgraph::simd
