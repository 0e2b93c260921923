#include "runtime/vectorize.h"

#include <oneapi/dnnl/dnnl.h>

namespace opgraph {

VectorUnit vector_unit() {
  static const VectorUnit unit = [] {
    const auto has = [](dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; };
    if (has(dnnl_cpu_isa_avx512_core)) return VectorUnit::kAvx512;
    return has(dnnl_cpu_isa_avx2) ? VectorUnit::kAvx2 : VectorUnit::kBaseline;
  }();
  return unit;
}

}  // namespace opgraph
