// The form of every native kernel.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace opgraph {

// Work that was prepared for known shapes. Several threads may run one kernel at once, so it holds no run's state.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // `addresses` are those of the step's reads and then its writes. They are aligned to their element type only.
  // `scratch` is 64-byte aligned and holds `scratch_bytes()`. A failure is thrown, outside any parallel region.
  virtual void run(void* const* addresses, void* scratch) const = 0;

  virtual std::size_t scratch_bytes() const { return 0; }
  // The size of the OpenMP team that it needs, if it needs one.
  virtual int openmp_threads() const { return 0; }
};

using KernelPtr = std::shared_ptr<Kernel>;

// Returns the kernel that calls `launch(addresses, scratch)`.
template <typename Launch>
KernelPtr make_kernel(Launch launch, std::size_t scratch_bytes = 0) {
  struct Function final : Kernel {
    Function(Launch launch, std::size_t bytes) : launch(std::move(launch)), bytes(bytes) {}
    void run(void* const* addresses, void* scratch) const override { launch(addresses, scratch); }
    std::size_t scratch_bytes() const override { return bytes; }
    Launch launch;
    std::size_t bytes;
  };
  return std::make_shared<Function>(std::move(launch), scratch_bytes);
}

}  // namespace opgraph
