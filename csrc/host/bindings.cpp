#include "bindings.h"

#include <pybind11/numpy.h>

#include <algorithm>

#include "host/host.h"

namespace py = pybind11;

namespace opgraph {
namespace host {
namespace {

using Strings = py::array_t<PyObject*, py::array::c_style>;
constexpr int kDense = int{py::array::c_style} | py::detail::npy_api::NPY_ARRAY_ALIGNED_;
using Int64s = py::array_t<std::int64_t>;

// A copy, which no other thread can change between its check and its use.
Integers integers_of(const py::array& array) {
  const py::array_t<std::int64_t, kDense> dense(array);
  return {dense.data(), dense.data() + dense.size()};
}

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

// These three return None for operands that the op refuses, and for strings.
py::object ragged_coordinates(const py::array& lengths) {
  const Integers counts = integers_of(lengths);
  const auto total = total_of(counts);
  if (!total) return py::none();
  Int64s coordinates({*total, std::int64_t{2}});
  write_coordinates(counts, coordinates.mutable_data());
  return coordinates;
}

py::object pad_rows(const py::array& given, const py::array& lengths, const py::array& fill, const py::array& wanted) {
  const Integers counts = integers_of(lengths);
  Integers shape = integers_of(wanted);
  if (total_of(counts) != given.size() || shape.size() != 2 || fill.nbytes() != given.itemsize()) return py::none();
  if (given.dtype().kind() == 'O') return py::none();
  if (shape[0] < 0) shape[0] = counts.size();
  if (shape[1] < 0) shape[1] = counts.empty() ? 0 : std::ranges::max(counts);
  if (shape[1] > PY_SSIZE_T_MAX / given.itemsize()) return py::none();
  const py::array values = py::array::ensure(given, kDense);
  if (!values) throw std::bad_alloc();
  py::array y(values.dtype(), shape);
  write_rows(static_cast<const std::byte*>(values.data()), counts,
             Bytes(static_cast<const std::byte*>(fill.data()), fill.nbytes()), shape[1],
             std::span(static_cast<std::byte*>(y.mutable_data()), y.nbytes()));
  return y;
}

py::object fill_empty_rows(const py::array& points, const py::array& count) {
  const Integers coordinates = integers_of(points);
  const py::ssize_t given = points.shape(0), rank = points.shape(1);
  const auto lengths = rank ? row_lengths(coordinates, rank, integers_of(count).at(0)) : std::nullopt;
  if (!lengths) return py::none();
  const py::ssize_t total = given + std::ranges::count(*lengths, 0);
  Int64s filled({total, rank}), sources(total), places(given);
  py::array_t<bool> is_empty(lengths->size());
  write_filled(coordinates, rank, *lengths,
               {filled.mutable_data(), sources.mutable_data(), is_empty.mutable_data(), places.mutable_data()});
  return py::make_tuple(filled, sources, is_empty, places);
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
  module.def("ragged_coordinates", &ragged_coordinates);
  module.def("pad_rows", &pad_rows);
  module.def("fill_empty_rows", &fill_empty_rows);
}

}  // namespace opgraph
