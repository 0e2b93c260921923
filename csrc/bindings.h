// Each folder of csrc/ adds its own part to the module.
#pragma once

#include <pybind11/pybind11.h>

namespace opgraph {

void bind_runtime(pybind11::module_& module);
void bind_onednn(pybind11::module_& module);
void bind_loops(pybind11::module_& module);
void bind_host(pybind11::module_& module);
void bind_simd(pybind11::module_& module);

}  // namespace opgraph
