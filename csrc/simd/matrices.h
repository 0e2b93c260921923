// Kernels for products whose factors both come with the run, as in training.
#pragma once

#include <vector>

#include "runtime/kernel.h"
#include "simd/plans.h"

namespace opgraph::simd {

// A leading axis of a product, and how many elements each tensor moves along it.
struct BatchAxis {
  Index size, a, b, y;
};

// b, and its panels, which take `depth` floats for each column of whole vectors.
KernelPtr make_packing(const Routines& routines, const MatrixShape& shape, int threads);

// a, b or its panels, the bias and the residual if there are any, and y, which may be the residual.
KernelPtr make_matrices(const Routines& routines, const MatrixShape& shape, std::vector<BatchAxis> batch,
                        bool is_packed, bool has_bias, bool has_residual, int threads);

}  // namespace opgraph::simd
