#include <cstring>
#include <numeric>

#include "loops/dtypes.h"
#include "loops/indexes.h"
#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

template <typename Index>
const Index* checked(const Picking& picking, const void* indexes) {
  require_below(static_cast<const Index*>(indexes), picking.batch * picking.picks, picking.x.middle);
  return static_cast<const Index*>(indexes);
}

// A thread owns some rows of the result, and passes over the picks of the others.
template <typename T, typename Index>
KernelPtr into_zeros(const Picking& picking, int threads) {
  const int64_t tables = picking.batch * picking.x.outer, rows = picking.x.middle, inner = picking.x.inner;
  threads = threads_for(tables * (rows + picking.picks) * inner, threads);
  return make_kernel([=, picks = picking.picks](void* const* addresses, void*) {
    const Index* indexes = checked<Index>(picking, addresses[1]);
    T* dx = static_cast<T*>(addresses[2]);
    vectorized_for(tables * rows, threads, [=](int64_t begin, int64_t end, int) {
      for (int64_t table = begin / rows; table * rows < end; ++table) {
        const int64_t first = std::max(begin, table * rows), last = std::min(end, (table + 1) * rows);
        const T* dy = static_cast<const T*>(addresses[0]) + table * picks * inner;
        const Index* own = indexes + table / picking.x.outer * picks;
        std::fill(dx + first * inner, dx + last * inner, T{});
        for (int64_t pick = 0; pick < picks; ++pick) {
          const int64_t row = table * rows + own[pick];
          if (row < first || row >= last) continue;
          for (int64_t i = 0; i < inner; ++i)
            dx[row * inner + i] = Plus::join(dx[row * inner + i], dy[pick * inner + i]);
        }
      }
    });
  });
}

// The picks of one row are summed before they are added to it, as they are when the two ops run apart.
template <typename Index>
KernelPtr onto_tensor(const Picking& picking, int threads) {
  const int64_t picks = picking.picks, inner = picking.x.inner, table_size = picking.x.middle * inner;
  const int64_t size = picking.batch * picking.x.size();
  const auto launch = [=](void* const* addresses, void* scratch) {
    const Index* indexes = checked<Index>(picking, addresses[1]);
    const float *dy = static_cast<const float*>(addresses[0]), *x = static_cast<const float*>(addresses[2]);
    float* y = static_cast<float*>(addresses[3]);
    parallel_for(y == x ? 0 : size, threads_for(size, threads),
                 [&](int64_t begin, int64_t end, int) { std::copy(x + begin, x + end, y + begin); });
    int64_t* order = static_cast<int64_t*>(scratch);
    float* sums = reinterpret_cast<float*>(order + picks);
    for (int64_t item = 0; item < picking.batch; ++item, indexes += picks) {
      std::iota(order, order + picks, 0);
      std::sort(order, order + picks,
                [=](int64_t a, int64_t b) { return std::pair(indexes[a], a) < std::pair(indexes[b], b); });
      for (int64_t table = 0; table < picking.x.outer; ++table, dy += picks * inner, y += table_size) {
        for (int64_t next = 0; next < picks;) {
          const int64_t row = indexes[order[next]];
          std::fill_n(sums, inner, 0.0f);
          for (; next < picks && indexes[order[next]] == row; ++next) {
            for (int64_t i = 0; i < inner; ++i) sums[i] += dy[order[next] * inner + i];
          }
          for (int64_t i = 0; i < inner; ++i) y[row * inner + i] += sums[i];
        }
      }
    }
  };
  return make_kernel(launch, picks * sizeof(int64_t) + inner * sizeof(float));
}

}  // namespace

KernelPtr gather_grad(const std::string& dtype, const Picking& picking, int threads) {
  return for_number(dtype, [&]<typename T>(T) {
    return (picking.wide_indexes ? into_zeros<T, int64_t> : into_zeros<T, std::int32_t>)(picking, threads);
  });
}

KernelPtr add_gather_grad(const Picking& picking, int threads) {
  return (picking.wide_indexes ? onto_tensor<int64_t> : onto_tensor<std::int32_t>)(picking, threads);
}

KernelPtr check_indexes(const Picking& picking) {
  return make_kernel([=](void* const* addresses, void*) {
    if (picking.wide_indexes) return void(checked<int64_t>(picking, addresses[0]));
    checked<std::int32_t>(picking, addresses[0]);
  });
}

}  // namespace opgraph::loops
