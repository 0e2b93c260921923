// The matrix product at the heart of the direct and the Winograd convolutions.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"
#include "simd/isa/shuffles.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

constexpr int kStepsAtOnce = 4;  // through the depth, for each turn of the inner loop

// What a vector of weights holds.
struct Form {
  int fold = 1;
  bool bfloat16 = false;
};

// Each row takes a general register too, and eight rows already hide the latency of a multiply-add.
constexpr int most_rows(int vectors) {
  const int fitting = (kRegisters - vectors - 1) / vectors;
  return fitting < 8 ? fitting : 8;
}

// Fills a vector with copies of `kCount` floats, in one load.
template <int kCount>
OPGRAPH_INLINE Vector repeat(const float* from) {
  if constexpr (kCount == 2) {
    using Pairs = std::int64_t __attribute__((vector_size(sizeof(Vector))));
    std::int64_t pair;
    __builtin_memcpy(&pair, from, sizeof pair);
    return reinterpret_cast<Vector>(Pairs{} + pair);
  }
#if defined(__AVX512F__)
  if constexpr (kCount == 4) return _mm512_maskz_broadcast_f32x4(0xFFFF, _mm_loadu_ps(from));
#endif
  return splat(*from);
}

template <bool kBfloat16>
OPGRAPH_INLINE void accumulate(Vector& sum, Vector input, Vector weights) {
  if constexpr (kBfloat16) {
    // Assembly, so that the compiler is never allowed this extension anywhere else.
    asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(input), "v"(weights));
  } else {
    multiply_add(sum, input, weights);
  }
}

constexpr int even_lane(int lane) { return 2 * lane; }
constexpr int odd_lane(int lane) { return 2 * lane + 1; }

// Adds up each `kFold` neighbouring lanes of the first `kVectors`, and moves the totals to the front.
template <int kFold, int kVectors>
OPGRAPH_INLINE void unfold(Vector* sums) {
  if constexpr (kFold > 1) {
    OPGRAPH_UNROLL for (int v = 0; v < kVectors; v += 2) {
      const Vector a = sums[v], b = sums[least(v + 1, kVectors - 1)];
      sums[v / 2] = shuffle<even_lane>(a, b) + shuffle<odd_lane>(a, b);
    }
    unfold<kFold / 2, (kVectors + 1) / 2>(sums);
  }
}

// Ends the sums of the rows from `first` on, which fill `kVectors` each, and stores them.
template <int kVectors, int kRows, int kHeld>
OPGRAPH_INLINE void finish(const Product& product, Index first, const Lanes& last, Vector (&sums)[kRows][kHeld]) {
  const auto load_part = [&](const float* from, int v) {
    return v == kVectors - 1 ? last.load(from + v * kLanes) : load(from + v * kLanes);
  };
  const auto add_rows = [&](const float* from, Index pitch) __attribute__((always_inline)) {
    from += first * pitch;
    OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r, advance(from, pitch)) {
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += load_part(from, v);
    }
  };
  const auto update = [&](const auto& operand_of, const auto& combine) __attribute__((always_inline)) {
    OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector operand = operand_of(v);
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = combine(sums[r][v], operand);
    }
  };
  const auto [low, high] = product.bounds;
  if (product.earlier) add_rows(product.earlier, kVectors * kLanes);
  if (product.bias) update([&](int v) { return load_part(product.bias, v); }, [](Vector a, Vector b) { return a + b; });
  if (product.residual) add_rows(product.residual, product.residual_pitch);
  if (low > -kInfinity) update([=](int) { return splat(low); }, [](Vector a, Vector b) { return at_least(a, b); });
  if (high < kInfinity) update([=](int) { return splat(high); }, [](Vector a, Vector b) { return at_most(a, b); });
  if (product.slope) {
    update([&](int v) { return load_part(product.slope, v); }, [](Vector a, Vector b) { return prelu(a, b); });
  }
  const Index out_pitch = product.out_pitch;
  float* out = product.out + first * out_pitch;
  OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r, advance(out, out_pitch)) {
    OPGRAPH_UNROLL for (int v = 0; v < kVectors - 1; ++v) store(out + v * kLanes, sums[r][v]);
    last.store(out + (kVectors - 1) * kLanes, sums[r][kVectors - 1]);
  }
}

template <int kRows, int kFloats>
OPGRAPH_INLINE void prefetch_rows(const float* from, Index pitch) {
  OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r, advance(from, pitch)) {
    OPGRAPH_UNROLL for (int i = 0; i < kFloats; i += 16) __builtin_prefetch(from + i);
  }
}

// The next weights to prefetch: so many bytes in each turn of the inner loop, with one instruction for each `stride`.
struct Lookahead {
  const char* address;
  Index bytes, stride;
};

