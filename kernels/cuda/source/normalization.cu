// The per-channel sums of batch norm, forward and backward. A first kernel leaves two sums for each chunk
// of each channel, and a second turns them into the factors that a generated `map` applies.
#include <common.cuh>

struct Sums {
  double first, second;
};

// A tensor seen in packs, as (outer, columns, inner). A column's rows are its outer * inner packs. With the
// channels last, a pack's lanes are neighbouring channels. Otherwise they all belong to the column's channel.
struct Columns {
  Word count, rows, inner, lanes_per_channel;

  __device__ Index pack_at(Index column, Index row) const {
    if (inner == 1) return row * Index(count) + column;
    const Index within = peel(row, inner);
    return (row * Index(count) + column) * Index(inner) + within;
  }

  __device__ Index channel_of(Index column, int lane, int width) const {
    return lanes_per_channel == 1 ? column * width + lane : column;
  }
};

// Each thread takes rows of one column. Teams, and then the grid's second axis, share out the rows.
struct Share {
  Index column, first, end, step;

  __device__ Share(const Columns& columns, const Team& team)
      : column(team.number()),
        first(blockIdx.y * Index(team.members) + team.member()),
        end(column < columns.count ? Index(columns.rows) : 0),
        step(gridDim.y * Index(team.members)) {}

  __device__ bool empty() const { return first >= end; }
};

template <int WIDTH>
__device__ void store_chunk(Pack<Sums, WIDTH> sums, Sums* chunks, const Columns& columns, const Team& team) {
  // Laid out by lane, so that neighbouring threads use neighbouring banks.
  __shared__ Sums shared[WIDTH][THREADS];
  const int self = team.member();
  for (int half = int(team.members) / 2; half > 0; half /= 2) {
    if (self >= half && self < 2 * half) FOR_EACH(lane, WIDTH) shared[lane][threadIdx.x] = sums[lane];
    __syncthreads();
    if (self >= half) continue;
    FOR_EACH(lane, WIDTH) {
      const Sums other = shared[lane][threadIdx.x + half * int(team.spacing)];
      sums[lane] = {sums[lane].first + other.first, sums[lane].second + other.second};
    }
  }
  const Index column = team.number();
  if (self != 0 || column >= columns.count) return;
  FOR_EACH(lane, WIDTH) chunks[(column * WIDTH + lane) * gridDim.y + blockIdx.y] = sums[lane];
}

// Sums are taken about a value from the data, so that a large mean cannot swallow the variance.
template <class T>
__device__ T as_pivot(T value) {
  return isfinite(value) ? value : T(0);
}

// Sums d and d * d, where d is the distance from the channel's first element.
template <class X, int WIDTH>
__global__ void sum_moments(const Pack<X, WIDTH>* __restrict__ x, Sums* chunks, Columns columns, Team team) {
  using T = Wide<X>;
  const Share share(columns, team);
  Pack<Sums, WIDTH> sums{};
  if (!share.empty()) {
    // The loop is in single precision, so it needs a pivot that cannot be far from its few values.
    const Pack<X, WIDTH> own = x[columns.pack_at(share.column, share.first)];
    const Pack<X, WIDTH> common = x[columns.pack_at(share.column, 0)];
    T pivot[WIDTH], linear[WIDTH] = {}, square[WIDTH] = {};
    FOR_EACH(lane, WIDTH) pivot[lane] = as_pivot(T(own[lane]));
#pragma unroll 4
    for (Index row = share.first; row < share.end; row += share.step) {
      const Pack<X, WIDTH> values = x[columns.pack_at(share.column, row)];
      FOR_EACH(lane, WIDTH) {
        const T distance = T(values[lane]) - pivot[lane];
        linear[lane] += distance;
        square[lane] = fma(distance, distance, square[lane]);
      }
    }
    const double count = (share.end - share.first + share.step - 1) / share.step;
    FOR_EACH(lane, WIDTH) {
      const double shift = double(pivot[lane]) - as_pivot(T(columns.lanes_per_channel == 1 ? common[lane] : common[0]));
      sums[lane] = {linear[lane] + count * shift, square[lane] + shift * (2.0 * linear[lane] + count * shift)};
    }
  }
  store_chunk(sums, chunks, columns, team);
}

