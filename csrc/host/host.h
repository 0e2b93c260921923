// The kernels of ops that run alone on the host, as their sizes depend on their data.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "host/string_index.h"

namespace opgraph::host {

using Integers = std::vector<std::int64_t>;

// The arguments are those of split_strings. Appends each text's number of parts to `counts`.
Texts split(const Texts& texts, std::string_view separator, bool at_any_byte, bool keep_empty, Integers& counts);

// The alternatives are in the order of the fields of a tf.train.Feature.
using FeatureValues = std::variant<Texts, std::vector<float>, Integers>;

// Appends to each key's `values`, and to `counts` a row for each key. Returns false for a record that is not in the
// form that TensorFlow writes, or has values of another kind.
bool read_features(const Texts& records, const Texts& keys, std::vector<FeatureValues>& values, Integers& counts);

}  // namespace opgraph::host
