// The step loop.
#pragma once

#include <pybind11/numpy.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/kernel.h"

namespace opgraph {

// A buffer's number and a count of bytes into it. Buffer 0 is the arena, and the inputs and the results follow.
// Buffer -1 is the whole address space, for constants.
using Place = std::pair<int, std::size_t>;

using StepTimes = std::vector<std::pair<std::size_t, double>>;

struct ArrayType {
  pybind11::dtype dtype;
  std::vector<pybind11::ssize_t> shape;
};

// The steps of a segment. Its methods are called with the GIL, which native steps run without.
class Program {
 public:
  Program(std::size_t arena_bytes, std::vector<ArrayType> inputs, std::vector<ArrayType> results);

  void add_kernel(std::string label, KernelPtr kernel, std::vector<Place> operands, std::optional<Place> scratch);
  // `call` gets the list of the run's buffers.
  void add_call(pybind11::object call);
  // Goes on at the step with the number `target`, unless the bool in a place is true.
  void add_jump(std::size_t target, std::optional<Place> unless);
  // Goes back to the start of a loop, and counts down the int64 in a place. Below zero, it fails with the complaint.
  void add_turn(std::size_t target, Place turns_left, std::string complaint);
  // A run that reaches the steps which are added from now on does them all, whatever signal comes.
  void finish_from_here() { unstoppable_from_ = steps_.size(); }

  // Returns new arrays for the results. Appends to `seconds`, if that is given, each step that runs with its time.
  pybind11::list run(const pybind11::array& arena, const pybind11::sequence& inputs, StepTimes* seconds) const;

 private:
  struct Step {
    std::string label;
    KernelPtr kernel;
    std::vector<Place> operands;
    std::optional<Place> scratch;
    pybind11::object call;
    std::size_t target = 0;  // for a step with neither a kernel nor a call
    bool is_turn = false;
  };

  pybind11::list gather_buffers(const pybind11::array& arena, const pybind11::sequence& inputs) const;

  std::size_t arena_bytes_;
  std::vector<ArrayType> inputs_, results_;
  std::vector<Step> steps_;
  std::size_t most_operands_ = 0, openmp_steps_ = 0, unstoppable_from_ = SIZE_MAX;
  int openmp_threads_ = 0;
};

// So that a child never inherits half of the steps after another thread's `finish_from_here`.
void make_forks_wait_for_stores();

}  // namespace opgraph
