// Walks an index space over strided operands. What happens at each place is a generated `Program`:
// a chain of elementwise ops, or a plain copy that transposes, slices or broadcasts.
#include <formulas.cuh>

enum Access { packed, repeated, strided };  // How an operand's elements lie along the fastest axis.

template <int RANK>
struct Operand {
  void* data;
  Word strides[RANK];
};

template <int RANK, int COUNT>
struct Space {
  Word sizes[RANK];
  Operand<RANK> operands[COUNT];
};

// WIDTH neighbours along the fastest axis.
template <int RANK, int WIDTH>
struct Place {
  Index coordinates[RANK];

  template <class T>
  __device__ T* find(const Operand<RANK>& operand) const {
    Index offset = 0;
    FOR_EACH(axis, RANK) offset += coordinates[axis] * Index(operand.strides[axis]);
    return static_cast<T*>(operand.data) + offset;
  }

  template <class T, Access ACCESS>
  __device__ Pack<T, WIDTH> load(const Operand<RANK>& operand) const {
    const T* first = find<T>(operand);
    if (ACCESS == packed || WIDTH == 1) return *reinterpret_cast<const Pack<T, WIDTH>*>(first);
    Pack<T, WIDTH> pack;
    FOR_EACH(lane, WIDTH) pack[lane] = first[ACCESS == repeated ? 0 : lane * Index(operand.strides[RANK - 1])];
    return pack;
  }

  template <class T, Access ACCESS>
  __device__ void store(const Operand<RANK>& operand, const Pack<T, WIDTH>& pack) const {
    T* first = find<T>(operand);
    if (ACCESS == packed) {
      *reinterpret_cast<Pack<T, WIDTH>*>(first) = pack;
    } else {
      FOR_EACH(lane, WIDTH) first[lane * Index(operand.strides[RANK - 1])] = pack[lane];
    }
  }
};

template <class Program, int WIDTH, int RANK, int COUNT>
__device__ void run_place(Word count, const Space<RANK, COUNT>& space, int* fault) {
  Index position = thread_number() * WIDTH;
  if (position >= count) return;
  Place<RANK, WIDTH> place;
  FOR_EACH(step, RANK - 1) {
    const int axis = RANK - 1 - step;
    const bool is_outermost = space.sizes[axis - 1] == 1;  // Unused axes come first, and cost no division.
    place.coordinates[axis] = is_outermost ? position : peel(position, space.sizes[axis]);
    if (is_outermost) position = 0;
  }
  place.coordinates[0] = position;
  Program::template run<WIDTH>(place, space.operands, fault);
}

// Whether the sizes allow whole packs is an argument, so that other sizes need no other kernel.
template <class Program, int RANK, int COUNT, int WIDTH>
__global__ void map(Word count, Space<RANK, COUNT> space, Word in_packs, int* fault) {
  if (in_packs) {
    run_place<Program, WIDTH>(count, space, fault);
  } else {
    run_place<Program, 1>(count, space, fault);
  }
}
