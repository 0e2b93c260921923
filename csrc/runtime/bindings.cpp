#include "bindings.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "runtime/kernel.h"
#include "runtime/memory.h"
#include "runtime/openmp.h"
#include "runtime/parallel.h"
#include "runtime/program.h"
#include "runtime/system.h"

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

void raise_as_error(std::exception_ptr failure) {
  const auto raise = [](const char* text) { py::set_error(py::module_::import("opgraph.errors").attr("Error"), text); };
  try {
    std::rethrow_exception(failure);
  } catch (const py::error_already_set&) {
    throw;
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const std::bad_alloc&) {
    raise("the cpu device ran out of memory");
  } catch (const std::exception& error) {
    raise(error.what());
  }
}

}  // namespace

void bind_runtime(py::module_& module) {
  py::register_local_exception_translator(&raise_as_error);
  make_forks_wait_for_stores();
  os::on_fork(&end_openmp_team, nullptr, [] {
    forget_workers();
    forget_openmp_leaders();
  });

  py::class_<Kernel, KernelPtr>(module, "Kernel")
      .def_property_readonly("scratch_bytes", &Kernel::scratch_bytes)
      .def("run", &run_on_arrays);
  py::class_<ArrayType>(module, "ArrayType").def(py::init<py::dtype, std::vector<py::ssize_t>>());
  py::class_<Program>(module, "Program")
      .def(py::init<std::size_t, std::vector<ArrayType>, std::vector<ArrayType>>())
      .def("add_kernel", &Program::add_kernel)
      .def("add_call", &Program::add_call)
      .def("add_jump", &Program::add_jump)
      .def("add_turn", &Program::add_turn)
      .def("finish_from_here", &Program::finish_from_here)
      .def("run", [](const Program& program, const py::array& arena,
                     const py::sequence& inputs) { return program.run(arena, inputs, nullptr); })
      .def("time_steps", [](const Program& program, const py::array& arena, const py::sequence& inputs) {
        StepTimes seconds;
        program.run(arena, inputs, &seconds);
        return seconds;
      });
  module.def("threads_for", &threads_for);
  module.def("set_core_count", &set_core_count);
  module.def("openmp_cpus", &openmp_cpus);
  module.def("aligned_bytes", &aligned_bytes);
}

}  // namespace opgraph
