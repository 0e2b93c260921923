// Attention for a block of queries at a time, whose scores stay in the cache between the two products.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"
#include "simd/isa/shuffles.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

constexpr Index kPanel = kPanelVectors * kLanes;
constexpr Index kMostUnpackedQueries = 2;  // for one head of keys; more repay packing it
constexpr float kVanishingExponent = -88;  // below it, exp_of_negative gives zero

// How a thread's scratch is divided.
struct Space {
  explicit Space(const Attention& attention)
      : is_packed(attention.heads / attention.groups * attention.queries > kMostUnpackedQueries),
        score_pitch(round_up(attention.keys, 32) + 16),  // an odd number of lines, so that rows share no cache set
        key_floats(is_packed ? round_up(attention.keys, 16) * attention.depth : 0),
        value_floats(is_packed ? attention.keys * round_up(attention.width, 16) : 0) {}

  bool is_packed;
  Index score_pitch, key_floats, value_floats;
};

template <typename T>
T* row_of(T* tensor, const Strides& strides, Index item, Index head, Index row) {
  return tensor + item * strides.item + head * strides.head + row * strides.row;
}

// Writes panels of [depth][key].
void pack_keys(const Attention& attention, const float* from, float* to) {
  const Index keys = attention.keys, depth = attention.depth, pitch = attention.key.row;
  for (Index key = 0; key < keys; key += kLanes) {
    const Index first = key / kPanel * kPanel, width = least(kPanel, round_up(keys - first, kLanes));
    for_each_vector(depth, [&](Index start, auto lanes) {
      Vector square[kLanes];
      OPGRAPH_UNROLL for (int i = 0; i < kLanes; ++i) {
        square[i] = lanes.load(from + least(key + i, keys - 1) * pitch + start);
      }
      transpose(square);
      float* column = to + first * depth + start * width + key - first;
      OPGRAPH_UNROLL for (int i = 0; i < kLanes; ++i) {
        if (start + i < depth) store(column + i * width, square[i]);
      }
    });
  }
}

// Writes panels of [key][column], and returns whether all values are finite.
bool pack_values(const Attention& attention, const float* from, float* to) {
  const Index keys = attention.keys, pitch = attention.value.row;
  Integers is_special{};
  for (Index first = 0; first < attention.width; first += kPanel) {
    const Index columns = least(kPanel, attention.width - first), width = round_up(columns, kLanes);
    for (Index key = 0; key < keys; ++key, to += width) {
      for_each_vector(columns, [&](Index i, auto lanes) {
        const Vector value = lanes.load(from + key * pitch + first + i);
        is_special |= ~(abs(value) < kInfinity);
        store(to + i, value);
      });
    }
  }
  return !any(is_special);
}

// Returns after how many of the first `seen` keys the rows keep no more. Their products need not be computed.
Index kept_keys(const Attention& attention, const std::uint8_t* keep, Index rows, Index seen) {
  if (!keep || !attention.keep.key) return seen;
  Index kept = 0;
  for (Index row = attention.keep.row ? rows : 1; row-- > 0;) {
    const std::uint8_t* flags = keep + row * attention.keep.row;
    std::uint8_t keeps_more = 0;
    for (Index i = kept; i < seen; ++i) keeps_more |= flags[i];
    if (keeps_more) {
      for (kept = seen; !flags[kept - 1];) --kept;
    }
  }
  return kept;
}

void drop_unkept(const Attention& attention, const std::uint8_t* __restrict keep, float* __restrict row, Index seen) {
  if (attention.keep.key) {
    for (Index i = 0; i < seen; ++i) row[i] = keep[i] ? row[i] : 0;
  } else if (!*keep) {
    for (Index i = 0; i < seen; ++i) row[i] = 0;
  }
}

// Turns the first `seen` products of a row into the softmax's weights, and the others up to `count` into zeros.
// Returns after how many keys all weights are zero, which is where a causal or a padding mask begins.
Index weigh(const Attention& attention, const float* mask, float* row, Index seen, Index count) {
  const float scale = attention.scale;
  Vector top = splat(-kInfinity), total{};
  const auto score = [&](const auto& mask_at) {
    for_each_vector(seen, [&](Index i, auto lanes) {
      Vector scores = rounded(load(row + i) * scale) + mask_at(i, lanes);
      if (i + kLanes > seen) scores = lane_numbers() < static_cast<int>(seen - i) ? scores : splat(-kInfinity);
      top = at_least(top, scores);
      store(row + i, scores);
    });
  };
  if (mask && attention.mask.key) {
    score([=](Index i, auto lanes) { return lanes.load(mask + i); });
  } else {
    score([all = splat(mask ? *mask : 0)](Index, auto) { return all; });
  }
  top = across_lanes(top, [](Vector a, Vector b) { return at_least(a, b); });
  Index weighed = round_up(seen, kLanes), i = 0;
  while (weighed > kLanes && !any(~(load(row + weighed - kLanes) - top < kVanishingExponent))) weighed -= kLanes;
  for (; i < weighed; i += kLanes) {
    const Vector powers = exp_of_negative(load(row + i) - top);
    total += powers;
    store(row + i, powers);
  }
  const Vector share = 1 / sum_of_lanes(total);
  for (i = 0; i < weighed; i += kLanes) store(row + i, load(row + i) * share);
  for (; i < count; i += kLanes) store(row + i, Vector{});
  return least(weighed, seen);
}