// Sums dy and dy * (x - mean).
template <class X, class Dy, class P, int WIDTH>
__global__ void sum_gradients(const Pack<X, WIDTH>* __restrict__ x, const Pack<Dy, WIDTH>* __restrict__ dy,
                              const P* mean, Sums* chunks, Columns columns, Team team) {
  using T = decltype(Wide<X>() + P());
  const Share share(columns, team);
  Pack<Sums, WIDTH> sums{};
  if (!share.empty()) {
    T center[WIDTH], plain[WIDTH] = {}, weighted[WIDTH] = {};
    FOR_EACH(lane, WIDTH) center[lane] = mean[columns.channel_of(share.column, lane, WIDTH)];
#pragma unroll 4
    for (Index row = share.first; row < share.end; row += share.step) {
      const Index at = columns.pack_at(share.column, row);
      const Pack<X, WIDTH> values = x[at];
      const Pack<Dy, WIDTH> slopes = dy[at];
      FOR_EACH(lane, WIDTH) {
        plain[lane] += T(slopes[lane]);
        weighted[lane] = fma(T(slopes[lane]), T(values[lane]) - center[lane], weighted[lane]);
      }
    }
    FOR_EACH(lane, WIDTH) sums[lane] = {plain[lane], weighted[lane]};
  }
  store_chunk(sums, chunks, columns, team);
}

struct Channels {
  Word count, chunks, samples, spacing;  // `spacing` is the distance between the first elements of two channels.

  __device__ Sums add_chunks(const Sums* __restrict__ sums, const Team& team) const {
    const auto add = [](Sums a, Sums b) { return Sums{a.first + b.first, a.second + b.second}; };
    const Index channel = team.number(), end = channel < count ? Index(chunks) : 0;
    Sums total{};
#pragma unroll 4
    for (Index at = team.member(); at < end; at += Index(team.members)) total = add(total, sums[channel * chunks + at]);
    return team.combine(total, add);
  }
};

// Afterwards y = (x - center) * scale + shift. The shift makes up for the rounding of the center.
template <class X, class P, class T>
__global__ void finish_moments(const Sums* sums, const X* x, const P* gamma, const P* beta, P* mean, P* variance,
                               T* center, T* scale, T* shift, Channels channels, Team team, double epsilon) {
  const Sums total = channels.add_chunks(sums, team);
  const Index channel = team.number();
  if (channel >= channels.count || team.member() != 0) return;
  const double pivot = channels.samples ? as_pivot(Wide<X>(x[channel * channels.spacing])) : 0;
  const double distance = total.first / channels.samples, middle = pivot + distance;
  const double difference = total.second / channels.samples - distance * distance;
  const double spread = difference < 0 ? 0 : difference;
  const double factor = gamma[channel] / sqrt(spread + epsilon);
  mean[channel] = P(middle);
  variance[channel] = P(spread);
  center[channel] = T(middle);
  scale[channel] = T(factor);
  shift[channel] = T(beta[channel] + (T(middle) - middle) * factor);
}

// Afterwards dx = (dy - drift - (x - mean) * tilt) * scale.
template <class P, class T>
__global__ void finish_gradients(const Sums* sums, const P* gamma, const P* inv_std, P* dgamma, P* dbeta, T* drift,
                                 T* tilt, T* scale, Channels channels, Team team) {
  const Sums total = channels.add_chunks(sums, team);
  const Index channel = team.number();
  if (channel >= channels.count || team.member() != 0) return;
  const double inverse = inv_std[channel];
  dgamma[channel] = P(channels.samples ? total.second * inverse : 0);
  dbeta[channel] = P(total.first);
  drift[channel] = T(total.first / channels.samples);
  tilt[channel] = T(total.second * inverse * inverse / channels.samples);
  scale[channel] = T(gamma[channel] * inverse);
}
