#include "bindings.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "runtime/kernel.h"
#include "runtime/memory.h"

namespace py = pybind11;

namespace opgraph {
namespace {

py::array aligned_bytes(std::size_t bytes) {
  auto* block = new Block(bytes);
  py::capsule owner(block, [](void* owned) { delete static_cast<Block*>(owned); });
  return py::array_t<std::uint8_t>(bytes, reinterpret_cast<std::uint8_t*>(block->data()), owner);
}

void run_on_arrays(const Kernel& kernel, const std::vector<py::array>& arrays) {
  std::vector<void*> addresses;
  for (const py::array& array : arrays) addresses.push_back(const_cast<void*>(array.data()));
  const Block scratch(kernel.scratch_bytes());
  py::gil_scoped_release unlocked;
  kernel.run(addresses.data(), scratch.data());
}

}  // namespace

void bind_runtime(py::module_& module) {
  py::class_<Kernel, KernelPtr>(module, "Kernel")
      .def_property_readonly("scratch_bytes", &Kernel::scratch_bytes)
      .def("run", &run_on_arrays);
  module.def("aligned_bytes", &aligned_bytes);
}

}  // namespace opgraph
