// Compiles a plain loop once for each instruction set, and runs the best one.
#pragma once

#include <cstdint>

#include "runtime/parallel.h"

namespace opgraph {

enum class VectorUnit { kBaseline, kAvx2, kAvx512 };

// The widest that oneDNN uses too, so ONEDNN_MAX_CPU_ISA caps both.
VectorUnit vector_unit();

#ifdef __x86_64__
// `flatten` draws the body into these functions, where the compiler may use their instructions for it.
template <typename Body>
__attribute__((flatten, target("avx2,fma"))) void on_avx2(Body body, std::int64_t begin, std::int64_t end, int thread) {
  body(begin, end, thread);
}

template <typename Body>
__attribute__((flatten, target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"))) void on_avx512(Body body,
                                                                                               std::int64_t begin,
                                                                                               std::int64_t end,
                                                                                               int thread) {
  body(begin, end, thread);
}
#endif

// `parallel_for` for a body whose loops the compiler can vectorise. It should capture by value.
template <typename Body>
void vectorized_for(std::int64_t count, int threads, const Body& body) {
  parallel_for(count, threads, [&](std::int64_t begin, std::int64_t end, int thread) {
#ifdef __x86_64__
    if (vector_unit() == VectorUnit::kAvx512) return on_avx512(body, begin, end, thread);
    if (vector_unit() == VectorUnit::kAvx2) return on_avx2(body, begin, end, thread);
#endif
    body(begin, end, thread);
  });
}

}  // namespace opgraph
