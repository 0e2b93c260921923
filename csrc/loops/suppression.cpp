// An overlap that equals the threshold must not pass it through a fused multiply-add.
#pragma GCC optimize("fp-contract=off")

#include <algorithm>
#include <cmath>
#include <tuple>

#include "loops/loops.h"

namespace opgraph::loops {
namespace {

struct Box {
  float top, left, bottom, right;

  // Corners may come in either order. A box with NaN overlaps nothing.
  static Box from(const float* corners) {
    if (std::any_of(corners, corners + 4, [](float each) { return each != each; })) return {0, 0, 0, 0};
    const auto [top, bottom] = std::minmax(corners[0], corners[2]);
    const auto [left, right] = std::minmax(corners[1], corners[3]);
    return {top, left, bottom, right};
  }

  float area() const { return (bottom - top) * (right - left); }
};

float overlap(Box a, Box b) {
  const float height = (a.bottom < b.bottom ? a.bottom : b.bottom) - (a.top > b.top ? a.top : b.top);
  const float width = (a.right < b.right ? a.right : b.right) - (a.left > b.left ? a.left : b.left);
  const float shared = height * width, ratio = shared / (a.area() + b.area() - shared);
  return (height > 0) & (shared > 0) ? ratio : 0;
}

bool clashes(const Box& box, const std::vector<Box>& picked, float threshold) {
  constexpr std::size_t kBlock = 16;
  for (std::size_t start = 0; start < picked.size(); start += kBlock) {
    int found = 0;
    for (std::size_t i = start, end = std::min(picked.size(), start + kBlock); i < end; ++i) {
      found |= overlap(box, picked[i]) > threshold;
    }
    if (found) return true;
  }
  return false;
}

struct Candidate {
  float score;
  std::int32_t label, index;
  std::int32_t seen;  // how many of the picked boxes have lowered its score

  bool operator<(const Candidate& other) const {
    return score != other.score ? score < other.score : std::tie(label, index) > std::tie(other.label, other.index);
  }
};

struct Thresholds {
  float overlap, score, sigma;
};

// Calls `take(candidate, corners)` on the picks of one picture, best first. A heap orders no more than are needed.
template <typename Take>
void pick(const Detections& sizes, const float* boxes, const float* scores, Thresholds thresholds, const Take& take) {
  std::vector<Candidate> heap;
  for (std::int32_t index = 0; index < sizes.boxes; ++index) {
    for (std::int32_t label = 0; label < sizes.classes; ++label, ++scores) {
      if (*scores > thresholds.score) heap.push_back({*scores, label, index, 0});
    }
  }
  std::make_heap(heap.begin(), heap.end());
  std::vector<std::vector<Box>> picked(sizes.classes);
  int64_t left = std::min(sizes.limit, sizes.classes * std::min(sizes.limit_per_class, sizes.boxes));
  while (left > 0 && !heap.empty()) {
    std::pop_heap(heap.begin(), heap.end());
    Candidate best = heap.back();
    heap.pop_back();
    auto& rivals = picked[best.label];
    if (std::ssize(rivals) == sizes.limit_per_class) continue;
    const float* corners = boxes + 4 * (sizes.share_boxes ? best.index : best.index * sizes.classes + best.label);
    const Box box = Box::from(corners);
    if (thresholds.sigma > 0) {
      float lowered = best.score;
      for (int64_t i = std::ssize(rivals) - 1; i >= best.seen; --i) {
        const float shared = overlap(box, rivals[i]);
        lowered *= std::exp(-0.5f / thresholds.sigma * shared * shared);
      }
      if (lowered != best.score) {
        if (!(lowered > thresholds.score)) continue;
        heap.push_back({lowered, best.label, best.index, static_cast<std::int32_t>(rivals.size())});
        std::push_heap(heap.begin(), heap.end());
        continue;
      }
    } else if (clashes(box, rivals, thresholds.overlap)) {
      continue;
    }
    rivals.push_back(box);
    take(best, corners);
    --left;
  }
}

template <typename T>
T* at(void* const* addresses, int position) {
  return static_cast<T*>(addresses[position]);
}

}  // namespace

KernelPtr suppress(int64_t boxes, int64_t limit) {
  return make_kernel([=](void* const* addresses, void*) {
    const Thresholds thresholds{*at<float>(addresses, 2), *at<float>(addresses, 3), *at<float>(addresses, 4)};
    std::int32_t& count = *at<std::int32_t>(addresses, 7) = 0;
    pick({1, boxes, 1, true, limit, limit}, at<float>(addresses, 0), at<float>(addresses, 1), thresholds,
         [&](const Candidate& picked, const float*) {
           at<std::int32_t>(addresses, 5)[count] = picked.index;
           at<float>(addresses, 6)[count++] = picked.score;
         });
  });
}

KernelPtr select_detections(const Detections& sizes) {
  return make_kernel([=](void* const* addresses, void*) {
    const Thresholds thresholds{*at<float>(addresses, 2), *at<float>(addresses, 3), 0};
    float *kept_boxes = at<float>(addresses, 4), *kept_scores = at<float>(addresses, 5);
    auto* classes = at<std::int32_t>(addresses, 6);
    std::fill_n(kept_boxes, sizes.pictures * sizes.limit * 4, 0);
    std::fill_n(kept_scores, sizes.pictures * sizes.limit, 0);
    std::fill_n(classes, sizes.pictures * sizes.limit, 0);
    const int64_t scores = sizes.boxes * sizes.classes, corners = 4 * (sizes.share_boxes ? sizes.boxes : scores);
    for (int64_t picture = 0; picture < sizes.pictures; ++picture) {
      std::int32_t& count = at<std::int32_t>(addresses, 7)[picture] = 0;
      pick(sizes, at<float>(addresses, 0) + picture * corners, at<float>(addresses, 1) + picture * scores, thresholds,
           [&](const Candidate& picked, const float* box) {
             const int64_t place = picture * sizes.limit + count++;
             std::copy_n(box, 4, kept_boxes + 4 * place);
             kept_scores[place] = picked.score, classes[place] = picked.label;
           });
    }
  });
}

}  // namespace opgraph::loops
