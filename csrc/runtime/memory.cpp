#include "runtime/memory.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace opgraph {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr std::size_t kPage = 4096, kHugePage = 2 << 20;

bool is_mapped([[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return false;  // The sanitizer guards only the heap.
#else
  return bytes >= kHugePage;
#endif
}

std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

std::byte* map_on_huge_page(std::size_t bytes) {
  const std::size_t kept = round_up(bytes, kPage);
  void* mapping = mmap(nullptr, kept + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t skipped = round_up(address, kHugePage) - address;
  std::byte* start = static_cast<std::byte*>(mapping) + skipped;
  if (skipped) munmap(mapping, skipped);
  munmap(start + kept, kHugePage - skipped);
  madvise(start, kept, MADV_HUGEPAGE);
  return start;
}

}  // namespace

Block::Block(std::size_t bytes) : size_(bytes) {
  data_ = is_mapped(bytes) ? map_on_huge_page(bytes)
                           : static_cast<std::byte*>(operator new(bytes, kAlignment, std::nothrow));
  if (!data_) throw std::bad_alloc();
}

Block::~Block() {
  if (is_mapped(size_)) {
    munmap(data_, size_);
  } else {
    operator delete(data_, kAlignment);
  }
}

}  // namespace opgraph