// Does the rows from `begin` to `end`, in blocks whose sums stay in registers.
template <int kRows, int kVectors, Form kForm>
void multiply_rows(const Product* product, Index begin, Index end, Lookahead& lookahead) {
  constexpr int kFold = kForm.fold, kResults = (kVectors + kFold - 1) / kFold;
  const Lanes last(product->columns - (kResults - 1) * kLanes);
  for (Index first = begin; first < end; first += kRows) {
    // Fields are cheaper read again than kept, in the few registers that the inner loop leaves.
    advance(product, 0), conceal(first);
    if (product->residual) {
      prefetch_rows<kRows, kResults * kLanes>(product->residual + first * product->residual_pitch,
                                              product->residual_pitch);
    }
    if (product->prefetches_out) {
      prefetch_rows<kRows, kResults * kLanes>(product->out + first * product->out_pitch, product->out_pitch);
    }
    Vector sums[kRows][kVectors];
    const float* rows[kRows];
    OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = Vector{};
      rows[r] = product->input + product->rows[first + r], conceal(rows[r]);
    }
    const float* weights = product->weights;
    const auto step = [&](Index k, int i) __attribute__((always_inline)) {
      Vector factors[kVectors];
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) factors[v] = load(weights + (i * kVectors + v) * kLanes);
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vector input = repeat<kFold>(rows[r] + k + i * kFold);
        OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) accumulate<kForm.bfloat16>(sums[r][v], input, factors[v]);
      }
    };
    const char* ahead = lookahead.address;
    const Run* run = product->runs;
    do {
      Index k = run->offset;
      const Index stop = k + run->length;
      for (const Index last_turn = stop - kStepsAtOnce * kFold; k <= last_turn; conceal(k)) {
        for (Index i = 0; i < lookahead.bytes; i += lookahead.stride) conceal(i), __builtin_prefetch(ahead + i, 0, 2);
        OPGRAPH_UNROLL for (int i = 0; i < kStepsAtOnce; ++i) step(k, i);
        k += kStepsAtOnce * kFold, advance(weights, kStepsAtOnce * kVectors * kLanes), advance(ahead, lookahead.bytes);
      }
      for (; k < stop; k += kFold, conceal(k), advance(weights, kVectors * kLanes)) step(k, 0);
    } while (++run < product->runs + product->run_count);
    lookahead.address = ahead;
    OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) unfold<kFold, kVectors>(sums[r]);
    finish<kResults>(*product, first, last, sums);
  }
}

// One row reads its weights once, so it waits for memory. A core fetches most when it follows several streams.
template <int kVectors>
void multiply_lone_row(const Product& product) {
  constexpr int kStreams = most_rows(kVectors), kWidth = kVectors * kLanes;
  Vector sums[kStreams][kVectors] = {}, total[1][kVectors] = {};
  const float* weights = product.weights;
  for (const Run* run = product.runs; run < product.runs + product.run_count; weights += run++->length * kWidth) {
    const float* const input = product.input + product.rows[0] + run->offset;
    const auto step = [&](Vector* into, Index k) __attribute__((always_inline)) {
      const Vector value = splat(input[k]);
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) {
        multiply_add(into[v], value, load(weights + k * kWidth + v * kLanes));
      }
    };
    const Index length = run->length / kStreams;
    for (Index k = 0; k < length; ++k) {
      OPGRAPH_UNROLL for (int stream = 0; stream < kStreams; ++stream) step(sums[stream], stream * length + k);
    }
    for (Index k = kStreams * length; k < run->length; ++k) step(sums[0], k);
  }
  OPGRAPH_UNROLL for (const auto& stream : sums) {
    OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) total[0][v] += stream[v];
  }
  finish<kVectors>(product, 0, Lanes(product.columns - (kVectors - 1) * kLanes), total);
}

template <int kVectors, Form kForm, int kRows = most_rows(kVectors)>
OPGRAPH_INLINE void multiply_blocks(int rows, const Product& product, Index begin, Index end, Lookahead& lookahead) {
  if (rows == kRows) return multiply_rows<kRows, kVectors, kForm>(&product, begin, end, lookahead);
  if constexpr (kRows > 1) multiply_blocks<kVectors, kForm, kRows - 1>(rows, product, begin, end, lookahead);
}

template <Form kForm, int kVectors = kPanelVectors>
void multiply_panel(Product& product, const Series& series) {
  if constexpr (kVectors > 1) {
    const bool is_narrower = product.columns * kForm.fold <= (kVectors - 1) * kLanes;
    if (is_narrower) return multiply_panel<kForm, kVectors - 1>(product, series);
  }
  if (kForm.fold == 1 && !kForm.bfloat16 && product.is_lone_row) return multiply_lone_row<kVectors>(product);
  // Blocks differ by at most one row, so that no thin one is left over.
  const unsigned count = product.row_count, blocks = (count + most_rows(kVectors) - 1) / most_rows(kVectors);
  const unsigned rows = count / blocks, in_taller_blocks = count % blocks * (rows + 1);
  Index depth = 0;
  for (Index i = 0; i < product.run_count; ++i) depth += product.runs[i].length;
  const Index floats = depth / kForm.fold * kVectors * kLanes;
  constexpr unsigned kTurnBytes = kStepsAtOnce * kVectors * sizeof(Vector);
  const Index ahead_bytes = (kTurnBytes + blocks - 1) / blocks;
  const Index stride = ahead_bytes > 512 ? 128 : 64;  // Lines come in pairs, and asking for each would slow few rows.
  // One block reads the weights as fast as they can come, so a prefetch far ahead would only evict them.
  const Index distance = blocks == 1 ? 1024 : floats;
  for (Index i = 0; i < series.count; ++i) {
    Lookahead lookahead{reinterpret_cast<const char*>(product.weights + distance), ahead_bytes, stride};
    if (in_taller_blocks) multiply_blocks<kVectors, kForm>(rows + 1, product, 0, in_taller_blocks, lookahead);
    multiply_blocks<kVectors, kForm>(rows, product, in_taller_blocks, count, lookahead);
    product.input += series.input_step, product.out += series.out_step, product.weights += floats;
  }
}

}  // namespace

void multiply(Product product, const Series& series) {
#if defined(__AVX512F__)
  if (product.bfloat16) return multiply_panel<Form{.bfloat16 = true}>(product, series);
  if (product.fold == 4) return multiply_panel<Form{4}>(product, series);
#endif
#if defined(__AVX2__)
  if (product.fold == 2) return multiply_panel<Form{2}>(product, series);
#endif
  multiply_panel<Form{}>(product, series);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
