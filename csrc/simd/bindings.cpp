// Reads the plans that kernels/cpu makes into the structures of plans.h.

#include "bindings.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "simd/algorithms.h"
#include "simd/chain.h"
#include "simd/instruction_sets.h"
#include "simd/matrices.h"
#include "simd/rows.h"
#include "simd/winograd_weights.h"

namespace py = pybind11;

namespace opgraph {
namespace simd {
namespace {

// A plan is read for each new shape, and pybind11's general conversions would take most of that time.
py::handle interned(const char* literal) {
  static std::unordered_map<const char*, PyObject*> names;
  PyObject*& name = names[literal];
  if (!name) name = PyUnicode_InternFromString(literal);
  return name;
}

py::object field(py::handle owner, const char* literal) { return owner.attr(interned(literal)); }

template <typename Number>
Number number(PyObject* given) {
  const auto value = std::is_integral_v<Number> ? Number(PyLong_AsLongLong(given)) : Number(PyFloat_AsDouble(given));
  if (value == Number(-1) && PyErr_Occurred()) throw py::error_already_set();
  return value;
}

Index count(py::handle owner, const char* name) { return number<Index>(field(owner, name).ptr()); }

// Reads a tuple or a list into a structure whose fields all have one type.
template <typename Record, typename Field = Index>
Record record(py::handle sequence) {
  std::array<Field, sizeof(Record) / sizeof(Field)> fields;
  PyObject* given = sequence.ptr();
  if (!(PyTuple_Check(given) || PyList_Check(given)) || PySequence_Fast_GET_SIZE(given) != std::ssize(fields)) {
    throw std::invalid_argument("a record has the wrong fields");
  }
  std::transform(PySequence_Fast_ITEMS(given), PySequence_Fast_ITEMS(given) + fields.size(), fields.begin(),
                 number<Field>);
  Record result;
  std::memcpy(&result, fields.data(), sizeof result);
  return result;
}

template <typename Record>
std::vector<Record> records(py::handle tuples) {
  std::vector<Record> result;
  result.reserve(py::len(tuples));
  for (py::handle tuple : tuples) result.push_back(record<Record>(tuple));
  return result;
}

Layer read_layer(py::handle layer) {
  return {
      .images = count(layer, "images"),
      .vertical = record<Axis>(field(layer, "vertical")),
      .horizontal = record<Axis>(field(layer, "horizontal")),
      .channels = count(layer, "channels"),
      .filters = count(layer, "filters"),
      .x_pitch = count(layer, "x_pitch"),
      .y_pitch = count(layer, "y_pitch"),
      .residual_pitch = count(layer, "residual_pitch"),
      .scale_pitch = count(layer, "scale_pitch"),
      .x_bounds = record<Bounds, float>(field(layer, "x_bounds")),
      .y_bounds = record<Bounds, float>(field(layer, "y_bounds")),
      .activation = static_cast<Activation>(count(layer, "activation")),
  };
}

// `described` is a layer, its method and its slots.
Algorithm read_algorithm(const Routines& routines, const py::tuple& described) {
  Algorithm algorithm;
  algorithm.routines = &routines;
  algorithm.layer = read_layer(described[0]);
  algorithm.slots = record<Slots, int>(described[2]);
  const py::object method = described[1];
  if (py::hasattr(method, interned("reduction"))) {
    algorithm.method = Channelwise{static_cast<Reduction>(count(method, "reduction")), 0};
    return algorithm;
  }
  if (py::hasattr(method, interned("vnni"))) {
    algorithm.method = Integer{
        .source = static_cast<Source>(count(method, "source")),
        .block_pixels = count(method, "block_pixels"),
        .is_depthwise = count(method, "is_depthwise") != 0,
        .vnni = count(method, "vnni") != 0,
        .has_weight_zeros = count(method, "has_weight_zeros") != 0,
        .has_one_scale = count(method, "has_one_scale") != 0,
        .result = static_cast<Result>(count(method, "result")),
        .rounding = record<Rounding, float>(field(method, "rounding")),
    };
    return algorithm;
  }
  algorithm.panels = records<Panel>(field(method, "panels"));
  if (py::hasattr(method, interned("variant"))) {
    algorithm.method = Winograd{algorithm.panels.data(), count(method, "variant"), count(method, "block_tiles"),
                                count(method, "depth")};
    return algorithm;
  }
  algorithm.runs = records<Run>(field(method, "runs"));
  algorithm.method = Direct{
      .panels = algorithm.panels.data(),
      .runs = algorithm.runs.data(),
      .run_count = std::ssize(algorithm.runs),
      .runs_at_once = count(method, "runs_at_once"),
      .block_pixels = count(method, "block_pixels"),
      .copied_units = count(method, "copied_units"),
      .bfloat16 = count(method, "bfloat16") != 0,
      .fold = count(method, "fold"),
  };
  return algorithm;
}

KernelPtr layer(const Routines& routines, const py::tuple& algorithm, py::handle parts) {
  return make_layer(read_algorithm(routines, algorithm), records<Part>(parts));
}

KernelPtr bands(const Routines& routines, py::object expand, const py::tuple& depthwise, py::object project,
                Index band_rows, py::handle parts) {
  const auto optional = [&](const py::object& algorithm) {
    return algorithm.is_none() ? std::nullopt : std::optional(read_algorithm(routines, algorithm));
  };
  return make_bands(optional(expand), read_algorithm(routines, depthwise), optional(project), band_rows,
                    records<Part>(parts));
}

// The last `result_count` of the streams are written.
KernelPtr chain(const Routines& routines, std::vector<Index> shape, py::handle streams, py::handle program,
                int result_count, int threads) {
  std::vector<Stream> operands;
  for (py::handle stream : streams) {
    operands.push_back({count(stream, "item_bytes"), count(stream, "is_float32") != 0,
                        field(stream, "strides").cast<std::vector<Index>>()});
  }
  if (result_count < 1 || result_count > std::ssize(operands)) throw std::invalid_argument("a result has no stream");
  const std::vector<Stream> results(operands.end() - result_count, operands.end());
  operands.resize(operands.size() - result_count);
  std::vector<Instruction> instructions;
  for (py::handle instruction : program) {
    const auto name = field(instruction, "operation").cast<std::string>();
    instructions.push_back(
        {find_operation(routines, name), record<std::array<int, 3>, int>(field(instruction, "operands"))});
    if (!instructions.back().operation) throw std::invalid_argument("there is no operation " + name);
  }
  return make_chain(routines, std::move(shape), std::move(operands), results, std::move(instructions), threads);
}

KernelPtr norm(const Routines& routines, Index rows, Index columns, double epsilon, bool is_centred, bool has_gamma,
               bool has_beta, int threads) {
  return make_norm(routines, {columns, epsilon, is_centred, has_gamma, has_beta}, rows, threads);
}

KernelPtr attention(const Routines& routines, py::handle shape, float scale, bool causal, bool has_mask, bool has_keep,
                    int threads) {
  return make_attention(routines, record<AttentionShape>(shape), scale, causal, has_mask, has_keep, threads);
}

KernelPtr packing(const Routines& routines, py::handle shape, int threads) {
  return make_packing(routines, record<MatrixShape>(shape), threads);
}

KernelPtr matrices(const Routines& routines, py::handle shape, py::handle batch, bool is_packed, bool has_bias,
                   bool has_residual, int threads) {
  return make_matrices(routines, record<MatrixShape>(shape), records<BatchAxis>(batch), is_packed, has_bias,
                       has_residual, threads);
}

// Returns, for each variant and each of its axes, the outputs of a tile and the finite points.
py::list winograd_variants() {
  const auto describe = [](const Tile& tile) {
    py::list points;
    if (tile.points > 1) points.append(0.0);
    for (int pairs = tile.points / 2 - 1, i = 0; i < pairs; ++i) {
      points.append(kWinogradPoints[pairs][i]);
      points.append(-kWinogradPoints[pairs][i]);
    }
    return py::make_tuple(tile.outputs, py::tuple(points));
  };
  py::list variants;
  for (const auto& [down, across] : kWinogradVariants)
    variants.append(py::make_tuple(describe(down), describe(across)));
  return variants;
}

template <typename T>
using Matrix = py::array_t<T, py::array::c_style>;

void winograd_weights(const Matrix<double>& transform, const Matrix<float>& filters, Matrix<float> result) {
  const Index points = transform.shape(0), taps = transform.shape(1), count = filters.size() / taps;
  if (result.size() != points * count) throw std::invalid_argument("the result has the wrong size");
  py::gil_scoped_release unlocked;
  transform_filters(transform.data(), filters.data(), result.mutable_data(), points, taps, count);
}

void bind(py::module_ module) {
  py::class_<Routines>(module, "InstructionSet")
      .def_readonly("name", &Routines::name)
      .def_readonly("lanes", &Routines::lanes)
      .def_readonly("panel_vectors", &Routines::panel_vectors)
      .def_property_readonly("bfloat16", &multiplies_bfloat16)
      .def_readonly("tile_filters", &Routines::tile_filters)
      .def_property_readonly("vnni", &multiplies_bytes)
      .def("has_operation", [](const Routines& self, const std::string& name) { return !!find_operation(self, name); })
      .def("chain", &chain)
      .def("norm", &norm)
      .def("attention", &attention)
      .def("packing", &packing)
      .def("matrices", &matrices)
      .def("layer", &layer)
      .def("bands", &bands);
  module.def("cache_bytes", &cache_bytes);
  module.def("first_cache_bytes", &first_cache_bytes);
  module.def("instruction_sets", &usable_routines, py::return_value_policy::reference);
  module.def("winograd_weights", &winograd_weights, py::arg("transform"), py::arg("filters"),
             py::arg("result").noconvert());
  module.def("winograd_variants", &winograd_variants);
}

}  // namespace
}  // namespace simd

void bind_simd(py::module_& module) { simd::bind(module.def_submodule("simd")); }

}  // namespace opgraph
