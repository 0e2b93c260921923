// A oneDNN primitive as a kernel.
#pragma once

#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <vector>

#include "runtime/kernel.h"

namespace opgraph::onednn {

using Layout = dnnl::memory::desc;
using Sizes = dnnl::memory::dims;

const dnnl::engine& engine();

// Sets the calling thread's OpenMP team size, which oneDNN reads, and then gives back the settings that others chose.
// The team must be exactly that size: a primitive that gets fewer threads than it planned for leaves work undone.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ~ThreadScope();
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  int threads_, dynamic_, active_levels_;
};

class Primitive final : public Kernel {
 public:
  // `arguments` gives oneDNN's name for each address of a run. `description` was made under `threads` threads.
  Primitive(const dnnl::primitive_desc_base& description, std::vector<int> arguments, int threads);

  void run(void* const* addresses, void* scratch) const override;
  std::size_t scratch_bytes() const override { return scratch_layout_.get_size(); }
  int openmp_threads() const override { return threads_ > 1 ? threads_ : 0; }

  const std::string& implementation() const { return implementation_; }
  // The layout that it needs at each address, which is oneDNN's choice wherever that was left open.
  const std::vector<Layout>& layouts() const { return layouts_; }

 private:
  void execute(void* const* addresses, void* scratch) const;

  dnnl::primitive primitive_;
  std::vector<int> arguments_;
  std::vector<Layout> layouts_;
  Layout scratch_layout_;
  std::string implementation_;
  int threads_;
};

using PrimitivePtr = std::shared_ptr<Primitive>;

}  // namespace opgraph::onednn
