// A short way through tf.Example records. Any that it declines go to protobuf, which also names their faults.
#include <cstring>
#include <utility>

#include "host/host.h"

namespace opgraph::host {
namespace {

// Each `take` removes what it has read from the front of `rest`.
bool take_number(std::string_view& rest, std::uint64_t& number) {
  number = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

[[gnu::always_inline]] inline bool take_field(std::string_view& rest, std::size_t field, std::string_view& content) {
  constexpr std::size_t kHasLength = 2, kLongestLength = 5;
  if (rest.empty() || static_cast<unsigned char>(rest.front()) != (field << 3 | kHasLength)) return false;
  rest.remove_prefix(1);
  const std::size_t before = rest.size();
  std::uint64_t length;
  if (!take_number(rest, length) || length > rest.size() || before - rest.size() > kLongestLength) return false;
  content = {rest.data(), length};
  rest.remove_prefix(length);
  return true;
}

// Calls `read` on each repeat of a message's only field, for as long as that succeeds.
template <typename Read>
bool read_repeats(std::string_view message, std::size_t field, const Read& read) {
  std::string_view content;
  while (!message.empty()) {
    if (!take_field(message, field, content) || !read(content)) return false;
  }
  return true;
}

bool append(std::string_view text, Texts& values) {
  values.push_back(text);
  return true;
}

bool append(std::string_view packed, std::vector<float>& values) {
  for (; packed.size() >= sizeof(float); packed.remove_prefix(sizeof(float))) {
    std::memcpy(&values.emplace_back(), packed.data(), sizeof(float));
  }
  return packed.empty();
}

bool append(std::string_view packed, Integers& values) {
  for (std::uint64_t number; !packed.empty(); values.push_back(number)) {
    if (!take_number(packed, number)) return false;
  }
  return true;
}

// Records tend to have their entries in one order, and a comparison with the last one's key costs less than a search.
class KeyFinder {
 public:
  explicit KeyFinder(const StringIndex& keys) : keys_(keys) {}

  // `entry` counts from 0 in each record.
  std::int64_t find(std::string_view key, std::size_t entry) {
    if (entry == latest_.size()) latest_.emplace_back(key, keys_.find(key));
    if (latest_[entry].first != key) latest_[entry] = {key, keys_.find(key)};
    return latest_[entry].second;
  }

 private:
  const StringIndex& keys_;
  std::vector<std::pair<std::string_view, std::int64_t>> latest_;
};

// Sets each key's serialised feature in a record. Of equal keys, only the one that the index finds gets it.
bool find_features(std::string_view record, KeyFinder& keys, std::string_view* features) {
  std::size_t entries_read = 0;
  const auto read_entry = [&](std::string_view entry) {
    std::string_view key, feature;
    if (!take_field(entry, 1, key) || !take_field(entry, 2, feature) || !entry.empty()) return false;
    if (const std::int64_t place = keys.find(key, entries_read++); place >= 0) features[place] = feature;
    return true;
  };
  return read_repeats(record, 1, [&](std::string_view entries) { return read_repeats(entries, 1, read_entry); });
}

}  // namespace

bool read_features(const Texts& records, const Texts& keys, std::vector<FeatureValues>& values, Integers& counts) {
  const StringIndex index(keys);
  KeyFinder finder(index);
  Texts features(records.size() * keys.size());
  for (std::size_t record = 0; record < records.size(); ++record) {
    if (!find_features(records[record], finder, features.data() + record * keys.size())) return false;
  }
  counts.reserve(features.size());
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const auto read_all = [&](auto& found) {
      found.reserve(records.size());
      const auto read_list = [&](std::string_view list) {
        return read_repeats(list, 1, [&](std::string_view content) { return append(content, found); });
      };
      for (std::size_t at = index.find(keys[key]); at < features.size(); at += keys.size()) {
        const std::size_t earlier = found.size();
        if (!read_repeats(features[at], values[key].index() + 1, read_list)) return false;
        counts.push_back(features[at].empty() ? -1 : static_cast<std::int64_t>(found.size() - earlier));
      }
      return true;
    };
    if (!std::visit(read_all, values[key])) return false;
  }
  return true;
}

}  // namespace opgraph::host
