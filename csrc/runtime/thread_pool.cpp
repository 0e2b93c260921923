#include "runtime/thread_pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/openmp.h"
#include "runtime/system.h"

namespace opgraph {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kSpinBeforeYielding = 10us, kSpinBeforeSleeping = 300us;
constexpr int kMostWorkers = 1024;
constexpr std::size_t kCacheLines = 128;  // CPUs fetch lines in pairs.

std::atomic<int> cores{1};

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

// Some parts of a job. Its worker has the first claim to them, but any thread may run them.
struct alignas(kCacheLines) Share {
  enum State { kDone, kOpen, kTaken, kAwaited };

  bool try_run() {
    int open = kOpen;
    if (state.load() != kOpen || !state.compare_exchange_strong(open, kTaken)) return false;
    cpu.store(os::current_cpu(), std::memory_order_relaxed);
    for (int part = begin; part < end; ++part) job.run(job.context, part);
    if (state.exchange(kDone) == kAwaited) os::wake(state);
    return true;
  }

  void await() {
    if (state.load() == kDone) return;
    // A worker on this same core can finish only once this thread leaves it.
    const auto deadline = Clock::now() + kSpinBeforeSleeping;
    while (state.load() != kDone && cpu.load() != os::current_cpu() && Clock::now() < deadline) relax();
    if (int taken = kTaken; state.compare_exchange_strong(taken, kAwaited)) os::sleep_while(state, kAwaited);
  }

  std::atomic<int> state{kDone}, cpu{-1}, caller_cpu{-1}, asleep{false};
  Job job{};  // These three are written while the share is done, and read by whoever takes it.
  int begin = 0, end = 0;
};

struct Worker {
  void offer(const Job& job, int begin, int end, int caller_cpu) {
    share.job = job;
    share.begin = begin;
    share.end = end;
    share.caller_cpu.store(caller_cpu, std::memory_order_relaxed);
    share.state = Share::kOpen;
    if (share.asleep.load() && share.asleep.exchange(false)) os::wake(share.asleep);
  }

  Share share;
  // Only callers touch these, so they lie apart from the line on which the worker spins.
  alignas(kCacheLines) std::atomic<bool> reserved{false};
  Worker* next_reserved = nullptr;
};

class ThreadPool {
 public:
  void park() { parked_ = true; }

  void run(const Job& job, int parts) {
    if (parked_.load()) parked_ = false;
    const auto [first, count] = reserve(parts - 1);
    const int threads = count + 1, cpu = os::current_cpu();
    const auto start_of = [&](int thread) { return (parts * thread + threads - 1) / threads; };
    int thread = 1;
    for (Worker* worker = first; worker; worker = worker->next_reserved, ++thread) {
      worker->offer(job, start_of(thread), start_of(thread + 1), cpu);
    }
    for (int part = 0, end = start_of(1); part < end; ++part) job.run(job.context, part);
    for (Worker* worker = first; worker; worker = worker->next_reserved) worker->share.try_run();
    for (Worker* worker = first; worker;) {
      worker->share.await();
      std::exchange(worker, worker->next_reserved)->reserved.store(false, std::memory_order_release);
    }
  }

 private:
  // Returns a list of free workers and its length. A lone caller always gets the same ones, with their warm caches.
  std::pair<Worker*, int> reserve(int wanted) {
    const int limit = std::min(std::max(wanted, cores.load() - 1), kMostWorkers);
    Worker* first = nullptr;
    Worker** link = &first;
    int count = 0;
    for (int index = 0; count < wanted; ++index) {
      if (index >= size_.load() && (index >= limit || !start_worker(index))) break;
      Worker& worker = *workers_[index];
      if (worker.reserved.load() || worker.reserved.exchange(true)) continue;
      *link = &worker;
      link = &worker.next_reserved;
      ++count;
    }
    *link = nullptr;
    return {first, count};
  }

  bool start_worker(int index) {
    const std::lock_guard lock(growing_);
    if (index < size_.load()) return true;
    try {
      workers_[index] = std::make_unique<Worker>();
      std::thread(&ThreadPool::work, this, index).detach();
    } catch (const std::exception&) {
      return false;  // The system allows no more threads, so the caller does their parts.
    }
    size_ = index + 1;
    return true;
  }

  [[noreturn]] void work(int own) {
    os::set_affinity(openmp_cpus());  // The thread that started this one may be bound to one core.
    Share& share = workers_[own]->share;
    while (true) {
      wait_for_work(share);
      if (!share.try_run()) continue;
      // Its neighbours may be off their cores.
      for (int next = own + 1; next < size_.load() && workers_[next]->share.try_run();) ++next;
    }
  }

  void wait_for_work(Share& share) const {
    const auto is_open = [&] { return share.state.load() == Share::kOpen; };
    const auto start = Clock::now();
    for (auto now = start; now - start < kSpinBeforeSleeping && !parked_; now = Clock::now()) {
      if (is_open()) return;
      if (now - start > kSpinBeforeYielding || os::current_cpu() == share.caller_cpu) {
        std::this_thread::yield();
      } else {
        relax();
      }
    }
    share.asleep = true;
    if (is_open()) share.asleep = false;
    os::sleep_while(share.asleep, true);
  }

  std::array<std::unique_ptr<Worker>, kMostWorkers> workers_;
  std::atomic<int> size_{0};
  std::atomic<bool> parked_{false};
  std::mutex growing_;
};

ThreadPool* pool = new ThreadPool;  // Never destroyed: another thread may still be in a run while the process exits.

}  // namespace

void run_parts(const Job& job, int parts) {
  if (!is_on_openmp()) return pool->run(job, parts);
#pragma omp parallel for num_threads(parts) schedule(static)
  for (int part = 0; part < parts; ++part) job.run(job.context, part);
}

void set_core_count(int count) { cores = count; }

int core_count() { return cores; }

void park_workers() { pool->park(); }

void forget_workers() { pool = new ThreadPool; }

}  // namespace opgraph
