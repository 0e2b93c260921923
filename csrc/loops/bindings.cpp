#include "bindings.h"

#include <pybind11/stl.h>

#include "loops/loops.h"

namespace py = pybind11;

namespace opgraph {

void bind_loops(py::module_& module) {
  using namespace loops;
  py::class_<Around>(module, "Around").def(py::init<int64_t, int64_t, int64_t>());
  py::class_<CopyAxis>(module, "CopyAxis").def(py::init<int64_t, int64_t, int64_t>());
  py::class_<CopyPiece>(module, "CopyPiece").def(py::init<int, int64_t, int64_t, std::vector<CopyAxis>>());
  py::class_<Picking>(module, "Picking").def(py::init<int64_t, Around, int64_t, bool>());
  py::class_<Scattering>(module, "Scattering").def(py::init<std::vector<int64_t>, int64_t, int64_t, int64_t, bool>());
  py::class_<Detections>(module, "Detections").def(py::init<int64_t, int64_t, int64_t, bool, int64_t, int64_t>());
  py::class_<Taps>(module, "Taps").def(py::init<int64_t, int64_t, int64_t>());
  py::class_<PoolAxis>(module, "PoolAxis").def(py::init<int64_t, int64_t, int64_t, int64_t, int64_t>());
  py::class_<Pooling>(module, "Pooling").def(py::init<int64_t, std::array<PoolAxis, 3>, int64_t>());

  module.def("copy", &loops::copy);
  module.def("gather", &gather);
  module.def("set_row", &set_row);
  module.def("gather_grad", &gather_grad);
  module.def("scatter", &scatter);
  module.def("find_true", &find_true);
  module.def("reshape_coordinates", &reshape_coordinates);
  module.def("accumulate", &accumulate);
  module.def("progression", &progression);
  module.def("search_sorted", &search_sorted);
  module.def("top_k", &top_k);
  module.def("random_uniform", &random_uniform);
  module.def("suppress", &suppress);
  module.def("select_detections", &select_detections);
  module.def("add_gather_grad", &add_gather_grad);
  module.def("check", &check);
  module.def("check_indexes", &check_indexes);
  module.def("reduce", &loops::reduce);
  module.def("find_extreme", &find_extreme);
  module.def("softmax", &softmax);
  module.def("softmax_grad", &softmax_grad);
  module.def("layer_norm_grad", &layer_norm_grad);
  module.def("normalize_batch", &normalize_batch);
  module.def("normalize_batch_grad", &normalize_batch_grad);
  module.def("normalize_groups", &normalize_groups);
  module.def("adam_step", &adam_step);
  module.def("add_bias", &add_bias);
  module.def("resample", &resample);
  module.def("interpolate", &interpolate);
  module.def("max_pool", &max_pool);
  module.def("max_pool_gather", &max_pool_gather);
  module.def("max_pool_grad", &max_pool_grad);
}

}  // namespace opgraph
