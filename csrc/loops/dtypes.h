// Chooses a kernel's element type by the name of a dtype.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "runtime/kernel.h"

namespace opgraph::loops {

// Returns `make(T{})`.
template <typename Make>
KernelPtr for_number(const std::string& dtype, const Make& make) {
  if (dtype == "float32") return make(float{});
  if (dtype == "float64") return make(double{});
  if (dtype == "int32") return make(std::int32_t{});
  if (dtype == "int64") return make(std::int64_t{});
  throw std::invalid_argument("the native kernel has no " + dtype);
}

// Integers wrap around as NumPy's do, which C++ promises only of unsigned ones.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

struct Plus {
  static constexpr int kNeutral = 0;
  template <typename T>
  static T join(T a, T b) {
    return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b));
  }
};

struct Times {
  static constexpr int kNeutral = 1;
  template <typename T>
  static T join(T a, T b) {
    return static_cast<T>(Wrapping<T>(a) * Wrapping<T>(b));
  }
};

}  // namespace opgraph::loops
