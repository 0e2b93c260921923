#include "runtime/openmp.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "runtime/system.h"
#include "runtime/thread_pool.h"

namespace opgraph {
namespace {

thread_local bool on_openmp = false;

class Leaders {
 public:
  void run(const std::function<void()>& work, int most_leaders) {
    std::packaged_task<void()> task(std::cref(work));
    std::future<void> done = task.get_future();
    {
      const std::lock_guard lock(mutex_);
      if (started_ <= unfinished_ && started_ < most_leaders) {
        std::thread(&Leaders::lead, this).detach();
        ++started_;
      }
      queue_.push_back(std::move(task));
      ++unfinished_;
    }
    queued_.notify_one();
    done.wait();
    --unfinished_;
    done.get();
  }

 private:
  [[noreturn]] void lead() {
    os::set_affinity(openmp_cpus());
    on_openmp = true;
    while (true) take()();
  }

  std::packaged_task<void()> take() {
    std::unique_lock lock(mutex_);
    queued_.wait(lock, [&] { return !queue_.empty(); });
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<std::packaged_task<void()>> queue_;
  int started_ = 0;
  std::atomic<int> unfinished_{0};
};

Leaders* leaders = new Leaders;  // Never destroyed, like the pool.

}  // namespace

void run_on_openmp(int threads, const std::function<void()>& work) {
  if (on_openmp) return work();
  park_workers();
  // With places, OpenMP binds the thread that opens a region to one core for good, and every team to the same cores.
  if (omp_get_num_places() > 0) return leaders->run(work, 1);
  if (!os::is_main_thread()) return leaders->run(work, std::max(1, core_count() / threads));
  struct Scope {
    Scope() { on_openmp = true; }
    ~Scope() { on_openmp = false; }
  } scope;
  work();
}

bool is_on_openmp() { return on_openmp; }

std::vector<int> openmp_cpus() {
  std::vector<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const std::size_t known = cpus.size();
    cpus.resize(known + omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data() + known);
  }
  return cpus;
}

void end_openmp_team() { omp_pause_resource_all(omp_pause_soft); }

void forget_openmp_leaders() { leaders = new Leaders; }

}  // namespace opgraph
