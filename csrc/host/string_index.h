// Finds strings among many, with few visits to memory.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace opgraph::host {

using Texts = std::vector<std::string_view>;

class StringIndex {
 public:
  explicit StringIndex(const Texts& keys) : slots_(std::bit_ceil(2 * keys.size() + 1)), ends_{0} {
    for (std::string_view key : keys) ends_.push_back(text_.append(key).size());
    for (std::size_t place = 0; place < keys.size(); ++place) slots_[slot_for(keys[place])] = place + 1;
  }

  // Returns the place of the last key that equals the text, or -1.
  std::int64_t find(std::string_view text) const { return std::int64_t{slots_[slot_for(text)]} - 1; }

 private:
  std::size_t slot_for(std::string_view text) const {
    for (std::size_t slot = std::hash<std::string_view>{}(text);; ++slot) {
      const std::uint32_t after = slots_[slot &= slots_.size() - 1];
      if (!after || text == std::string_view(text_.data() + ends_[after - 1], text_.data() + ends_[after])) return slot;
    }
  }

  std::vector<std::uint32_t> slots_;  // one more than a key's place, or 0
  std::vector<std::size_t> ends_;
  std::string text_;
};

}  // namespace opgraph::host
