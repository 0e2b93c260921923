// Spreads work over a session's threads.
#pragma once

#include <cstdint>

#include "runtime/thread_pool.h"

namespace opgraph {

// Returns all the threads or one. OpenMP ends the threads that a smaller team leaves out, and starts them again
// for the next step, which costs more than any team in between would save.
inline int threads_for(std::int64_t elements, int threads) {
  constexpr std::int64_t kLeastShared = 1 << 15;
  return elements < kLeastShared ? 1 : threads;
}

// Calls `body(begin, end, part)` on one equal part of [0, count) for each thread. The parts may also run one after
// another, so the body must not wait for another part. Nor may it throw.
template <typename Body>
void parallel_for(std::int64_t count, int threads, const Body& body) {
  if (count <= 0) return;
  if (threads == 1 || count == 1) return body(std::int64_t{0}, count, 0);
  const auto run_part = [&](int part) {
    const std::int64_t begin = count * part / threads, end = count * (part + 1) / threads;
    if (begin < end) body(begin, end, part);
  };
  run_parts({[](const void* context, int part) { (*static_cast<decltype(&run_part)>(context))(part); }, &run_part},
            threads);
}

}  // namespace opgraph
