#include "bindings.h"

#include <pybind11/operators.h>
#include <pybind11/stl.h>

#include <map>

#include "onednn/operations.h"

namespace py = pybind11;
using namespace py::literals;

namespace opgraph {
namespace {

using onednn::Layout;
using onednn::Sizes;

// Without strides, the choice is left to the primitive.
Layout make_layout(const std::string& dtype, const Sizes& sizes, const std::optional<Sizes>& strides) {
  using Type = dnnl::memory::data_type;
  static const std::map<std::string, Type> types{
      {"float32", Type::f32}, {"float16", Type::f16}, {"bfloat16", Type::bf16}};
  return strides ? Layout(sizes, types.at(dtype), *strides)
                 : Layout(sizes, types.at(dtype), dnnl::memory::format_tag::any);
}

std::vector<Sizes> layout_key(const Layout& layout) {
  return {{static_cast<std::int64_t>(layout.get_data_type())},
          layout.get_padded_dims(),
          layout.get_strides(),
          layout.get_inner_blks(),
          layout.get_inner_idxs()};
}

std::string version() {
  const dnnl::version_t* version = dnnl::version();
  return std::to_string(version->major) + "." + std::to_string(version->minor);
}

bool has_bfloat16() {
  return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core_bf16) == dnnl_cpu_isa_avx512_core_bf16;
}

}  // namespace

void bind_onednn(py::module_& module) {
  if (dnnl::version()->major != DNNL_VERSION_MAJOR || dnnl::version()->cpu_runtime != DNNL_RUNTIME_OMP) {
    throw std::runtime_error("the process has preloaded a oneDNN " + version() + " that is not version 3 on OpenMP");
  }
  // Plans keep their own primitives. The cache only spares a network's repeated layers a second compilation,
  // and at its default size it would hoard the code of plans that are long gone.
  dnnl::set_primitive_cache_capacity(64);

  py::class_<Layout>(module, "Layout")
      .def(py::init(&make_layout), "dtype"_a, "sizes"_a, "strides"_a = py::none())
      .def(py::self == py::self)
      .def_property_readonly("nbytes", [](const Layout& layout) { return layout.get_size(); })
      .def_property_readonly("key", [](const Layout& layout) { return py::repr(py::cast(layout_key(layout))); });
  py::class_<onednn::Window>(module, "Window").def(py::init<Sizes, Sizes, Sizes, Sizes>());
  py::class_<onednn::Primitive, Kernel, onednn::PrimitivePtr>(module, "Primitive")
      .def_property_readonly("implementation", &onednn::Primitive::implementation)
      .def_property_readonly("layouts", &onednn::Primitive::layouts, py::return_value_policy::copy);

  module.def("onednn_version", &version);
  module.def("has_bfloat16", &has_bfloat16);
  module.def("reorder", &onednn::reorder);
  module.def("convolution", &onednn::convolution);
  module.def("convolution_data_grad", &onednn::convolution_data_grad);
  module.def("convolution_filter_grad", &onednn::convolution_filter_grad);
  module.def("avg_pool", &onednn::avg_pool);
  module.def("avg_pool_grad", &onednn::avg_pool_grad);
  module.def("matmul", &onednn::matmul);
}

}  // namespace opgraph
