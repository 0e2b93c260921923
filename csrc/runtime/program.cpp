#include "runtime/program.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <stdexcept>

#include "runtime/crew.h"

namespace py = pybind11;

namespace opgraph {
namespace {

using Clock = std::chrono::steady_clock;

// With oneDNN steps closer together than this, the whole program stays on their threads.
constexpr std::size_t kStepsPerChangeOfTeam = 16;

// Lets Python's signal handlers run now and then, so that Ctrl-C stops a long run.
class SignalPoll {
 public:
  void operator()() {
    if (milliseconds() - last_ < kPeriod) return;
    py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    last_ = milliseconds();
  }

 private:
  static constexpr std::int64_t kPeriod = 100;

  static std::int64_t milliseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);  // Several times cheaper than an exact clock.
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
  }

  std::int64_t last_ = milliseconds();
};

py::array dense_input(const py::handle& given, const ArrayType& type) {
  py::array array = py::array::ensure(given, int{py::array::c_style} | py::detail::npy_api::NPY_ARRAY_ALIGNED_);
  if (!array) throw std::bad_alloc();
  const bool same_shape = std::equal(type.shape.begin(), type.shape.end(), array.shape(), array.shape() + array.ndim());
  if (!same_shape || !(array.dtype().is(type.dtype) || array.dtype().equal(type.dtype))) {
    throw std::invalid_argument("an input does not have the shape and dtype that were planned");
  }
  return array;
}

}  // namespace

Program::Program(std::size_t arena_bytes, std::vector<ArrayType> inputs, std::vector<ArrayType> results)
    : arena_bytes_(arena_bytes), inputs_(std::move(inputs)), results_(std::move(results)) {}

void Program::add_kernel(std::string label, KernelPtr kernel, std::vector<Place> operands,
                         std::optional<Place> scratch) {
  most_operands_ = std::max(most_operands_, operands.size());
  openmp_steps_ += kernel->uses_openmp();
  steps_.push_back({std::move(label), std::move(kernel), std::move(operands), scratch, {}});
}

void Program::add_call(py::object call) { steps_.push_back({{}, {}, {}, {}, std::move(call)}); }

py::list Program::gather_buffers(const py::array& arena, const py::sequence& inputs) const {
  if (inputs.size() != inputs_.size() || static_cast<std::size_t>(arena.nbytes()) < arena_bytes_) {
    throw std::invalid_argument("the inputs or the arena are not those that were planned");
  }
  py::list buffers(1 + inputs_.size() + results_.size());
  std::size_t next = 0;
  buffers[next++] = arena;
  for (std::size_t i = 0; i < inputs_.size(); ++i) buffers[next++] = dense_input(inputs[i], inputs_[i]);
  for (const ArrayType& type : results_) buffers[next++] = py::array(type.dtype, type.shape);
  return buffers;
}

py::list Program::run(const py::array& arena, const py::sequence& inputs, std::vector<double>* seconds) const {
  const py::list buffers = gather_buffers(arena, inputs);
  std::vector<std::uintptr_t> starts(1 + buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    starts[1 + i] = reinterpret_cast<std::uintptr_t>(py::reinterpret_borrow<py::array>(buffers[i]).data());
  }
  const auto address = [&](const Place& at) { return reinterpret_cast<void*>(starts[at.first + 1] + at.second); };
  std::vector<void*> addresses(most_operands_);
  const OpenMpScope team(openmp_steps_ * kStepsPerChangeOfTeam > steps_.size());
  SignalPoll poll_signals;
  std::optional<py::gil_scoped_release> unlocked;

  for (const Step& step : steps_) {
    const Clock::time_point start = seconds ? Clock::now() : Clock::time_point{};
    if (step.kernel) {
      if (!unlocked) unlocked.emplace();
      std::transform(step.operands.begin(), step.operands.end(), addresses.begin(), address);
      try {
        step.kernel->run(addresses.data(), step.scratch ? address(*step.scratch) : nullptr);
      } catch (const std::exception& error) {
        throw std::runtime_error(step.label + ": " + error.what());
      }
      poll_signals();
    } else {
      unlocked.reset();
      step.call(buffers);
    }
    if (seconds) seconds->push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  unlocked.reset();
  return py::reinterpret_steal<py::list>(PyList_GetSlice(buffers.ptr(), 1 + inputs_.size(), buffers.size()));
}

}  // namespace opgraph
