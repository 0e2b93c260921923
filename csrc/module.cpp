#include "bindings.h"

PYBIND11_MODULE(_native, module) {
  module.doc() = "The kernels and the step loop of the cpu device.";
  opgraph::bind_runtime(module);
  opgraph::bind_onednn(module);
  opgraph::bind_loops(module);
  opgraph::bind_host(module);
  opgraph::bind_simd(module);
}
