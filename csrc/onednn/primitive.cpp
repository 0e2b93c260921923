#include "onednn/primitive.h"

#include <omp.h>

#include <algorithm>
#include <stdexcept>

#include "runtime/openmp.h"

namespace opgraph::onednn {

const dnnl::engine& engine() {
  // Never destroyed: another thread may still be in a run while the process exits.
  static const dnnl::engine* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
}

ThreadScope::ThreadScope(int threads)
    : threads_(omp_get_max_threads()), dynamic_(omp_get_dynamic()), active_levels_(omp_get_max_active_levels()) {
  if (threads > 1 && omp_in_parallel()) throw std::runtime_error("inside an OpenMP region, a session needs threads=1");
  omp_set_num_threads(std::min(threads, omp_get_thread_limit()));
  omp_set_dynamic(false);
  omp_set_max_active_levels(1);
}

ThreadScope::~ThreadScope() {
  omp_set_num_threads(threads_);
  omp_set_dynamic(dynamic_);
  omp_set_max_active_levels(active_levels_);
}

Primitive::Primitive(const dnnl::primitive_desc_base& description, std::vector<int> arguments, int threads)
    : primitive_(description.get()),
      arguments_(std::move(arguments)),
      scratch_layout_(description.scratchpad_desc()),
      implementation_(description.impl_info_str()),
      threads_(threads) {
  for (int argument : arguments_) layouts_.push_back(description.query_md(dnnl::query::exec_arg_md, argument));
}

void Primitive::run(void* const* addresses, void* scratch) const {
  if (threads_ == 1) return execute(addresses, scratch);
  run_on_openmp(threads_, [&] { execute(addresses, scratch); });
}

void Primitive::execute(void* const* addresses, void* scratch) const {
  thread_local const dnnl::stream stream(engine());
  std::unordered_map<int, dnnl::memory> memories;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    memories.try_emplace(arguments_[i], layouts_[i], engine(), addresses[i]);
  }
  if (scratch) memories.try_emplace(DNNL_ARG_SCRATCHPAD, scratch_layout_, engine(), scratch);
  const ThreadScope scope(threads_);
  primitive_.execute(stream, memories);
}

}  // namespace opgraph::onednn
