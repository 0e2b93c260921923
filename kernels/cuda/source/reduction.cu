// Work along the middle axis of a tensor seen as (outer, length, inner). One team takes each line.
#include <formulas.cuh>

struct Lines {
  Word count, length, inner;

  __device__ Index start(Index line) const {
    return line / Index(inner) * Index(length) * Index(inner) + line % Index(inner);
  }

  // Spare teams get empty lines, since they must still meet the others at each barrier.
  __device__ Index length_of(Index line) const { return line < count ? Index(length) : 0; }
};

enum Merge { sum, product, largest, smallest };

template <Merge MERGE, class T>
__device__ T merge(T x, T y) {
  if constexpr (MERGE == sum) return wrapping(x) + wrapping(y);
  if constexpr (MERGE == product) return wrapping(x) * wrapping(y);
  if constexpr (MERGE == largest) return maximum(x, y);
  if constexpr (MERGE == smallest) return minimum(x, y);
}

// The grid's second axis cuts long lines into chunks, and y has a leading axis for them.
template <Merge MERGE, class X, class Total, class Y>
__global__ void reduce(const X* __restrict__ x, const Total* neutral, Y* y, Lines lines, Team team, Word divisor) {
  const Index line = team.number(), length = lines.length_of(line), start = lines.start(line);
  const Index members = team.members, inner = lines.inner;
  Total total = *neutral;
#pragma unroll 4
  for (Index at = blockIdx.y * members + team.member(); at < length; at += gridDim.y * members) {
    total = merge<MERGE>(total, Total(x[start + at * inner]));
  }
  total = team.combine(total, [](Total a, Total b) { return merge<MERGE>(a, b); });
  if (line >= lines.count || team.member() != 0) return;
  if constexpr (MERGE == sum) total /= Total(divisor);
  y[blockIdx.y * Index(lines.count) + line] = Y(total);
}

template <class T>
struct Candidate {
  T value;
  Index at;  // negative for none
};

// NaN beats every number, and the earlier of two equals wins.
template <bool LARGEST, class T>
__device__ Candidate<T> better(Candidate<T> a, Candidate<T> b) {
  if (a.at < 0 || b.at < 0) return a.at < 0 ? b : a;
  const Candidate<T> early = a.at < b.at ? a : b, late = a.at < b.at ? b : a;
  const bool beaten = LARGEST ? late.value > early.value : late.value < early.value;
  return beaten || (late.value != late.value && early.value == early.value) ? late : early;
}

template <bool LARGEST, class X, class Y>
__global__ void find_extreme(const X* __restrict__ x, Y* y, Lines lines, Team team) {
  using Best = Candidate<Wide<X>>;
  const Index line = team.number(), length = lines.length_of(line), start = lines.start(line);
  Best best{{}, -1};
  for (Index at = team.member(); at < length; at += Index(team.members)) {
    best = better<LARGEST>(best, Best{Wide<X>(x[start + at * Index(lines.inner)]), at});
  }
  best = team.combine(best, [](Best a, Best b) { return better<LARGEST>(a, b); });
  if (line < lines.count && team.member() == 0) y[line] = Y(best.at);
}

// Each round finds the best of those that the last round's winner beats. The lines lie along the last axis.
template <class X>
__global__ void top_k(const X* __restrict__ x, X* values, int64* indexes, Lines lines, Team team, Word k) {
  using Best = Candidate<Wide<X>>;
  const Index line = team.number(), length = lines.length_of(line), start = lines.start(line);
  Best winner{{}, -1};
  for (Index rank = 0; rank < k; ++rank) {
    Best best{{}, -1};
    for (Index at = team.member(); at < length; at += Index(team.members)) {
      const Best candidate{Wide<X>(x[start + at]), at};
      if (rank == 0 || better<true>(winner, candidate).at != at) best = better<true>(best, candidate);
    }
    winner = team.combine(best, [](Best a, Best b) { return better<true>(a, b); });
    if (line >= lines.count || team.member() != 0) continue;
    values[line * k + rank] = x[start + winner.at];
    indexes[line * k + rank] = winner.at;
  }
}

template <bool LOGARITHM, class X>
__global__ void softmax(const X* __restrict__ x, X* __restrict__ y, Lines lines, Team team) {
  using T = Wide<X>;
  const Index line = team.number(), length = lines.length_of(line), start = lines.start(line);
  const auto for_each_share = [&](auto visit) {
    for (Index at = team.member(); at < length; at += Index(team.members)) visit(start + at * Index(lines.inner));
  };
  T peak = -infinity(), total = 0;
  for_each_share([&](Index at) { peak = maximum(peak, T(x[at])); });
  peak = team.combine(peak, [](T a, T b) { return maximum(a, b); });
  for_each_share([&](Index at) { total += exp(T(x[at]) - peak); });
  total = team.combine(total, [](T a, T b) { return a + b; });
  for_each_share([&](Index at) { y[at] = X(LOGARITHM ? T(x[at]) - peak - log(total) : exp(T(x[at]) - peak) / total); });
}

// Running totals, one thread to a line. They are added in order, so they round as on the host.
template <Merge MERGE, class X>
__global__ void accumulate(const X* __restrict__ x, X* __restrict__ y, Lines lines, Word exclusive, Word reverse) {
  const Index line = thread_number(), length = lines.length_of(line), start = lines.start(line);
  Wide<X> total = MERGE == product;
#pragma unroll 8
  for (Index step = 0; step < length; ++step) {
    const Index at = start + (reverse ? length - 1 - step : step) * Index(lines.inner);
    const Wide<X> before = total;
    total = merge<MERGE>(total, Wide<X>(x[at]));
    y[at] = X(exclusive ? before : total);
  }
}
