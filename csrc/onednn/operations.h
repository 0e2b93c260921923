// The oneDNN operations in use. Each takes its layouts in the order of the addresses that it runs on.
// All but `reorder` return null where oneDNN has no implementation, or only its slow reference.
#pragma once

#include <optional>

#include "onednn/primitive.h"

namespace opgraph::onednn {

struct Window {
  Sizes stride, dilation, before, after;
};

PrimitivePtr reorder(const Layout& x, const Layout& y, int threads);

PrimitivePtr convolution(const Layout& x, const Layout& w, const std::optional<Layout>& bias, const Layout& y,
                         const Window& window, int threads);
PrimitivePtr convolution_data_grad(const Layout& dy, const Layout& w, const Layout& dx, const Window& window,
                                   int threads);
PrimitivePtr convolution_filter_grad(const Layout& x, const Layout& dy, const Layout& dw, const Window& window,
                                     int threads);

PrimitivePtr avg_pool(const Layout& x, const Layout& y, const Sizes& size, const Window& window, bool count_pad,
                      int threads);
PrimitivePtr avg_pool_grad(const Layout& dy, const Layout& dx, const Sizes& size, const Window& window, bool count_pad,
                           int threads);

PrimitivePtr matmul(const Layout& a, const Layout& b, const Layout& y, int threads);

}  // namespace opgraph::onednn
