// The kernels of ops that run alone on the host, as their sizes depend on their data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "host/string_index.h"

namespace opgraph::host {

using Bytes = std::span<const std::byte>;
using Integers = std::vector<std::int64_t>;
using Numbers = std::span<const std::int64_t>;

// The arguments are those of split_strings. Appends each text's number of parts to `counts`.
Texts split(const Texts& texts, std::string_view separator, bool at_any_byte, bool keep_empty, Integers& counts);

// The alternatives are in the order of the fields of a tf.train.Feature.
using FeatureValues = std::variant<Texts, std::vector<float>, Integers>;

// Appends to each key's `values`, and to `counts` a row for each key. Returns false for a record that is not in the
// form that TensorFlow writes, or has values of another kind.
bool read_features(const Texts& records, const Texts& keys, std::vector<FeatureValues>& values, Integers& counts);

// Returns nothing if a count is negative, or the sum overflows.
std::optional<std::int64_t> total_of(Numbers counts);
// The row and the column of each value, for rows that hold `counts` values.
void write_coordinates(Numbers counts, std::int64_t* coordinates);
// Each row of y has `width` elements of the size of `fill`, and starts with as many of its values as fit.
void write_rows(const std::byte* values, Numbers counts, Bytes fill, std::size_t width, std::span<std::byte> y);

struct FilledRows {
  std::int64_t *filled, *sources;
  bool* is_empty;
  std::int64_t* places;
};

// Returns how many of the coordinates lie in each row, or nothing if one lies outside them all.
std::optional<Integers> row_lengths(Numbers coordinates, std::size_t rank, std::int64_t rows);
// The results of fill_empty_rows, given those lengths.
void write_filled(Numbers coordinates, std::size_t rank, Numbers lengths, const FilledRows& results);

}  // namespace opgraph::host
