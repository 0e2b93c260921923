#include <stdexcept>

#include "loops/loops.h"

namespace opgraph::loops {

KernelPtr check(const std::string& message) {
  return make_kernel([message](void* const* addresses, void*) {
    if (!*static_cast<const std::uint8_t*>(addresses[0])) throw std::runtime_error(message);
    *static_cast<std::uint8_t*>(addresses[1]) = 1;
  });
}

}  // namespace opgraph::loops
