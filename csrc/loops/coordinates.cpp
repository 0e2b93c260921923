#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>

#include "loops/dtypes.h"
#include "loops/loops.h"

namespace opgraph::loops {
namespace {

// NaN wins, as in NumPy.
template <bool kLargest>
struct Extreme {
  template <typename T>
  static T join(T a, T b) {
    return (kLargest ? a > b : a < b) || a != a ? a : b;
  }
};

using Combine = void (*)(std::byte* row, const std::byte* update, int64_t bytes);

void replace(std::byte* row, const std::byte* update, int64_t bytes) { std::memcpy(row, update, bytes); }

template <typename Op, typename T>
void combine(std::byte* row, const std::byte* update, int64_t bytes) {
  T* y = reinterpret_cast<T*>(row);
  for (std::size_t i = 0; i < bytes / sizeof(T); ++i) y[i] = Op::join(y[i], reinterpret_cast<const T*>(update)[i]);
}

template <typename Number>
std::string listed(const Number* numbers, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += (i ? ", " : "") + std::to_string(numbers[i]);
  return text;
}

template <typename Index>
KernelPtr scatter_by(Combine put, const Scattering& scattering) {
  const auto first = scattering.shape.begin(), rest = first + scattering.depth;
  const int64_t rows = std::accumulate(first, rest, int64_t{1}, std::multiplies{});
  const int64_t bytes = std::accumulate(rest, scattering.shape.end(), scattering.item_bytes, std::multiplies{});
  return make_kernel([=](void* const* addresses, void*) {
    const auto& shape = scattering.shape;
    auto* y = static_cast<std::byte*>(addresses[3]);
    if (y != addresses[0]) std::memcpy(y, addresses[0], rows * bytes);
    for (int64_t point = 0; point < scattering.points; ++point) {
      const Index* at = static_cast<const Index*>(addresses[1]) + point * scattering.depth;
      int64_t row = 0;
      for (int64_t axis = 0; axis < scattering.depth; ++axis) {
        if (at[axis] < 0 || at[axis] >= shape[axis]) {
          throw std::out_of_range("the coordinates [" + listed(at, scattering.depth) + "] are outside the shape (" +
                                  listed(shape.data(), shape.size()) + (shape.size() == 1 ? ",)" : ")"));
        }
        row = row * shape[axis] + at[axis];
      }
      put(y + row * bytes, static_cast<const std::byte*>(addresses[2]) + point * bytes, bytes);
    }
  });
}

// Returns -1 if a size is negative, or the product overflows.
int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = std::ranges::count(shape, 0) == 0;
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, size, &count)) return -1;
  }
  return count;
}

// Gives a lone -1 whatever is left, and returns whether the two shapes then hold as many elements.
bool complete(std::span<int64_t> wanted, std::span<const int64_t> shape) {
  const int64_t count = element_count(shape);
  if (std::ranges::count(wanted, -1) == 1) {
    int64_t& open = *std::ranges::find(wanted, -1) = 1;
    const int64_t others = element_count(wanted);
    open = others > 0 && count >= 0 ? count / others : -1;
  }
  if (count >= 0) return count == element_count(wanted);
  return std::ranges::equal(wanted, shape) && std::ranges::min(shape) >= 0;
}

}  // namespace

KernelPtr scatter(const std::string& how, const std::string& dtype, const Scattering& scattering) {
  const auto make = scattering.wide_indexes ? scatter_by<int64_t> : scatter_by<std::int32_t>;
  if (how == "replace") return make(replace, scattering);
  return for_number(dtype, [&]<typename T>(T) {
    if (how == "sum") return make(combine<Plus, T>, scattering);
    if (how == "prod") return make(combine<Times, T>, scattering);
    return make(how == "max" ? combine<Extreme<true>, T> : combine<Extreme<false>, T>, scattering);
  });
}

KernelPtr find_true(const std::vector<int64_t>& shape, int64_t count) {
  const int64_t size = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
  return make_kernel([=](void* const* addresses, void*) {
    const auto* x = static_cast<const std::uint8_t*>(addresses[0]);
    auto* y = static_cast<int64_t*>(addresses[1]);
    std::vector<int64_t> at(shape.size());
    // The count also bounds the writes, should another thread change x.
    for (int64_t i = 0, last = 0, left = count; left > 0 && i < size; ++i) {
      for (std::uint64_t word; i + 8 < size && (std::memcpy(&word, x + i, 8), word == 0);) i += 8;
      if (!x[i]) continue;
      for (int64_t carry = i - last, axis = shape.size() - 1; carry > 0; --axis) {
        if ((at[axis] += carry) < shape[axis]) break;
        carry = at[axis] / shape[axis], at[axis] %= shape[axis];
      }
      for (const int64_t coordinate : at) *y++ = coordinate;
      last = i, --left;
    }
  });
}

KernelPtr reshape_coordinates(int64_t points, int64_t rank, int64_t new_rank) {
  return make_kernel([=](void* const* addresses, void*) {
    const auto *x = static_cast<const int64_t*>(addresses[0]), *wanted = static_cast<const int64_t*>(addresses[2]);
    auto* y = static_cast<int64_t*>(addresses[3]);
    const std::span shape(static_cast<const int64_t*>(addresses[1]), rank);
    const std::span sizes(static_cast<int64_t*>(addresses[4]), new_rank);
    std::copy_n(wanted, new_rank, sizes.begin());
    if (!complete(sizes, shape)) {
      throw std::invalid_argument("a tensor of the shape [" + listed(shape.data(), rank) + "] cannot take the shape [" +
                                  listed(wanted, new_rank) + "]");
    }
    if (std::ranges::equal(shape, sizes)) return void(std::copy_n(x, points * rank, y));
    for (int64_t point = 0; point < points; ++point, y += new_rank) {
      int64_t place = 0;
      for (const int64_t size : shape) place = Plus::join(Times::join(place, size), *x++);
      for (int64_t axis = new_rank, stride = 1; axis--; stride = Times::join(stride, sizes[axis])) {
        const int64_t size = std::max<int64_t>(sizes[axis], 1), step = std::max<int64_t>(stride, 1);
        const int64_t rest = (place / step - (place % step < 0)) % size;
        y[axis] = rest < 0 ? rest + size : rest;
      }
    }
  });
}

}  // namespace opgraph::loops
