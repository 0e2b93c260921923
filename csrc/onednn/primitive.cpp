#include "onednn/primitive.h"

#include "runtime/crew.h"

namespace opgraph::onednn {

const dnnl::engine& engine() {
  // Never destroyed: another thread may still be in a run while the process exits.
  static const dnnl::engine* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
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
  thread_local const dnnl::stream stream(engine());
  std::unordered_map<int, dnnl::memory> memories;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    memories.try_emplace(arguments_[i], layouts_[i], engine(), addresses[i]);
  }
  if (scratch) memories.try_emplace(DNNL_ARG_SCRATCHPAD, scratch_layout_, engine(), scratch);
  if (uses_openmp()) rest_crew();
  const ThreadScope scope(threads_);
  primitive_.execute(stream, memories);
}

}  // namespace opgraph::onednn
