#include "runtime/program.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <stdexcept>

#include "runtime/openmp.h"
#include "runtime/system.h"

namespace py = pybind11;

namespace opgraph {
namespace {

using Clock = std::chrono::steady_clock;

// With oneDNN steps closer together than this, the whole program stays on their threads.
constexpr std::size_t kStepsPerChangeOfTeam = 16;

// How often Python's signal handlers get to run, so that Ctrl-C stops a long run.
constexpr std::chrono::milliseconds kSignalPeriod{100};

// Shared by the runs that are writing their inputs. Those steps wait for nothing, not even for Python's lock.
std::shared_mutex storing;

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

void make_forks_wait_for_stores() {
  os::on_fork([] { storing.lock(); }, [] { storing.unlock(); }, [] { std::construct_at(&storing); });
}

Program::Program(std::size_t arena_bytes, std::vector<ArrayType> inputs, std::vector<ArrayType> results)
    : arena_bytes_(arena_bytes), inputs_(std::move(inputs)), results_(std::move(results)) {}

void Program::add_kernel(std::string label, KernelPtr kernel, std::vector<Place> operands,
                         std::optional<Place> scratch) {
  most_operands_ = std::max(most_operands_, operands.size());
  if (kernel->openmp_threads()) ++openmp_steps_;
  openmp_threads_ = std::max(openmp_threads_, kernel->openmp_threads());
  steps_.push_back({std::move(label), std::move(kernel), std::move(operands), scratch, {}});
}

void Program::add_call(py::object call) { steps_.push_back({{}, {}, {}, {}, std::move(call)}); }

void Program::add_jump(std::size_t target, std::optional<Place> unless) {
  steps_.push_back({{}, {}, unless ? std::vector{*unless} : std::vector<Place>{}, {}, {}, target});
}

void Program::add_turn(std::size_t target, Place turns_left, std::string complaint) {
  steps_.push_back({std::move(complaint), {}, {turns_left}, {}, {}, target, true});
}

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

py::list Program::run(const py::array& arena, const py::sequence& inputs, StepTimes* seconds) const {
  const py::list buffers = gather_buffers(arena, inputs);
  std::vector<std::uintptr_t> starts(1 + buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    starts[1 + i] = reinterpret_cast<std::uintptr_t>(py::reinterpret_borrow<py::array>(buffers[i]).data());
  }
  const auto address = [&](const Place& at) { return reinterpret_cast<void*>(starts[at.first + 1] + at.second); };
  std::vector<void*> addresses(most_operands_);
  auto step = steps_.begin();
  // `work` returns the step that comes next.
  const auto run_step = [&](const auto& work) {
    const Clock::time_point start = seconds ? Clock::now() : Clock::time_point{};
    const auto next = work();
    if (seconds)
      seconds->emplace_back(step - steps_.begin(), std::chrono::duration<double>(Clock::now() - start).count());
    step = next;
  };
  const auto run_kernel = [&] {
    std::transform(step->operands.begin(), step->operands.end(), addresses.begin(), address);
    try {
      step->kernel->run(addresses.data(), step->scratch ? address(*step->scratch) : nullptr);
    } catch (const std::exception& error) {
      throw std::runtime_error(step->label + ": " + error.what());
    }
    return step + 1;
  };
  const auto jump = [&] {
    const auto target = steps_.begin() + step->target;
    if (step->operands.empty()) return target;
    void* operand = address(step->operands[0]);
    if (!step->is_turn) return *static_cast<const std::uint8_t*>(operand) ? step + 1 : target;
    if (--*static_cast<std::int64_t*>(operand) < 0) throw std::runtime_error(step->label);
    return target;
  };
  const auto run_kernels = [&] {
    const auto deadline = os::coarse_time() + kSignalPeriod;
    std::shared_lock unstoppable(storing, std::defer_lock);
    while (step != steps_.end() && !step->call && (unstoppable || os::coarse_time() < deadline)) {
      if (static_cast<std::size_t>(step - steps_.begin()) == unstoppable_from_) unstoppable.lock();
      step->kernel ? run_step(run_kernel) : run_step(jump);
    }
  };

  while (step != steps_.end()) {
    if (step->call) {
      run_step([&] { return step->call(buffers), step + 1; });
    } else if (const py::gil_scoped_release unlocked; openmp_steps_ * kStepsPerChangeOfTeam > steps_.size()) {
      run_on_openmp(openmp_threads_, std::cref(run_kernels));
    } else {
      run_kernels();
    }
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
  return py::reinterpret_steal<py::list>(PyList_GetSlice(buffers.ptr(), 1 + inputs_.size(), buffers.size()));
}

}  // namespace opgraph
