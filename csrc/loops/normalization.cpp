// Batch and group norm in two passes. Sums are in double and about a centre, so a large mean costs no accuracy.
#include <algorithm>
#include <cmath>

#include "loops/loops.h"
#include "runtime/vectorize.h"

namespace opgraph::loops {
namespace {

struct Terms {
  double first, second;
};

// The working memory: two sums for each thread and channel, then three coefficients for each channel.
class Workspace {
 public:
  static std::size_t bytes(int64_t channels, int threads) {
    return threads * pitch(channels) * sizeof(double) + 3 * channels * sizeof(float);
  }

  Workspace(void* scratch, int64_t channels, int threads)
      : sums_(static_cast<double*>(scratch)), channels_(channels), threads_(threads) {
    std::fill_n(sums_, threads * pitch(channels), 0.0);
  }

  double* sums(int thread) const { return sums_ + thread * pitch(channels_); }
  float* coefficients(int which) const { return reinterpret_cast<float*>(sums(threads_)) + which * channels_; }

  Terms total(int64_t channel) const {
    Terms total{};
    for (int thread = 0; thread < threads_; ++thread) {
      total.first += sums(thread)[channel], total.second += sums(thread)[channels_ + channel];
    }
    return total;
  }

 private:
  static int64_t pitch(int64_t channels) { return (2 * channels + 15) / 16 * 16; }  // Threads share no cache line.

