#include "runtime/crew.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

namespace opgraph {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kSpinBeforeYielding = 10us, kSpinBeforeSleeping = 300us;

void sleep_while(std::atomic<int>& word, int value) {
  while (word.load() == value) syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
}

void wake(std::atomic<int>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

// One part of the current job, and the helper that has the first claim to it.
struct alignas(128) Post {
  enum State { kDone, kOpen, kTaken, kAwaited };

  bool take() {
    int open = kOpen;
    return state.load() == kOpen && state.compare_exchange_strong(open, kTaken);
  }

  void finish() {
    if (state.exchange(kDone) == kAwaited) wake(state);
  }

  void rouse() {
    if (asleep.load() && asleep.exchange(false)) wake(asleep);
  }

  void await() {
    if (state.load() == kDone) return;
    // A helper on this same core can finish only once this thread leaves it.
    const auto deadline = Clock::now() + kSpinBeforeSleeping;
    while (state.load() != kDone && core.load() != sched_getcpu() && Clock::now() < deadline) relax();
    if (int taken = kTaken; state.compare_exchange_strong(taken, kAwaited)) sleep_while(state, kAwaited);
  }

  std::atomic<int> state{kDone}, asleep{false}, core{-1};
  Job job{};  // written while the part is done, and read by whoever takes it
};

class Crew {
 public:
  explicit Crew(int size) : posts_(size) {}

  ~Crew() {
    dismissed_ = true;
    for (Post& post : posts_) post.rouse();
    for (std::thread& helper : helpers_) helper.join();
  }

  int size() const { return posts_.size(); }
  void rest() { resting_ = true; }

  void run(const Job& job, int parts) {
    for (int part = helpers_.size() + 1; part < parts; ++part) helpers_.emplace_back(&Crew::help, this, part);
    if (resting_.load()) resting_ = false;
    if (const int core = sched_getcpu(); core != caller_core_.load()) caller_core_ = core;
    for (int part = 1; part < parts; ++part) {
      posts_[part].job = job;
      posts_[part].state = Post::kOpen;
      posts_[part].rouse();
    }
    job.run(job.context, 0);
    for (int part = 1; part < parts; ++part) try_part(part);
    for (int part = 1; part < parts; ++part) posts_[part].await();
  }

 private:
  bool try_part(int part) {
    Post& post = posts_[part];
    if (!post.take()) return false;
    post.core.store(sched_getcpu(), std::memory_order_relaxed);
    post.job.run(post.job.context, part);
    post.finish();
    return true;
  }

  void help(int own) {
    while (!dismissed_) {
      wait_for_work(posts_[own]);
      for (int part = own; part < size() && try_part(part);) ++part;  // Its neighbours may be off their cores.
    }
  }

  void wait_for_work(Post& post) const {
    const auto called = [&] { return post.state.load() == Post::kOpen || dismissed_; };
    const auto start = Clock::now();
    for (auto now = start; now - start < kSpinBeforeSleeping && !resting_; now = Clock::now()) {
      if (called()) return;
      if (now - start > kSpinBeforeYielding || sched_getcpu() == caller_core_) {
        sched_yield();
      } else {
        relax();
      }
    }
    post.asleep = true;
    if (called()) post.asleep = false;
    sleep_while(post.asleep, true);
  }

  std::vector<Post> posts_;  // Part 0 is always the caller's.
  std::vector<std::thread> helpers_;
  std::atomic<bool> resting_{false}, dismissed_{false};
  std::atomic<int> caller_core_{-1};
};

thread_local std::unique_ptr<Crew> crew;
thread_local bool on_openmp = false;

}  // namespace

void run_parts(const Job& job, int parts) {
  if (on_openmp) {
#pragma omp parallel for num_threads(parts) schedule(static)
    for (int part = 0; part < parts; ++part) job.run(job.context, part);
    return;
  }
  if (!crew || crew->size() < parts) crew = std::make_unique<Crew>(parts);
  crew->run(job, parts);
}

void rest_crew() {
  if (crew) crew->rest();
}

void forget_crew() { static_cast<void>(crew.release()); }

OpenMpScope::OpenMpScope(bool enabled) : previous_(std::exchange(on_openmp, enabled)) {
  if (enabled) rest_crew();
}

OpenMpScope::~OpenMpScope() { on_openmp = previous_; }

}  // namespace opgraph
