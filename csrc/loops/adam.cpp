// A step of Adam in registers. As a chain of elementwise ops it takes twice the time that its memory does.
#include <cmath>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

template <typename T>
KernelPtr adam_step_of(int64_t count, double beta1, double beta2, double epsilon, int threads) {
  const T kept1 = beta1, added1 = 1 - beta1, kept2 = beta2, added2 = 1 - beta2, least = epsilon;
  return make_kernel([=](void* const* addresses, void*) {
    vectorized_for(count, threads_for(4 * count, threads), [=](int64_t begin, int64_t end, int) {
      const auto at = [=](int position) { return static_cast<T*>(addresses[position]); };
      const T *weights = at(0), *gradient = at(1), *first = at(2), *second = at(3);
      const T rate = *at(4), correction = *at(5), kept = *at(6);
      T *new_weights = at(7), *new_first = at(8), *new_second = at(9);
#pragma omp simd
      for (int64_t i = begin; i < end; ++i) {
        const T mean = kept1 * first[i] + added1 * gradient[i];
        const T square = kept2 * second[i] + added2 * gradient[i] * gradient[i];
        new_weights[i] = weights[i] * kept - rate * mean / (std::sqrt(square * correction) + least);
        new_first[i] = mean, new_second[i] = square;
      }
    });
  });
}

}  // namespace

KernelPtr adam_step(bool doubles, int64_t count, double beta1, double beta2, double epsilon, int threads) {
  return (doubles ? adam_step_of<double> : adam_step_of<float>)(count, beta1, beta2, epsilon, threads);
}

}  // namespace opgraph::loops
