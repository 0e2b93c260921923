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

using Bookmark = void* [5];  // for __builtin_setjmp, which unlike swapcontext makes no system call

static const char* arguments;
static Bookmark scheduler, threads[THREADS];
static int waiting;

[[gnu::noinline]] static void jump(Bookmark to) { __builtin_longjmp(to, 1); }

[[gnu::noinline]] static void pass_control(Bookmark from, Bookmark to) {
  if (!__builtin_setjmp(from)) jump(to);
}

static void __syncthreads() {
  ++waiting;
  pass_control(threads[threadIdx.x], scheduler);
}

static void thread_main() {
  for (;;) {
    call(KERNEL, arguments);
    pass_control(threads[threadIdx.x], scheduler);
  }
}

static void run_thread() {
  static char stacks[THREADS][1 << 14];
  if (threads[threadIdx.x][0]) return pass_control(scheduler, threads[threadIdx.x]);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks[threadIdx.x], 0, sizeof stacks[0]};
  makecontext(&context, thread_main, 0);
  if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

// Returns whether all threads met at every barrier.
static bool run_block() {
  waiting = 0;
  threadIdx.x = 0;
  run_thread();
  const bool has_barriers = waiting;
  for (threadIdx.x = 1; threadIdx.x < THREADS; ++threadIdx.x) has_barriers ? run_thread() : call(KERNEL, arguments);
  // The order alternates, so that a missing barrier is likely to change the result.
  for (bool reversed = true; waiting == THREADS; reversed = !reversed) {
    waiting = 0;
    for (unsigned turn = 0; turn < THREADS; ++turn) {
      threadIdx.x = reversed ? THREADS - 1 - turn : turn;
      run_thread();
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
