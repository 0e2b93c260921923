// Finds the routines that this CPU can run.
#pragma once

#include <string>
#include <vector>

#include "simd/plans.h"

namespace opgraph::simd {

// The widest comes first.
const std::vector<const Routines*>& usable_routines();

// The sizes of a core's second-level and first-level caches, within the range that the block sizes were tuned for.
Index cache_bytes();
Index first_cache_bytes();

bool multiplies_bfloat16(const Routines& routines);
bool multiplies_bytes(const Routines& routines);

// Returns null if there is no such operation. scalar_operations.h explains the names.
Operation find_operation(const Routines& routines, const std::string& name);

}  // namespace opgraph::simd
