#include "onednn/operations.h"

#include <string_view>

namespace opgraph::onednn {
namespace {

constexpr auto kDirect = dnnl::algorithm::convolution_direct;
constexpr bool kAllowEmpty = true;

dnnl::primitive_attr attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // The arena holds it, so runs can overlap.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);        // Whatever the environment asks of other libraries.
  return attributes;
}

PrimitivePtr first_fast(dnnl::primitive_desc description, std::vector<int> arguments, int threads) {
  if (!description) return nullptr;
  while (std::string_view(description.impl_info_str()).starts_with("ref")) {
    if (!description.next_impl()) return nullptr;
  }
  return std::make_shared<Primitive>(description, std::move(arguments), threads);
}

// oneDNN counts the positions that a dilation skips.
Sizes gaps(const Window& window) {
  Sizes gaps = window.dilation;
  for (auto& gap : gaps) --gap;
  return gaps;
}

dnnl::convolution_forward::primitive_desc describe_convolution(dnnl::prop_kind kind, const Layout& x, const Layout& w,
                                                               const Layout& bias, const Layout& y,
                                                               const Window& window) {
  return {engine(),      kind,         kDirect,      x,          w, bias, y, window.stride, gaps(window),
          window.before, window.after, attributes(), kAllowEmpty};
}

dnnl::algorithm averaging(bool count_pad) {
  return count_pad ? dnnl::algorithm::pooling_avg_include_padding : dnnl::algorithm::pooling_avg_exclude_padding;
}

dnnl::pooling_forward::primitive_desc describe_avg_pool(dnnl::prop_kind kind, const Layout& x, const Layout& y,
                                                        const Sizes& size, const Window& window, bool count_pad) {
  return {engine(),      kind,         averaging(count_pad), x,          y, window.stride, size, gaps(window),
          window.before, window.after, attributes(),         kAllowEmpty};
}

}  // namespace

PrimitivePtr reorder(const Layout& x, const Layout& y, int threads) {
  const ThreadScope scope(threads);
  const dnnl::reorder::primitive_desc description(engine(), x, engine(), y, attributes());
  return std::make_shared<Primitive>(description, std::vector{DNNL_ARG_FROM, DNNL_ARG_TO}, threads);
}

PrimitivePtr convolution(const Layout& x, const Layout& w, const std::optional<Layout>& bias, const Layout& y,
                         const Window& window, int threads) {
  const ThreadScope scope(threads);
  std::vector arguments{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS};
  if (bias) arguments.push_back(DNNL_ARG_BIAS);
  arguments.push_back(DNNL_ARG_DST);
  return first_fast(describe_convolution(dnnl::prop_kind::forward_inference, x, w, bias.value_or(Layout()), y, window),
                    arguments, threads);
}

PrimitivePtr convolution_data_grad(const Layout& dy, const Layout& w, const Layout& dx, const Window& window,
                                   int threads) {
  const ThreadScope scope(threads);
  const auto forward = describe_convolution(dnnl::prop_kind::forward_training, dx, w, {}, dy, window);
  if (!forward) return nullptr;
  return first_fast(
      dnnl::convolution_backward_data::primitive_desc(engine(), kDirect, dx, w, dy, window.stride, gaps(window),
                                                      window.before, window.after, forward, attributes(), kAllowEmpty),
      {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC}, threads);
}

PrimitivePtr convolution_filter_grad(const Layout& x, const Layout& dy, const Layout& dw, const Window& window,
                                     int threads) {
  const ThreadScope scope(threads);
  const auto forward = describe_convolution(dnnl::prop_kind::forward_training, x, dw, {}, dy, window);
  if (!forward) return nullptr;
  return first_fast(dnnl::convolution_backward_weights::primitive_desc(engine(), kDirect, x, dw, dy, window.stride,
                                                                       gaps(window), window.before, window.after,
                                                                       forward, attributes(), kAllowEmpty),
                    {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS}, threads);
}

PrimitivePtr avg_pool(const Layout& x, const Layout& y, const Sizes& size, const Window& window, bool count_pad,
                      int threads) {
  const ThreadScope scope(threads);
  return first_fast(describe_avg_pool(dnnl::prop_kind::forward_inference, x, y, size, window, count_pad),
                    {DNNL_ARG_SRC, DNNL_ARG_DST}, threads);
}

PrimitivePtr avg_pool_grad(const Layout& dy, const Layout& dx, const Sizes& size, const Window& window, bool count_pad,
                           int threads) {
  const ThreadScope scope(threads);
  const auto forward = describe_avg_pool(dnnl::prop_kind::forward_training, dx, dy, size, window, count_pad);
  if (!forward) return nullptr;
  return first_fast(
      dnnl::pooling_backward::primitive_desc(engine(), averaging(count_pad), dx, dy, window.stride, size, gaps(window),
                                             window.before, window.after, forward, attributes(), kAllowEmpty),
      {DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC}, threads);
}

PrimitivePtr matmul(const Layout& a, const Layout& b, const Layout& y, int threads) {
  const ThreadScope scope(threads);
  return first_fast(dnnl::matmul::primitive_desc(engine(), a, b, y, attributes(), kAllowEmpty),
                    {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, threads);
}

}  // namespace opgraph::onednn