  double* sums_;
  int64_t channels_;
  int threads_;
};

// Sums `terms(element, channel)` for each channel.
template <typename Function>
void sum_channels(const Around& shape, int threads, const Workspace& workspace, Function terms) {
  const int64_t channels = shape.middle, inner = shape.inner;
  if (inner > 1) {
    return vectorized_for(shape.outer * channels, threads, [=](int64_t begin, int64_t end, int thread) {
      for (int64_t plane = begin; plane < end; ++plane) {
        const int64_t channel = plane % channels;
        double first = 0, second = 0;
#pragma omp simd reduction(+ : first, second)
        for (int64_t i = plane * inner; i < (plane + 1) * inner; ++i) {
          first += terms(i, channel).first, second += terms(i, channel).second;
        }
        workspace.sums(thread)[channel] += first, workspace.sums(thread)[channels + channel] += second;
      }
    });
  }
  vectorized_for(shape.outer, threads, [=](int64_t row, int64_t end, int thread) {
    double* sums = workspace.sums(thread);
    const auto add_rows = [&]<int kRows>() {
      for (; row + kRows <= end; row += kRows) {
#pragma GCC ivdep
        for (int64_t channel = 0; channel < channels; ++channel) {
          double first = sums[channel], second = sums[channels + channel];
          for (int r = 0; r < kRows; ++r) {
            const Terms one = terms((row + r) * channels + channel, channel);
            first += one.first, second += one.second;
          }
          sums[channel] = first, sums[channels + channel] = second;
        }
      }
    };
    add_rows.template operator()<4>();
    add_rows.template operator()<1>();
  });
}

// Sets each element of y to `value(element, channel)`.
template <typename Function>
void map_channels(const Around& shape, int threads, float* y, Function value) {
  const int64_t channels = shape.middle, inner = shape.inner;
  vectorized_for(inner > 1 ? shape.outer * channels : shape.outer, threads, [=](int64_t begin, int64_t end, int) {
    for (int64_t line = begin; line < end; ++line) {
      if (inner > 1) {
#pragma GCC ivdep
        for (int64_t i = line * inner; i < (line + 1) * inner; ++i) y[i] = value(i, line % channels);
      } else {
#pragma GCC ivdep
        for (int64_t c = 0; c < channels; ++c) y[line * channels + c] = value(line * channels + c, c);
      }
    }
  });
}

}  // namespace

KernelPtr normalize_batch(const Around& shape, double epsilon, int threads) {
  threads = threads_for(shape.size(), threads);
  const auto launch = [=](void* const* addresses, void* scratch) {
    const auto at = [&](int position) { return static_cast<float*>(addresses[position]); };
    const float *x = at(0), *gamma = at(1), *beta = at(2);
    float *y = at(3), *mean = at(4), *variance = at(5);
    const Workspace workspace(scratch, shape.middle, threads);
    float *centre = workspace.coefficients(0), *scale = workspace.coefficients(1), *shift = workspace.coefficients(2);

    for (int64_t c = 0; c < shape.middle; ++c) centre[c] = std::isfinite(x[c * shape.inner]) ? x[c * shape.inner] : 0;
    sum_channels(shape, threads, workspace, [=](int64_t i, int64_t c) {
      const double offset = static_cast<double>(x[i]) - centre[c];
      return Terms{offset, offset * offset};
    });
    const double count = shape.outer * shape.inner;
    for (int64_t c = 0; c < shape.middle; ++c) {
      const Terms total = workspace.total(c);
      const double offset = total.first / count, exact_mean = centre[c] + offset;
      const double spread = std::max(total.second / count - offset * offset, 0.0);
      const double factor = gamma[c] / std::sqrt(spread + epsilon);
      mean[c] = exact_mean, variance[c] = spread, scale[c] = factor;
      shift[c] = beta[c] - (exact_mean - mean[c]) * factor;  // What rounding took from the mean.
    }
    map_channels(shape, threads, y, [=](int64_t i, int64_t c) { return (x[i] - mean[c]) * scale[c] + shift[c]; });
  };
  return make_kernel(launch, Workspace::bytes(shape.middle, threads));
}

KernelPtr normalize_batch_grad(const Around& shape, int threads) {
  threads = threads_for(shape.size(), threads);
  const auto launch = [=](void* const* addresses, void* scratch) {
    const auto at = [&](int position) { return static_cast<float*>(addresses[position]); };
    const float *x = at(0), *dy = at(1), *gamma = at(2), *mean = at(3), *inv_std = at(4);
    float *dx = at(5), *dgamma = at(6), *dbeta = at(7);
    const Workspace workspace(scratch, shape.middle, threads);
    float *scale = workspace.coefficients(0), *level = workspace.coefficients(1), *slope = workspace.coefficients(2);

    sum_channels(shape, threads, workspace,
                 [=](int64_t i, int64_t c) { return Terms{dy[i], static_cast<double>(dy[i]) * (x[i] - mean[c])}; });
    const double count = shape.outer * shape.inner;
    for (int64_t c = 0; c < shape.middle; ++c) {
      const Terms total = workspace.total(c);
      dbeta[c] = total.first, dgamma[c] = total.second * inv_std[c];
      scale[c] = gamma[c] * inv_std[c], level[c] = total.first / count;
      slope[c] = total.second * inv_std[c] * inv_std[c] / count;
    }
    map_channels(shape, threads, dx,
                 [=](int64_t i, int64_t c) { return (dy[i] - level[c] - (x[i] - mean[c]) * slope[c]) * scale[c]; });
  };
  return make_kernel(launch, Workspace::bytes(shape.middle, threads));
}

KernelPtr normalize_groups(const Around& shape, int64_t groups, double epsilon, bool has_gamma, bool has_beta,
                           int threads) {
  const Around item{shape.middle, shape.inner, 1};
  const int64_t channels = item.middle, width = channels / groups;
  threads = threads_for(item.size(), threads);
  const auto launch = [=](void* const* addresses, void* scratch) {
    const auto at = [&](int position) { return static_cast<float*>(addresses[position]); };
    const float *gamma = has_gamma ? at(1) : nullptr, *beta = has_beta ? at(1 + has_gamma) : nullptr;
    for (int64_t start = 0; start < shape.size(); start += item.size()) {
      const float* x = at(0) + start;
      const Workspace workspace(scratch, channels, threads);
      float *centre = workspace.coefficients(0), *scale = workspace.coefficients(1), *shift = workspace.coefficients(2);
      for (int64_t c = 0; c < channels; ++c) centre[c] = x[c / width * width];
      sum_channels(item, threads, workspace, [=](int64_t i, int64_t c) {
        const double offset = static_cast<double>(x[i]) - centre[c];
        return Terms{offset, offset * offset};
      });
      for (int64_t first = 0; first < channels; first += width) {
        double sum = 0, squares = 0;
        for (int64_t c = first; c < first + width; ++c) {
          sum += workspace.total(c).first, squares += workspace.total(c).second;
        }
        const double count = item.outer * width, offset = sum / count, mean = centre[first] + offset;
        const double inverse = 1 / std::sqrt(std::max(squares / count - offset * offset, 0.0) + epsilon);
        for (int64_t c = first; c < first + width; ++c) {
          const double factor = gamma ? gamma[c] * inverse : inverse;
          centre[c] = mean, scale[c] = factor;
          shift[c] = (beta ? beta[c] : 0) - (mean - centre[c]) * factor;
        }
      }
      map_channels(item, threads, at(1 + has_gamma + has_beta) + start,
                   [=](int64_t i, int64_t c) { return (x[i] - centre[c]) * scale[c] + shift[c]; });
    }
  };
  return make_kernel(launch, Workspace::bytes(channels, threads));
}

KernelPtr add_bias(const Around& shape, int threads) {
  return make_kernel([=](void* const* addresses, void*) {
    const float *x = static_cast<const float*>(addresses[0]), *bias = static_cast<const float*>(addresses[1]);
    map_channels(shape, threads_for(shape.size(), threads), static_cast<float*>(addresses[2]),
                 [=](int64_t i, int64_t c) { return x[i] + bias[c]; });
  });
}

}  // namespace opgraph::loops
