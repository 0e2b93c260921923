// The process's one pool of worker threads, which all callers share.
//
// An OpenMP region ends only when every thread has passed through it, so each step stalls while one of them is off
// its core. The pool's caller does any part that no worker has started, so a busy machine costs it only their help.
#pragma once

namespace opgraph {

struct Job {
  void (*run)(const void* context, int part);
  const void* context;
};

// Runs each part of a job once, on the calling thread and on the workers that no other caller is using.
void run_parts(const Job& job, int parts);

// The pool grows only while it has fewer threads than cores, or too few for one job.
void set_core_count(int cores);
int core_count();

// Sends idle workers to sleep, to clear the cores for OpenMP's threads.
void park_workers();

// For a forked child, which inherits the record of the workers but not their threads.
void forget_workers();

}  // namespace opgraph
