#include <cstring>

#include "loops/indexes.h"
#include "loops/loops.h"
#include "runtime/parallel.h"

namespace opgraph::loops {
namespace {

// The compiler knows the length of a row in bytes unless `kRow` is 0.
template <typename Index, int64_t kRow>
KernelPtr gather_rows(const Picking& picking, int threads) {
  const int64_t rows = picking.batch * picking.x.outer * picking.picks;
  threads = threads_for(rows * (1 + picking.x.inner / 4), threads);
  return make_kernel([=](void* const* addresses, void*) {
    const auto* indexes = static_cast<const Index*>(addresses[1]);
    require_below(indexes, picking.batch * picking.picks, picking.x.middle);
    parallel_for(rows, threads, [&](int64_t begin, int64_t end, int) {
      const int64_t bytes = kRow ? kRow : picking.x.inner, picks = picking.picks;
      for (int64_t table = begin / picks; table * picks < end; ++table) {
        const auto* from = static_cast<const std::byte*>(addresses[0]) + table * picking.x.middle * bytes;
        auto* to = static_cast<std::byte*>(addresses[2]) + table * picks * bytes;
        const Index* own = indexes + table / picking.x.outer * picks;
        const int64_t last = std::min(picks, end - table * picks);
        for (int64_t pick = std::max<int64_t>(0, begin - table * picks); pick < last; ++pick) {
          std::memcpy(to + pick * bytes, from + own[pick] * bytes, bytes);
        }
      }
    });
  });
}

template <typename Index>
KernelPtr gather_by(const Picking& picking, int threads) {
  if (picking.x.inner == 4) return gather_rows<Index, 4>(picking, threads);
  if (picking.x.inner == 12) return gather_rows<Index, 12>(picking, threads);
  return gather_rows<Index, 0>(picking, threads);
}

}  // namespace

KernelPtr gather(const Picking& picking, int threads) {
  return picking.wide_indexes ? gather_by<int64_t>(picking, threads) : gather_by<std::int32_t>(picking, threads);
}

KernelPtr set_row(int64_t rows, int64_t row_bytes, bool wide_index) {
  return make_kernel([=](void* const* addresses, void*) {
    const int64_t index = wide_index ? *static_cast<int64_t*>(addresses[1]) : *static_cast<std::int32_t*>(addresses[1]);
    require_below(&index, 1, rows);
    auto* y = static_cast<std::byte*>(addresses[3]);
    if (y != addresses[0]) std::memcpy(y, addresses[0], rows * row_bytes);
    std::memmove(y + index * row_bytes, addresses[2], row_bytes);
  });
}

}  // namespace opgraph::loops
