// Finds the routines that this CPU can run.
#pragma once

#include <string>
#include <vector>

#include "simd/plans.h"

namespace opgraph::simd {

// The widest comes first.
const std::vector<const Routines*>& usable_routines();

bool multiplies_bfloat16(const Routines& routines);

// Returns null if there is no such operation. scalar_operations.h explains the names.
Operation find_operation(const Routines& routines, const std::string& name);

}  // namespace opgraph::simd
