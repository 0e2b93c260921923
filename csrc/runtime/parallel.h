// Spreads work over a session's threads.
#pragma once

#include <omp.h>

#include <cstdint>

namespace opgraph {

// Returns all the threads or one. OpenMP ends the threads that a smaller team leaves out, and starts them again
// for the next step, which costs more than any team in between would save.
inline int threads_for(std::int64_t elements, int threads) {
  constexpr std::int64_t kLeastShared = 1 << 15;
  return elements < kLeastShared ? 1 : threads;
}

// Calls `body(begin, end, thread)` on equal parts of [0, count). The body must not throw.
template <typename Body>
void parallel_for(std::int64_t count, int threads, const Body& body) {
  if (count <= 0) return;
  if (threads == 1 || count == 1) return body(std::int64_t{0}, count, 0);
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num(), team = omp_get_num_threads();
    const std::int64_t begin = count * thread / team, end = count * (thread + 1) / team;
    if (begin < end) body(begin, end, thread);
  }
}

// Sets the calling thread's team size, which oneDNN reads, and then gives back the one that other libraries chose.
class ThreadScope {
 public:
  explicit ThreadScope(int threads) : previous_(omp_get_max_threads()) { omp_set_num_threads(threads); }
  ~ThreadScope() { omp_set_num_threads(previous_); }
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  int previous_;
};

}  // namespace opgraph
