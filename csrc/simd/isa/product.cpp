// The matrix product at the heart of the direct and the Winograd convolutions.

#include "simd/isa/functions.h"
#include "simd/isa/routines.h"

namespace opgraph::simd::OPGRAPH_ISA {
namespace {

// Each row takes a general register too, and eight rows already hide the latency of a multiply-add.
constexpr int most_rows(int vectors) {
  const int fitting = (kRegisters - vectors - 1) / vectors;
  return fitting < 8 ? fitting : 8;
}

template <bool kPairs>
OPGRAPH_INLINE void accumulate(Vector& sum, Vector input, Vector weights) {
  if constexpr (kPairs) {
    // Assembly, so that the compiler is never allowed this extension anywhere else.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(input), "v"(weights));
  } else {
    sum += input * weights;
  }
}

// The address of the next weights to prefetch, and how far it moves for each step in depth.
struct Lookahead {
  std::uintptr_t address, step;
};

// Does the rows from `begin` to `end`, in blocks whose sums stay in registers.
template <int kRows, int kVectors, bool kPairs>
void multiply_rows(const Product& product, Index begin, Index end, Lookahead& lookahead) {
  const Lanes last(product.columns - (kVectors - 1) * kLanes);
  const auto load_part = [&](const float* from, int v) {
    return v == kVectors - 1 ? last.load(from + v * kLanes) : load(from + v * kLanes);
  };
  std::uintptr_t ahead = lookahead.address;
  const std::uintptr_t ahead_step = lookahead.step;
  for (Index first = begin; first < end; first += kRows) {
    Vector sums[kRows][kVectors];
    const float* rows[kRows];
    OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = Vector{};
      rows[r] = product.input + product.rows[first + r];
    }
    if (product.residual) {
      const float* residual = product.residual + first * product.residual_pitch;
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r, advance(residual, product.residual_pitch)) {
        OPGRAPH_UNROLL for (int i = 0; i < kVectors * kLanes; i += 16) __builtin_prefetch(residual + i);
      }
    }
    const float* weights = product.weights;
    const Run* run = product.runs;
    do {
      Index k = run->offset;
      const Index stop = k + run->length;
      do {
        Vector factors[kVectors];
        OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) factors[v] = load(weights + v * kLanes);
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
        if (kVectors * kLanes > 32) __builtin_prefetch(reinterpret_cast<const void*>(ahead + 64), 0, 2);
        OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
          const Vector input = splat(rows[r][k]);
          OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) accumulate<kPairs>(sums[r][v], input, factors[v]);
        }
        weights += kVectors * kLanes;
        ahead += ahead_step;
      } while (++k < stop);
    } while (++run < product.runs + product.run_count);
    if (product.earlier) {
      const float* earlier = product.earlier + first * kVectors * kLanes;
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
        OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += load(earlier + (r * kVectors + v) * kLanes);
      }
    }
    if (product.bias) {
      OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vector bias = load_part(product.bias, v);
        OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] += bias;
      }
    }
    if (product.residual) {
      const float* residual = product.residual + first * product.residual_pitch;
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r, advance(residual, product.residual_pitch)) {
        OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += load_part(residual, v);
      }
    }
    if (product.bounds.low > -kInfinity) {
      const Vector low = splat(product.bounds.low);
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
        OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = at_least(sums[r][v], low);
      }
    }
    if (product.bounds.high < kInfinity) {
      const Vector high = splat(product.bounds.high);
      OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r) {
        OPGRAPH_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = at_most(sums[r][v], high);
      }
    }
    const Index out_pitch = product.out_pitch;
    float* out = product.out + first * out_pitch;
    OPGRAPH_UNROLL for (int r = 0; r < kRows; ++r, advance(out, out_pitch)) {
      OPGRAPH_UNROLL for (int v = 0; v < kVectors - 1; ++v) store(out + v * kLanes, sums[r][v]);
      last.store(out + (kVectors - 1) * kLanes, sums[r][kVectors - 1]);
    }
  }
  lookahead.address = ahead;
}

template <int kVectors, bool kPairs, int kRows = most_rows(kVectors)>
OPGRAPH_INLINE void multiply_blocks(int rows, const Product& product, Index begin, Index end, Lookahead& lookahead) {
  if (rows == kRows) return multiply_rows<kRows, kVectors, kPairs>(product, begin, end, lookahead);
  if constexpr (kRows > 1) multiply_blocks<kVectors, kPairs, kRows - 1>(rows, product, begin, end, lookahead);
}

template <bool kPairs, int kVectors = kPanelVectors>
void multiply_panel(Product& product, const Series& series) {
  if constexpr (kVectors > 1) {
    if (product.columns <= (kVectors - 1) * kLanes) return multiply_panel<kPairs, kVectors - 1>(product, series);
  }
  // Blocks differ by at most one row, so that no thin one is left over.
  const unsigned count = product.row_count, blocks = (count + most_rows(kVectors) - 1) / most_rows(kVectors);
  const unsigned rows = count / blocks, in_taller_blocks = count % blocks * (rows + 1);
  Index depth = 0;
  for (Index i = 0; i < product.run_count; ++i) depth += product.runs[i].length;
  constexpr unsigned kStepBytes = kVectors * sizeof(Vector);
  const unsigned ahead_step = (kStepBytes + blocks - 1) / blocks;
  // One block reads the weights as fast as they can come, so a prefetch far ahead would only evict them.
  const Index distance = blocks == 1 ? 4096 : depth * kStepBytes;
  for (Index i = 0; i < series.count; ++i) {
    Lookahead lookahead{reinterpret_cast<std::uintptr_t>(product.weights) + distance, ahead_step};
    if (in_taller_blocks) multiply_blocks<kVectors, kPairs>(rows + 1, product, 0, in_taller_blocks, lookahead);
    multiply_blocks<kVectors, kPairs>(rows, product, in_taller_blocks, count, lookahead);
    product.input += series.input_step, product.out += series.out_step, product.weights += depth * kVectors * kLanes;
  }
}

}  // namespace

void multiply(Product product, const Series& series) {
#if defined(__AVX512F__)
  if (product.bfloat16) return multiply_panel<true>(product, series);
#endif
  multiply_panel<false>(product, series);
}

}  // namespace opgraph::simd::OPGRAPH_ISA
