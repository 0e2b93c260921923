// One strided copy, for every op that only moves elements.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "loops/loops.h"
#include "runtime/parallel.h"

namespace opgraph::loops {
namespace {

constexpr int64_t kTileBytes = 8192;

int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Copies rows by columns runs of adjacent bytes. A run's length is known to the compiler unless it is 0 here.
template <int64_t kRun>
void copy_tile(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns, int64_t run) {
  if (kRun) run = kRun;
  for (int64_t row = 0; row < rows.size; ++row, from += rows.from, to += rows.to) {
    if constexpr (kRun > 0) {
      if (columns.from == 0 && columns.to == kRun) {
        std::byte value[kRun];
        std::memcpy(value, from, kRun);
        for (int64_t i = 0; i < columns.size; ++i) std::memcpy(to + i * kRun, value, kRun);
        continue;
      }
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < columns.size; ++i) std::memcpy(to + i * columns.to, from + i * columns.from, run);
  }
}

// The common transposition: 4-byte elements, adjacent along the source's rows and along the target's columns.
void transpose_tile(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns, int64_t) {
  using Four = std::int32_t __attribute__((vector_size(16), aligned(1), may_alias));
  const int64_t whole_rows = rows.size / 4 * 4, whole_columns = columns.size / 4 * 4;
  for (int64_t row = 0; row < whole_rows; row += 4) {
    for (int64_t column = 0; column < whole_columns; column += 4) {
      Four lines[4];
      for (int i = 0; i < 4; ++i)
        lines[i] = *reinterpret_cast<const Four*>(from + row * 4 + (column + i) * columns.from);
      // Interleaving the two halves twice transposes a square of four.
      for (int round = 0; round < 2; ++round) {
        const Four a = lines[0], b = lines[1], c = lines[2], d = lines[3];
        lines[0] = Four{a[0], c[0], a[1], c[1]}, lines[1] = Four{a[2], c[2], a[3], c[3]};
        lines[2] = Four{b[0], d[0], b[1], d[1]}, lines[3] = Four{b[2], d[2], b[3], d[3]};
      }
      for (int i = 0; i < 4; ++i) *reinterpret_cast<Four*>(to + (row + i) * rows.to + column * 4) = lines[i];
    }
  }
  copy_tile<4>(from + whole_columns * columns.from, to + whole_columns * 4,
               {columns.size - whole_columns, columns.from, 4}, {whole_rows, 4, rows.to}, 4);
  copy_tile<4>(from + whole_rows * 4, to + whole_rows * rows.to, {rows.size - whole_rows, 4, rows.to}, columns, 4);
}

using TileCopy = decltype(&transpose_tile);

TileCopy choose_tile_copy(int64_t run, const CopyAxis& rows, const CopyAxis& columns) {
  switch (run) {
    case 1:
      return copy_tile<1>;
    case 2:
      return copy_tile<2>;
    case 4:
      return rows.from == 4 && columns.to == 4 && rows.size >= 4 ? transpose_tile : copy_tile<4>;
    case 8:
      return copy_tile<8>;
    case 12:
      return copy_tile<12>;
    case 16:
      return copy_tile<16>;
    case 32:
      return copy_tile<32>;
    case 64:
      return copy_tile<64>;
    default:
      return copy_tile<0>;
  }
}

// Returns the fewest axes that walk the same elements, in the target's order.
std::vector<CopyAxis> merge_axes(std::vector<CopyAxis> axes) {
  std::erase_if(axes, [](const CopyAxis& axis) { return axis.size == 1; });
  std::sort(axes.begin(), axes.end(),
            [](const CopyAxis& a, const CopyAxis& b) { return std::abs(a.to) > std::abs(b.to); });
  std::vector<CopyAxis> merged;
  for (const CopyAxis& axis : axes) {
    if (!merged.empty() && merged.back().from == axis.from * axis.size && merged.back().to == axis.to * axis.size) {
      merged.back() = {merged.back().size * axis.size, axis.from, axis.to};
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

// A piece as a stack of planes, each cut into tiles that fit the first cache.
class TiledPiece {
 public:
  TiledPiece(const CopyPiece& piece, int64_t item_bytes, int threads)
      : source_(piece.source), from_(piece.from), to_(piece.to), run_(item_bytes), planes_(merge_axes(piece.axes)) {
    if (!planes_.empty() && planes_.back().from == run_ && planes_.back().to == run_)
      run_ *= take(planes_.size() - 1).size;
    columns_ = take(planes_.size() - 1);
    rows_ = take(axis_for_rows());
    if (columns_.size < 4 && rows_.size > columns_.size) std::swap(rows_, columns_);

    const int64_t runs = std::max<int64_t>(1, kTileBytes / run_);
    const bool crosswise = rows_.from != 0 && std::abs(rows_.from) < std::abs(columns_.from);
    const int64_t least_rows =
        crosswise || std::abs(rows_.to) < std::abs(columns_.to) ? std::min<int64_t>(rows_.size, 64) : 1;
    tile_columns_ = std::min(columns_.size, ceil_div(ceil_div(runs, least_rows), 4) * 4);
    tile_rows_ = std::min(rows_.size, std::max(least_rows, runs / tile_columns_));
    if (runs == 1) tile_rows_ = tile_columns_ = 1;

    int64_t planes = 1;
    for (const CopyAxis& axis : planes_) planes *= axis.size;
    tiles_ = planes * ceil_div(rows_.size, tile_rows_) * ceil_div(columns_.size, tile_columns_);
    threads_ = threads_for(planes * rows_.size * columns_.size * ceil_div(run_, 4), threads);
    copy_tile_ = choose_tile_copy(run_, rows_, columns_);
  }

  void run(void* const* addresses, int target) const {
    const std::byte* from = static_cast<const std::byte*>(addresses[source_]) + from_;
    std::byte* to = static_cast<std::byte*>(addresses[target]) + to_;
    if (tiles_ == 1 && rows_.size * columns_.size == 1) {
      parallel_for(run_, threads_,
                   [&](int64_t begin, int64_t end, int) { std::memcpy(to + begin, from + begin, end - begin); });
    } else {
      parallel_for(tiles_, threads_, [&](int64_t begin, int64_t end, int) {
        for (int64_t tile = begin; tile < end; ++tile) copy_one(from, to, tile);
      });
    }
  }

 private:
  // Removes an axis from the planes. A position past them gives an axis of size one.
  CopyAxis take(std::size_t position) {
    if (position >= planes_.size()) return {1, 0, 0};
    const CopyAxis axis = planes_[position];
    planes_.erase(planes_.begin() + position);
    return axis;
  }

  // Short runs use a source's cache line fully only if the tile includes the axis along which they are closest.
  std::size_t axis_for_rows() const {
    std::size_t best = planes_.size() - 1;
    int64_t closest = run_ < 64 ? std::abs(columns_.from) : 0;
    for (std::size_t i = 0; i < planes_.size(); ++i) {
      if (const int64_t step = std::abs(planes_[i].from); step != 0 && step < closest) best = i, closest = step;
    }
    return best;
  }

  void copy_one(const std::byte* from, std::byte* to, int64_t tile) const {
    const auto enter = [&](const CopyAxis& axis, int64_t extent) {
      const int64_t count = ceil_div(axis.size, extent), start = tile % count * extent;
      tile /= count, from += start * axis.from, to += start * axis.to;
      return CopyAxis{std::min(extent, axis.size - start), axis.from, axis.to};
    };
    const CopyAxis columns = enter(columns_, tile_columns_), rows = enter(rows_, tile_rows_);
    for (auto axis = planes_.rbegin(); axis != planes_.rend(); ++axis) enter(*axis, 1);
    copy_tile_(from, to, rows, columns, run_);
  }

  int source_;
  int64_t from_, to_, run_;
  std::vector<CopyAxis> planes_;
  CopyAxis rows_, columns_;
  int64_t tile_rows_, tile_columns_, tiles_;
  int threads_;
  TileCopy copy_tile_;
};

}  // namespace

KernelPtr copy(const std::vector<CopyPiece>& pieces, int target, int64_t item_bytes, int threads) {
  std::vector<TiledPiece> tiled;
  for (const CopyPiece& piece : pieces) {
    const bool empty =
        std::any_of(piece.axes.begin(), piece.axes.end(), [](const CopyAxis& axis) { return axis.size == 0; });
    if (!empty) tiled.emplace_back(piece, item_bytes, threads);
  }
  return make_kernel([=](void* const* addresses, void*) {
    for (const TiledPiece& piece : tiled) piece.run(addresses, target);
  });
}

}  // namespace opgraph::loops
