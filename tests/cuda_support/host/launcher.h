// Runs the kernel KERNEL on one core. Each thread of a block is a coroutine that yields at every barrier.
#pragma once

#include <ucontext.h>

template <class T>
constexpr long kind = sizeof(T) / sizeof(Word);  // a struct, by its words
template <class T>
constexpr long kind<T*> = -1;
template <>
constexpr long kind<Word> = -2;
template <>
constexpr long kind<double> = -3;

template <class T>
static T take(const char*& bytes) {
  static_assert(sizeof(T) % sizeof(Word) == 0);
  T value;
  __builtin_memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  bytes += sizeof(T);
  return value;
}

template <class... Parameters>
struct Call {
  Call(void (*kernel)(Parameters...), Parameters... arguments) { kernel(arguments...); }
};

template <class... Parameters>
static void call(void (*kernel)(Parameters...), const char* bytes) {
  Call<Parameters...>{kernel, take<Parameters>(bytes)...};  // Braces fix the order of evaluation.
}

template <class... Parameters>
static int list_kinds(void (*)(Parameters...), long* kinds) {
  ((*kinds++ = kind<Parameters>), ...);
  return sizeof...(Parameters);
}

static const char* arguments;
static ucontext_t scheduler, contexts[THREADS];
static char stacks[THREADS][1 << 15];
static int waiting;

static void __syncthreads() {
  ++waiting;
  swapcontext(&contexts[threadIdx.x], &scheduler);
}

static void run_thread() { call(KERNEL, arguments); }

static void start_thread() {
  ucontext_t& context = contexts[threadIdx.x];
  getcontext(&context);
  context.uc_stack = {stacks[threadIdx.x], 0, sizeof stacks[0]};
  context.uc_link = &scheduler;
  makecontext(&context, run_thread, 0);
  swapcontext(&scheduler, &context);
}

// Returns whether all threads met at every barrier.
static bool run_block() {
  waiting = 0;
  threadIdx.x = 0;
  start_thread();
  const bool has_barriers = waiting;
  for (threadIdx.x = 1; threadIdx.x < THREADS; ++threadIdx.x) has_barriers ? start_thread() : run_thread();
  // The order alternates, so that a missing barrier is likely to change the result.
  for (bool reversed = true; waiting == THREADS; reversed = !reversed) {
    waiting = 0;
    for (unsigned turn = 0; turn < THREADS; ++turn) {
      threadIdx.x = reversed ? THREADS - 1 - turn : turn;
      swapcontext(&scheduler, &contexts[threadIdx.x]);
    }
  }
  return waiting == 0;
}

extern "C" int parameter_kinds(long* kinds) { return list_kinds(KERNEL, kinds); }

extern "C" int launch(unsigned blocks, unsigned chunks, const char* bytes) {
  arguments = bytes;
  gridDim = {blocks, chunks};
  for (blockIdx.y = 0; blockIdx.y < chunks; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
      if (!run_block()) return 1;
    }
  }
  return 0;
}
