#include "runtime/vectorize.h"

#ifdef __x86_64__
#include <oneapi/dnnl/dnnl.h>
#endif

namespace opgraph {

VectorUnit vector_unit() {
#ifdef __x86_64__
  static const VectorUnit unit = [] {
    const auto has = [](dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; };
    if (has(dnnl_cpu_isa_avx512_core)) return VectorUnit::kAvx512;
    return has(dnnl_cpu_isa_avx2) ? VectorUnit::kAvx2 : VectorUnit::kBaseline;
  }();
  return unit;
#else
  return VectorUnit::kBaseline;
#endif
}

}  // namespace opgraph
