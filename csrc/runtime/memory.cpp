#include "runtime/memory.h"

#include <new>

#include "runtime/system.h"

namespace opgraph {
namespace {

constexpr std::align_val_t kAlignment{64};

bool is_mapped([[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return false;  // The sanitizer guards only the heap.
#else
  return bytes >= os::kHugePage;
#endif
}

}  // namespace

Block::Block(std::size_t bytes) : size_(bytes) {
  data_ =
      is_mapped(bytes) ? os::map_pages(bytes) : static_cast<std::byte*>(operator new(bytes, kAlignment, std::nothrow));
  if (!data_) throw std::bad_alloc();
}

Block::~Block() {
  if (is_mapped(size_)) {
    os::unmap_pages(data_, size_);
  } else {
    operator delete(data_, kAlignment);
  }
}

}  // namespace opgraph
