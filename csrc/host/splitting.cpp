#include <algorithm>
#include <array>

#include "host/host.h"

namespace opgraph::host {

Texts split(const Texts& texts, std::string_view separator, bool at_any_byte, bool keep_empty, Integers& counts) {
  std::array<bool, 256> is_mark{};
  for (unsigned char mark : separator.empty() ? " \t\n\v\f\r" : separator) is_mark[mark] = true;
  const bool at_marks = at_any_byte || separator.empty();
  keep_empty = keep_empty && !separator.empty();
  Texts parts;
  for (std::string_view text : texts) {
    const std::size_t earlier = parts.size();
    if (at_any_byte && (separator.empty() || text.empty())) {
      for (const char& byte : text) parts.emplace_back(&byte, 1);
    } else {
      for (std::size_t start = 0, end; start <= text.size(); start = end + (at_marks ? 1 : separator.size())) {
        const auto marks = [&](unsigned char byte) { return is_mark[byte]; };
        end = at_marks ? std::find_if(text.begin() + start, text.end(), marks) - text.begin()
                       : std::min(text.find(separator, start), text.size());
        if (end > start || keep_empty) parts.push_back(text.substr(start, end - start));
      }
    }
    counts.push_back(parts.size() - earlier);
  }
  return parts;
}

}  // namespace opgraph::host
