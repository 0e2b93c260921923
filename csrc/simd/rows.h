// Makes kernels of the routines that treat each row of a tensor alone.
#pragma once

#include "runtime/kernel.h"
#include "simd/plans.h"

namespace opgraph::simd {

// It reads x, and then gamma and beta if it has them. The result may have x's address.
KernelPtr make_norm(const Routines& routines, Norm norm, Index rows, int threads);

}  // namespace opgraph::simd
