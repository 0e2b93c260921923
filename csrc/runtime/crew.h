// The threads that share a step's work.
//
// An OpenMP region ends only when every thread has passed through it, so each step stalls while one of them is off
// its core. A crew's caller does any part that no helper has started, so a busy machine costs it only their help.
#pragma once

namespace opgraph {

struct Job {
  void (*run)(const void* context, int part);
  const void* context;
};

// Runs each part of a job once, on the calling thread and on helpers that are its own.
void run_parts(const Job& job, int parts);

// Sends the calling thread's helpers to sleep, to clear the cores for OpenMP's threads.
void rest_crew();

// For a forked child, which inherits the record of its helpers but not their threads.
void forget_crew();

// While enabled, this thread's jobs run on OpenMP. Among many oneDNN steps that beats waking two teams in turn.
class OpenMpScope {
 public:
  explicit OpenMpScope(bool enabled);
  ~OpenMpScope();
  OpenMpScope(const OpenMpScope&) = delete;
  OpenMpScope& operator=(const OpenMpScope&) = delete;

 private:
  bool previous_;
};

}  // namespace opgraph
