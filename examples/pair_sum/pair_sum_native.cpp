// The cpu kernel of pair_sum. It takes and returns NumPy arrays, as every user's cpu kernel does.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

namespace py = pybind11;

template <typename T>
py::array_t<T> pair_sum(const py::array_t<T>& x) {
  const auto in = x.template unchecked<2>();  // follows the strides, as an input need not be dense
  py::array_t<T> y({in.shape(0), in.shape(1) / 2});
  auto out = y.template mutable_unchecked<2>();
  {
    py::gil_scoped_release other_threads_run;
    for (py::ssize_t row = 0; row < out.shape(0); ++row) {
      for (py::ssize_t pair = 0; pair < out.shape(1); ++pair) {
        out(row, pair) = in(row, 2 * pair) + in(row, 2 * pair + 1);
      }
    }
  }
  return y;
}

PYBIND11_MODULE(pair_sum_native, module) {
  // One overload for each dtype of the declaration.
  module.def("pair_sum", &pair_sum<float>, py::arg("x").noconvert());
  module.def("pair_sum", &pair_sum<double>, py::arg("x").noconvert());
}
