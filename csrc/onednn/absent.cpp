// Stands in for this folder where there is no oneDNN. A kernel that asks for it declines, and NumPy runs its op.
#include "bindings.h"

namespace py = pybind11;

namespace opgraph {
namespace {

template <int>
struct Absent {};

template <typename Result>
Result decline(const py::args&) {
  py::set_error(py::module_::import("opgraph.kernels.tasks").attr("Unsupported"), "this build has no oneDNN");
  throw py::error_already_set();
}

}  // namespace

void bind_onednn(py::module_& module) {
  py::class_<Absent<0>>(module, "Layout").def(py::init(&decline<Absent<0>>));
  py::class_<Absent<1>>(module, "Window").def(py::init(&decline<Absent<1>>));
  py::class_<Absent<2>>(module, "Primitive");
  for (const char* name : {"reorder", "convolution", "convolution_data_grad", "convolution_filter_grad", "avg_pool",
                           "avg_pool_grad", "matmul"}) {
    module.def(name, &decline<void>);
  }
  module.def("onednn_version", [] { return "absent"; });
  module.def("has_bfloat16", [] { return false; });
}

}  // namespace opgraph
