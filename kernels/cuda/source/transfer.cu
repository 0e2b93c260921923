// Many copies in one launch: a training step moves hundreds of arrays in and out of its captured graph.
#include <common.cuh>

struct Copy {
  const uint8* source;
  uint8* target;
  Word bytes;
};

template <int COUNT>
struct Copies {
  Copy entries[COUNT];
};

template <int COUNT>
__global__ void copy_many(const Copies<COUNT> copies) {
  using Piece = Pack<uint32, 4>;
  const Copy copy = copies.entries[blockIdx.y];
  const Piece* __restrict__ source = reinterpret_cast<const Piece*>(copy.source);
  Piece* __restrict__ target = reinterpret_cast<Piece*>(copy.target);
  const Word pieces = copy.bytes / Word(sizeof(Piece));
#pragma unroll 4
  for (Word piece = thread_number(); piece < pieces; piece += gridDim.x * THREADS) target[piece] = source[piece];
  const Word byte = pieces * Word(sizeof(Piece)) + thread_number();
  if (byte < copy.bytes) copy.target[byte] = copy.source[byte];
}
