// Guards the kernels that read positions from a tensor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace opgraph::loops {

template <typename Index>
void require_below(const Index* indexes, std::int64_t count, std::int64_t limit) {
  Index lowest = 0, highest = -1;
  for (std::int64_t i = 0; i < count; ++i)
    lowest = std::min(lowest, indexes[i]), highest = std::max(highest, indexes[i]);
  if (lowest >= 0 && highest < limit) return;
  const Index* bad = std::find_if(indexes, indexes + count, [&](Index index) { return index < 0 || index >= limit; });
  throw std::out_of_range("index " + std::to_string(*bad) + " is out of range [0, " + std::to_string(limit) + ")");
}

}  // namespace opgraph::loops
