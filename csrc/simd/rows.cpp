#include "simd/rows.h"

#include <algorithm>

#include "runtime/parallel.h"
#include "simd/instruction_sets.h"

namespace opgraph::simd {

KernelPtr make_norm(const Routines& routines, Norm norm, Index rows, int threads) {
  return make_kernel([=, &routines](void* const* addresses, void*) {
    const auto at = [=](int position) { return static_cast<float*>(addresses[position]); };
    const int result = 1 + norm.has_gamma + norm.has_beta;
    parallel_for(rows, threads_for(4 * rows * norm.columns, threads), [&](Index begin, Index end, int) {
      const Index first = begin * norm.columns;
      routines.normalize(norm, at(0) + first, at(1), at(result - 1), at(result) + first, end - begin);
    });
  });
}

KernelPtr make_attention(const Routines& routines, const AttentionShape& shape, float scale, bool causal, bool has_mask,
                         bool has_keep, int threads) {
  // Multiples of 24 rows fill the register blocks of every instruction set. Short blocks skip more of a causal product.
  const bool is_long = 4 * kMostAttentionRows * shape.keys > cache_bytes() / 8;
  const Index block_rows = std::min(shape.queries, causal || is_long ? kMostAttentionRows / 2 : kMostAttentionRows);
  const Attention attention{shape, scale, causal, block_rows};
  const Index heads = shape.items * shape.heads, blocks = heads * ((shape.queries + block_rows - 1) / block_rows);
  threads = threads_for(heads * (shape.queries + 4) * shape.keys * (shape.depth + shape.width + 32) / 8, threads);
  const Index thread_floats = routines.attention_scratch(attention);
  const auto launch = [=, &routines](void* const* addresses, void* scratch) {
    const auto at = [=](int position) { return static_cast<float*>(addresses[position]); };
    const auto* keep = has_keep ? static_cast<const std::uint8_t*>(addresses[3 + has_mask]) : nullptr;
    const AttentionOperands operands{
        at(0), at(1), at(2), has_mask ? at(3) : nullptr, keep, at(3 + has_mask + has_keep)};
    parallel_for(blocks, threads, [&](Index begin, Index end, int thread) {
      routines.attend(attention, operands, begin, end, static_cast<float*>(scratch) + thread * thread_floats);
    });
  };
  return make_kernel(launch, threads * thread_floats * sizeof(float));
}

}  // namespace opgraph::simd
