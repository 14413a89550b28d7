#include "runtime/contraction_step.h"

#include "runtime/memory.h"

#include <algorithm>
#include <cstring>

namespace tilewright {
namespace {

/// The bytes of the right operand that every tile of a block goes over before the next are read.
/// Larger, and they leave the cache between tiles; smaller, and the sums are spilled too often.
constexpr int64_t chunkBytes = 128 << 10;
constexpr int64_t maxChunkDepth = 4096;

/// A right operand up to this size stays in the second-level cache, so short blocks of rows lose
/// nothing by rereading it. A larger one is read once for each long block.
constexpr int64_t cachedRightBytes = 384 << 10;
constexpr int64_t shortBlockRows = 48;
constexpr int64_t longBlockRows = 256;

/// From this many tiles on, a strided chunk is worth copying: its rows share few cache sets.
constexpr int64_t tilesWorthCopy = 6;

/// Below this many multiply-adds, waking the other threads costs more than they save.
constexpr int64_t parallelWork = 1 << 17;
constexpr int64_t tasksPerThread = 12;

alignas(cacheLine) constexpr std::array<std::byte, maxChunkDepth * sizeof(double)> zeros{};

int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The length that cuts `extent` into equal pieces of at most `most`.
int64_t evenPiece(int64_t extent, int64_t most) {
  return extent <= most ? std::max<int64_t>(extent, 1) : divideUp(extent, divideUp(extent, most));
}

} // namespace

struct BoundContraction::Block {
  int64_t batch, firstRow, rows, tiles;
  const std::byte *left, *right;
  int64_t *rowOffsets;
  std::byte *sums, *copy;
};

BoundContraction::BoundContraction(const ContractionStep &step, std::span<const int64_t> sizes,
                                   int threads)
    : step_(&step), batches_(step.batches.evaluate(sizes)), rows_(step.rows.evaluate(sizes)),
      columns_(step.columns.evaluate(sizes)), taps_(step.taps.evaluate(sizes)),
      depth_(step.depth.evaluate(sizes)), leftStride_(step.leftStride.evaluate(sizes)),
      rightStride_(step.rightStride.evaluate(sizes)),
      panelStride_(step.panelStride.evaluate(sizes)),
      panelColumns_(int64_t{step.tileVectors} * step.lanes),
      panelBytes_(panelColumns_ * step.rightElementBytes),
      panels_(divideUp(columns_, panelColumns_)) {
  if (batches_ * rows_ * columns_ == 0) {
    batches_ = 0;
    return;
  }
  const int64_t steps =
      step.streamsLeft ? maxChunkDepth : std::min(chunkBytes / panelBytes_, maxChunkDepth);
  chunkDepth_ = evenPiece(depth_, steps);
  chunkTaps_ = chunkDepth_ < depth_ ? 1 : evenPiece(taps_, steps / chunkDepth_);

  const bool rightIsCached = panels_ * panelBytes_ * taps_ * depth_ <= cachedRightBytes;
  const int64_t tiles = divideUp(rows_, step.tileRows);
  rowBlocks_ = divideUp(rows_, rightIsCached || step.streamsLeft ? shortBlockRows : longBlockRows);
  const double work = static_cast<double>(batches_ * rows_ * panels_ * panelColumns_) *
                      static_cast<double>(taps_ * depth_ + 1);
  parallel_ = threads > 1 && work >= parallelWork;
  if (parallel_) {
    // Cutting the panels first keeps each thread to its own part of the right operand.
    const int64_t wanted = threads * tasksPerThread;
    panelRuns_ = std::min(panels_, divideUp(wanted, batches_ * rowBlocks_));
    if (const int64_t runs = batches_ * panelRuns_; runs * rowBlocks_ < int64_t{4} * threads)
      rowBlocks_ = std::min(tiles, roundUp(divideUp(int64_t{4} * threads, runs), threads));
  }
  blockRows_ = divideUp(tiles, rowBlocks_) * step.tileRows;
}

int64_t BoundContraction::scratchBytes() const {
  const int64_t copy = step_->packed ? 0 : chunkTaps_ * chunkDepth_ * panelBytes_;
  return blockRows_ * (panelColumns_ * step_->sumBytes + taps_ * int64_t{sizeof(int64_t)}) + copy;
}

void BoundContraction::run(const Frame &frame) const {
  const int64_t tasks = batches_ * rowBlocks_ * panelRuns_;
  auto body = [&](int64_t task, int worker) {
    runTask(frame, task, frame.scratch + worker * frame.scratchBytes);
  };
  if (parallel_)
    return frame.team.forEach(tasks, body);
  for (int64_t task = 0; task < tasks; ++task)
    body(task, 0);
}

void BoundContraction::runTask(const Frame &frame, int64_t task, std::byte *scratch) const {
  const ContractionStep &step = *step_;
  const int64_t run = task % panelRuns_;
  const int64_t rowBlock = task / panelRuns_ % rowBlocks_;
  const int64_t allTiles = divideUp(rows_, step.tileRows);
  auto firstRowOf = [&](int64_t index) {
    return std::min(allTiles * index / rowBlocks_ * step.tileRows, rows_);
  };

  Block block{.batch = task / panelRuns_ / rowBlocks_, .firstRow = firstRowOf(rowBlock)};
  block.rows = firstRowOf(rowBlock + 1) - block.firstRow;
  block.tiles = divideUp(block.rows, step.tileRows);
  block.left = static_cast<const std::byte *>(frame.addresses[step.left]);
  block.right = static_cast<const std::byte *>(frame.addresses[step.right]) +
                step.rightOffset.evaluate(frame.sizes, {&block.batch, 1});
  block.sums = scratch;
  block.copy = block.sums + blockRows_ * panelColumns_ * step.sumBytes;
  block.rowOffsets = reinterpret_cast<int64_t *>(scratch + scratchBytes()) - blockRows_ * taps_;

  const std::array ranges{block.batch, block.batch + 1, block.firstRow,
                          block.firstRow + block.rows};
  step.locateRows(frame, ranges.data(), block.rowOffsets - block.firstRow * taps_);
  for (int64_t panel = panels_ * run / panelRuns_; panel < panels_ * (run + 1) / panelRuns_;
       ++panel)
    runPanel(frame, block, panel);
}

void BoundContraction::runPanel(const Frame &frame, const Block &block, int64_t panel) const {
  const ContractionStep &step = *step_;
  const int64_t firstColumn = panel * panelColumns_;
  const int64_t columns = std::min(panelColumns_, columns_ - firstColumn);
  const auto &kernels = step.tiles[divideUp(columns, step.lanes) - 1];
  const int64_t sumsStride = panelColumns_ * step.sumBytes;
  const bool copies =
      !step.packed &&
      (columns % step.lanes != 0 || (block.tiles >= tilesWorthCopy && rightStride_ != panelBytes_));
  auto finish = [&](int64_t row, int64_t rows, std::byte *sums) {
    const int64_t first = block.firstRow + row;
    const std::array ranges{block.batch,  block.batch + 1, first,
                            first + rows, firstColumn,     firstColumn + columns};
    step.epilogue(frame, ranges.data(), sums - first * sumsStride - firstColumn * step.sumBytes);
  };

  const std::byte *panelStart = block.right + panel * panelStride_;
  TileArguments tile{.rowStride = taps_ * int64_t{sizeof(int64_t)},
                     .leftStride = leftStride_,
                     .zeros = zeros.data(),
                     .rightStride = copies ? panelBytes_ : rightStride_,
                     .sumsStride = sumsStride};
  const int64_t shortRows = block.rows / block.tiles, longTiles = block.rows % block.tiles;
  int64_t tap = 0, depth = 0;
  for (bool last = false; !last; tile.accumulate = 1) {
    const int64_t firstTap = tap;
    const std::byte *chunk = panelStart + (tap * depth_ + depth) * rightStride_;
    tile.taps = std::min(chunkTaps_, taps_ - tap);
    tile.depth = std::min(chunkDepth_, depth_ - depth);
    tile.left = block.left + depth * leftStride_;
    tile.right = copies ? block.copy : chunk;
    if (copies)
      for (int64_t line = 0; line < tile.taps * tile.depth; ++line)
        std::memcpy(block.copy + line * panelBytes_, chunk + line * rightStride_,
                    columns * step.rightElementBytes);

    depth += tile.depth;
    if (depth == depth_) {
      depth = 0;
      tap += tile.taps;
    }
    last = tap == taps_;
    const std::byte *nextChunk =
        last ? panelStart + panelStride_ : panelStart + (tap * depth_ + depth) * rightStride_;
    const bool keepsSums = !last || tile.accumulate != 0 || step.epilogueTakesBlocks;

    for (int64_t index = 0, row = 0; index < block.tiles; ++index) {
      const int64_t rows = shortRows + (index < longTiles ? 1 : 0);
      tile.rows = block.rowOffsets + row * taps_ + firstTap;
      tile.sums = block.sums + (keepsSums ? row * sumsStride : 0);
      aimPrefetch(tile, block, index, rows, nextChunk);
      kernels[rows - 1](&tile);
      if (last && !step.epilogueTakesBlocks)
        finish(row, rows, tile.sums);
      row += rows;
    }
  }
  if (step.epilogueTakesBlocks)
    finish(0, block.rows, block.sums);
}

/// Spreads the fetch of what comes next evenly over the tiles, so that memory is busy all the time
/// that the cores are.
void BoundContraction::aimPrefetch(TileArguments &tile, const Block &block, int64_t index,
                                   int64_t rows, const std::byte *nextChunk) const {
  const int64_t steps = tile.taps * tile.depth;
  if (step_->streamsLeft) {
    tile.prefetchStride = rows * leftStride_;
    tile.prefetch =
        block.left + tile.rows[0] + rows * depth_ * leftStride_ + (tile.left - block.left) * rows;
    tile.prefetchSpacing = 0;
  } else if (rightStride_ == panelBytes_) {
    tile.prefetchStride = divideUp(panelBytes_, block.tiles);
    tile.prefetch = nextChunk + index * steps * tile.prefetchStride;
    tile.prefetchSpacing = tile.prefetchStride / step_->tileVectors;
  } else {
    tile.prefetchStride = rightStride_;
    tile.prefetch = nextChunk + index * panelBytes_ / block.tiles;
    tile.prefetchSpacing = panelBytes_ / block.tiles / step_->tileVectors;
  }
}

} // namespace tilewright
