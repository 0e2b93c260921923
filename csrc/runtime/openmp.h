// Shares OpenMP's threads, on which oneDNN runs, among all callers.
//
// OpenMP keeps a team for each thread that has ever opened a region. So only the main thread opens its own. Any other
// hands its work to a team's leader, and there are only as many of those as the cores can serve.
#pragma once

#include <functional>
#include <vector>

namespace opgraph {

// Calls `work`, whose regions have this many threads, and throws what it throws. Meanwhile `run_parts` uses the same
// team: among many oneDNN steps, that beats waking the team and the pool in turn.
void run_on_openmp(int threads, const std::function<void()>& work);
bool is_on_openmp();

// The CPUs to which OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY bind threads. Without those, none.
std::vector<int> openmp_cpus();

// A forked child inherits OpenMP's record of its threads but not the threads, and would wait for them for ever.
void end_openmp_team();
void forget_openmp_leaders();

}  // namespace opgraph
