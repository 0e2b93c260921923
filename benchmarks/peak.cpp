// Multiply-adds that wait for nothing: no loads, and enough separate sums to hide their latency. See peak.py.

using Vector = float __attribute__((vector_size(4 * LANES)));

constexpr int kSums = 12;

// Returns how many floating-point operations it did.
extern "C" long multiply_add(long turns, float factor, float* total) {
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = Vector{} + factor * i;
  for (long turn = 0; turn < turns; ++turn) {
#pragma GCC unroll kSums
    for (Vector& sum : sums) sum = sum * factor + 1;
  }
  for (const Vector& sum : sums) {
    for (int lane = 0; lane < LANES; ++lane) *total += sum[lane];
  }
  return 2 * turns * kSums * LANES;
}
