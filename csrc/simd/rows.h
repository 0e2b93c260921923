// Makes kernels of the routines that treat each row of a tensor alone.
#pragma once

#include "runtime/kernel.h"
#include "simd/plans.h"

namespace opgraph::simd {

// It reads x, and then gamma and beta if it has them. The result may have x's address.
KernelPtr make_norm(const Routines& routines, Norm norm, Index rows, int threads);

// It reads the queries, keys and values, and then `mask` and `keep` if it has them.
KernelPtr make_attention(const Routines& routines, const AttentionShape& shape, float scale, bool causal, bool has_mask,
                         bool has_keep, int threads);

}  // namespace opgraph::simd
