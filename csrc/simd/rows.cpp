#include "simd/rows.h"

#include "runtime/parallel.h"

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

}  // namespace opgraph::simd
