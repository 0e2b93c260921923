// Picks along the third axis of a tensor seen as (batches, outer, length, inner), by indexes (batches, picks).
#include <common.cuh>

struct Picking {
  Word outer, length, inner, picks;
};

// `fault` is null where the indexes are known to lie inside the axis.
template <class X, class I>
__global__ void gather(Word count, Picking of, const X* __restrict__ x, const I* __restrict__ indexes, X* y,
                       int* fault) {
  if (thread_number() >= count) return;
  Index line = thread_number();
  const Index within = peel(line, of.inner), pick = peel(line, of.picks);
  const I index = indexes[line / Index(of.outer) * Index(of.picks) + pick];
  if (index >= 0 && index < of.length) {
    y[thread_number()] = x[(line * Index(of.length) + Index(index)) * Index(of.inner) + within];
  } else {
    *fault = 1;
  }
}

// Each thread owns every `shards`-th element of one line of dx, and adds to them in the order of the picks.
// That needs no atomics, so repeated indexes give the same sum in every run.
template <class X, class I>
__global__ void gather_grad(Word count, Picking of, Word shards, const X* __restrict__ dy,
                            const I* __restrict__ indexes, Wide<X>* dx, int* fault) {
  if (thread_number() >= count) return;
  Index line = thread_number();
  const Index within = peel(line, of.inner), shard = peel(line, shards), inner = of.inner;
  Wide<X>* sums = dx + line * Index(of.length) * inner + within;
  for (Index index = shard; index < of.length; index += Index(shards)) sums[index * inner] = 0;
  for (Index pick = 0; pick < of.picks; ++pick) {
    const I index = indexes[line / Index(of.outer) * Index(of.picks) + pick];
    if (index < 0 || index >= of.length) {
      *fault = 1;
    } else if ((Index(index) & Index(shards - 1)) == shard) {
      Wide<X>& sum = sums[Index(index) * inner];
      sum = wrapping(sum) + wrapping(dy[(line * Index(of.picks) + pick) * inner + within]);
    }
  }
}
