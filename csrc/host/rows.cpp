#include <algorithm>
#include <cstring>

#include "host/host.h"

namespace opgraph::host {

std::optional<std::int64_t> total_of(Numbers counts) {
  std::int64_t total = 0;
  for (std::int64_t count : counts) {
    if (count < 0 || __builtin_add_overflow(total, count, &total)) return {};
  }
  return total;
}

void write_coordinates(Numbers counts, std::int64_t* coordinates) {
  for (std::int64_t row = 0; row < std::ssize(counts); ++row) {
    for (std::int64_t column = 0; column < counts[row]; ++column) *coordinates++ = row, *coordinates++ = column;
  }
}

void write_rows(const std::byte* values, Numbers counts, Bytes fill, std::size_t width, std::span<std::byte> y) {
  if (y.empty()) return;
  std::ranges::copy(fill, y.begin());
  for (std::size_t done = fill.size(); done < y.size(); done *= 2) {
    std::memcpy(y.data() + done, y.data(), std::min(done, y.size() - done));
  }
  const std::size_t row_bytes = width * fill.size();
  for (std::size_t row = 0; row < std::min(counts.size(), y.size() / row_bytes); ++row) {
    const std::size_t bytes = counts[row] * fill.size();
    std::copy_n(values, std::min(bytes, row_bytes), y.data() + row * row_bytes);
    values += bytes;
  }
}

std::optional<Integers> row_lengths(Numbers coordinates, std::size_t rank, std::int64_t rows) {
  if (rows < 0) return {};
  Integers lengths(rows);
  for (std::size_t at = 0; at < coordinates.size(); at += rank) {
    if (coordinates[at] < 0 || coordinates[at] >= rows) return {};
    ++lengths[coordinates[at]];
  }
  return lengths;
}

void write_filled(Numbers coordinates, std::size_t rank, Numbers lengths, const FilledRows& results) {
  const std::int64_t given = coordinates.size() / rank;
  Integers next(lengths.size());
  for (std::int64_t row = 0, start = 0; row < std::ssize(lengths); start += std::max<std::int64_t>(lengths[row++], 1)) {
    next[row] = start;
    if ((results.is_empty[row] = lengths[row] == 0)) {
      std::fill_n(results.filled + start * rank, rank, 0);
      results.filled[start * rank] = row;
      results.sources[start] = given;
    }
  }
  for (std::int64_t source = 0; source < given; ++source) {
    const std::int64_t place = results.places[source] = next[coordinates[source * rank]]++;
    std::copy_n(&coordinates[source * rank], rank, results.filled + place * rank);
    results.sources[place] = source;
  }
}

}  // namespace opgraph::host
