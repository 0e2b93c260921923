// Normalises each row of a matrix. One team takes a row, which stays in the cache between its passes.
#include <common.cuh>

template <class T>
struct Pair {
  T first, second;
};

struct Rows {
  Word count, packs;
  Team team;

  // Calls visit(column, place), in packs, for this thread's share of its row.
  template <class Visit>
  __device__ void for_each_share(Visit visit) const {
    const Index row = team.number(), end = row < count ? Index(packs) : 0;
#pragma unroll 4
    for (Index column = team.member(); column < end; column += Index(team.members)) {
      visit(column, row * Index(packs) + column);
    }
  }

  template <int WIDTH, class T>
  __device__ Pair<T> means(Pair<T> sums) const {
    sums = team.combine(sums, [](Pair<T> a, Pair<T> b) { return Pair<T>{a.first + b.first, a.second + b.second}; });
    return {sums.first / T(packs * WIDTH), sums.second / T(packs * WIDTH)};
  }
};

// A row's statistics. The mean is center + drift, where the second makes up for the rounding of the first.
template <class T>
struct Standardizer {
  T center, drift, scale;

  template <class X, int WIDTH>
  __device__ Standardizer(const Pack<X, WIDTH>* __restrict__ x, const Rows& rows, double epsilon) : center(0) {
    center = moments(x, rows).first;
    const Pair<T> around = moments(x, rows);
    const T variance = around.second - around.first * around.first;
    drift = around.first;
    scale = 1 / sqrt((variance < 0 ? T(0) : variance) + T(epsilon));
  }

  template <class X, int WIDTH>
  __device__ Pair<T> moments(const Pack<X, WIDTH>* __restrict__ x, const Rows& rows) const {
    Pair<T> sums{};
    rows.for_each_share([&](Index, Index place) {
      const Pack<X, WIDTH> values = x[place];
      FOR_EACH(lane, WIDTH) {
        const T distance = T(values[lane]) - center;
        sums = {sums.first + distance, fma(distance, distance, sums.second)};
      }
    });
    return rows.template means<WIDTH>(sums);
  }

  __device__ T operator()(T value) const { return (value - center - drift) * scale; }
};

template <class T, class P, int WIDTH>
__device__ Pack<T, WIDTH> load_or(const Pack<P, WIDTH>* __restrict__ vector, Index column, T absent) {
  Pack<P, WIDTH> stored{};
  if (vector) stored = vector[column];
  Pack<T, WIDTH> values;
  FOR_EACH(lane, WIDTH) values[lane] = vector ? T(stored[lane]) : absent;
  return values;
}

// `gamma` and `beta` may be null, here and below.
template <class X, class G, class B, class Y, int WIDTH>
__global__ void layer_norm(const Pack<X, WIDTH>* __restrict__ x, const Pack<G, WIDTH>* __restrict__ gamma,
                           const Pack<B, WIDTH>* __restrict__ beta, Pack<Y, WIDTH>* __restrict__ y, Rows rows,
                           double epsilon) {
  using T = decltype(Wide<X>() + Wide<G>() + Wide<B>());
  const Standardizer<T> standard(x, rows, epsilon);
  rows.for_each_share([&](Index column, Index place) {
    const Pack<X, WIDTH> values = x[place];
    const Pack<T, WIDTH> factors = load_or(gamma, column, T(1)), shifts = load_or(beta, column, T(0));
    Pack<Y, WIDTH> results;
    FOR_EACH(lane, WIDTH) results[lane] = Y(fma(standard(T(values[lane])), factors[lane], shifts[lane]));
    y[place] = results;
  });
}

// With h the standardized x and s = dy * gamma, dx = (s - mean(s) - h * mean(s * h)) * scale.
template <class X, class Dy, class G, class Dx, int WIDTH>
__global__ void layer_norm_grad(const Pack<X, WIDTH>* __restrict__ x, const Pack<Dy, WIDTH>* __restrict__ dy,
                                const Pack<G, WIDTH>* __restrict__ gamma, Pack<Dx, WIDTH>* __restrict__ dx, Rows rows,
                                double epsilon) {
  using T = decltype(Wide<X>() + Wide<G>());
  const Standardizer<T> standard(x, rows, epsilon);
  const auto for_each_lane = [&](Index column, Index place, auto visit) {
    const Pack<X, WIDTH> values = x[place];
    const Pack<Dy, WIDTH> slopes = dy[place];
    const Pack<T, WIDTH> factors = load_or(gamma, column, T(1));
    FOR_EACH(lane, WIDTH) visit(lane, standard(T(values[lane])), T(slopes[lane]) * factors[lane]);
  };
  Pair<T> sums{};
  rows.for_each_share([&](Index column, Index place) {
    for_each_lane(column, place, [&](int, T h, T s) { sums = {sums.first + s, fma(s, h, sums.second)}; });
  });
  const Pair<T> means = rows.template means<WIDTH>(sums);
  rows.for_each_share([&](Index column, Index place) {
    Pack<Dx, WIDTH> results;
    for_each_lane(column, place, [&](int lane, T h, T s) {
      results[lane] = Dx((s - means.first - h * means.second) * standard.scale);
    });
    dx[place] = results;
  });
}
