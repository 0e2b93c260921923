// Weighted sums along the middle axis of a tensor seen as (outer, length, inner). Place p of the result
// sums the terms from starts[p] to starts[p + 1].
#include <common.cuh>

template <class X, class Y>
__global__ void resample(Word count, Word length, Word places, Word inner, const int64* starts, const int64* sources,
                         const Wide<X>* weights, const X* __restrict__ x, Y* y) {
  if (thread_number() >= count) return;
  Index line = thread_number();
  const Index within = peel(line, inner), place = peel(line, places);
  Wide<X> sum = 0;
  for (Index term = starts[place]; term < starts[place + 1]; ++term) {
    sum += weights[term] * x[(line * Index(length) + Index(sources[term])) * Index(inner) + within];
  }
  y[thread_number()] = Y(sum);
}
