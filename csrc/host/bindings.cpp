#include "bindings.h"

#include <pybind11/numpy.h>

#include <algorithm>

#include "host/host.h"

namespace py = pybind11;

namespace opgraph {
namespace host {
namespace {

using Strings = py::array_t<PyObject*, py::array::c_style>;

// The views last as long as the array does.
Texts texts_of(const Strings& strings) {
  Texts texts(strings.size());
  std::transform(strings.data(), strings.data() + texts.size(), texts.begin(), [](PyObject* string) {
    if (!string || !PyBytes_Check(string)) throw std::invalid_argument("an element is no string");
    return std::string_view(PyBytes_AS_STRING(string), PyBytes_GET_SIZE(string));
  });
  return texts;
}

template <typename Number>
py::array array_of(const std::vector<Number>& numbers) {
  py::array_t<Number> array(numbers.size());
  std::copy(numbers.begin(), numbers.end(), array.mutable_data());
  return array;
}

py::array array_of(const Texts& texts) {
  Strings array(texts.size());
  PyObject** string = array.mutable_data();
  for (std::string_view text : texts) {
    Py_XSETREF(*string, PyBytes_FromStringAndSize(text.data(), text.size()));
    if (!*string++) throw py::error_already_set();
  }
  return array;
}

py::tuple split_strings(const Strings& x, std::string_view separator, bool at_any_byte, bool keep_empty) {
  Integers counts;
  const py::array parts = array_of(split(texts_of(x), separator, at_any_byte, keep_empty, counts));
  return py::make_tuple(parts, array_of(counts));
}

py::array find(const StringIndex& index, const Strings& x) {
  const Texts texts = texts_of(x);
  Integers places(texts.size());
  std::transform(texts.begin(), texts.end(), places.begin(), [&](std::string_view text) { return index.find(text); });
  return array_of(places);
}

// `kinds` has NumPy's letter for each key's dtype.
py::object read_examples(const Strings& records, const Strings& keys, std::string_view kinds) {
  if (std::ssize(kinds) != keys.size()) throw std::invalid_argument("the keys and their kinds do not pair up");
  std::vector<FeatureValues> values(kinds.size());
  for (std::size_t key = 0; key < kinds.size(); ++key) {
    if (kinds[key] == 'f') values[key] = std::vector<float>();
    if (kinds[key] == 'i') values[key] = Integers();
  }
  Integers counts;
  if (!read_features(texts_of(records), texts_of(keys), values, counts)) return py::none();
  py::list arrays;
  arrays.append(array_of(counts));
  for (const FeatureValues& each : values) std::visit([&](const auto& found) { arrays.append(array_of(found)); }, each);
  return arrays;
}

}  // namespace
}  // namespace host

void bind_host(py::module_& module) {
  using namespace host;
  py::class_<StringIndex>(module, "StringIndex")
      .def(py::init([](const Strings& keys) { return StringIndex(texts_of(keys)); }))
      .def("find", &find);
  module.def("split_strings", &split_strings);
  module.def("read_examples", &read_examples);
}

}  // namespace opgraph