void score_unpacked(const Attention& attention, const float* query, const float* keys, float* scores) {
  const Index count = attention.keys, pitch = attention.key.row;
  for (Index key = 0; key < count; key += kLanes) {
    Vector sums[kLanes] = {};
    for_each_vector(attention.depth, [&](Index start, auto lanes) {
      OPGRAPH_UNROLL for (int i = 0; i < kLanes; ++i) {
        sums[i] += lanes.load(query + start) * lanes.load(keys + least(key + i, count - 1) * pitch + start);
      }
    });
    transpose(sums);
    OPGRAPH_UNROLL for (int i = 1; i < kLanes; ++i) sums[0] += sums[i];
    store(scores + key, sums[0]);
  }
}

void mix_unpacked(const Attention& attention, const float* weights, const float* values, float* y) {
  constexpr int kKeysAtOnce = 8;
  const Index count = attention.keys, pitch = attention.value.row;
  for (Index first = 0; first < count; first += kKeysAtOnce) {
    const Index end = least(first + kKeysAtOnce, count);
    for_each_vector(attention.width, [&](Index i, auto lanes) {
      Vector sum = first ? lanes.load(y + i) : Vector{};
      for (Index key = first; key < end; ++key) sum += weights[key] * lanes.load(values + key * pitch + i);
      lanes.store(y + i, sum);
    });
  }
}

// out = rows x the first `depth` rows and `columns` columns of packed panels, which have `packed_depth` rows.
void multiply_packed(const float* input, Index pitch, Index count, const float* panels, Index packed_depth, Index depth,
                     Index columns, float* out, Index out_pitch) {
  Index rows[kMostAttentionRows];
  for (Index i = 0; i < count; ++i) rows[i] = i * pitch;
  const Run run{0, depth};
  for (Index first = 0; first < columns; first += kPanel) {
    multiply({input, rows, count, &run, 1, panels + first * packed_depth, least(kPanel, columns - first), out + first,
              out_pitch});
  }
}

}  // namespace

Index attention_scratch(const Attention& attention) {
  const Space space(attention);
  return space.key_floats + space.value_floats + attention.block_rows * space.score_pitch;
}

void attend(const Attention& attention, const AttentionOperands& operands, Index begin, Index end, float* scratch) {
  const Space space(attention);
  float *packed_keys = scratch, *packed_values = packed_keys + space.key_floats;
  float* scores = packed_values + space.value_floats;
  const Index keys = attention.keys, depth = attention.depth, group_heads = attention.heads / attention.groups;
  const Index blocks = (attention.queries + attention.block_rows - 1) / attention.block_rows;
  bool are_values_finite = false;
  for (Index block = begin; block < end; ++block) {
    const Index item = block / blocks / attention.heads, head = block / blocks % attention.heads;
    const Index first = block % blocks * attention.block_rows;
    const Index count = least(attention.block_rows, attention.queries - first);
    const float* query = row_of(operands.query, attention.query, item, head, first);
    const float* key = row_of(operands.key, attention.key, item, head / group_heads, 0);
    const float* value = row_of(operands.value, attention.value, item, head / group_heads, 0);
    float* y = row_of(operands.y, attention.y, item, head, first);
    const auto* keep = operands.keep ? row_of(operands.keep, attention.keep, item, head, first) : nullptr;
    const auto weigh_row = [&](Index i, Index columns) {
      const float* mask = operands.mask ? row_of(operands.mask, attention.mask, item, head, first + i) : nullptr;
      const Index seen = attention.causal ? least(first + i + 1, keys) : keys;
      if (keep) drop_unkept(attention, keep + i * attention.keep.row, scores + i * space.score_pitch, seen);
      return weigh(attention, mask, scores + i * space.score_pitch, seen, columns);
    };
    if (!space.is_packed) {
      for (Index i = 0; i < count; ++i) {
        score_unpacked(attention, query + i * attention.query.row, key, scores + i * space.score_pitch);
        weigh_row(i, keys);
        mix_unpacked(attention, scores + i * space.score_pitch, value, y + i * attention.y.row);
      }
      continue;
    }
    if (block == begin || block % (blocks * group_heads) == 0) {
      pack_keys(attention, key, packed_keys);
      are_values_finite = pack_values(attention, value, packed_values);
    }
    const Index seen = attention.causal ? least(first + count, keys) : keys;
    const Index scored = least(round_up(kept_keys(attention, keep, count, seen), kPanel), round_up(keys, kLanes));
    multiply_packed(query, attention.query.row, count, packed_keys, depth, depth, scored, scores, space.score_pitch);
    Index mixed = are_values_finite ? 1 : keys;  // A weight of zero does not hide NaN or infinity.
    for (Index i = 0; i < count; ++i) mixed = most(mixed, weigh_row(i, are_values_finite ? seen : keys));
    multiply_packed(scores, space.score_pitch, count, packed_values, keys, mixed, attention.width, y, attention.y.row);
  }
}

}  // namespace opgraph::simd::OPGRAPH_ISA
