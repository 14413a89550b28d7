#include "runtime/contraction_step.h"

#include "runtime/thread_pool.h"

#include <utility>

namespace tilewright {
namespace {

/// A right operand that stays in the second-level cache loses nothing by being reread for short
/// blocks of rows. A larger one is read once for each long block.
constexpr int64_t shortBlockRows = 48;
constexpr int64_t longBlockRows = 256;

/// From this many tiles on, a strided piece is worth copying: its rows share few cache sets.
constexpr int64_t tilesWorthStaging = 6;
/// With fewer, it is read where it lies, in bands of so many rows and at most so many panels.
/// Memory is far slower to give a panel's short lines from many rows than whole rows.
constexpr int64_t bandDepth = 16;
constexpr int64_t bandPanels = 24;

/// A block whose left operand outgrows the cache uses each part of that for so many panels.
constexpr int64_t panelsSharingLeft = 3;

/// Below this many multiply-adds, waking the other threads costs more than they save.
constexpr int64_t parallelWork = 1 << 17;
constexpr int64_t tasksPerThread = 12;

alignas(cacheLine) constexpr std::array<std::byte, maxPieceDepth * sizeof(double)> zeros{};

/// The length that cuts `extent` into equal parts of at most `most`.
int64_t evenLength(int64_t extent, int64_t most) {
  return extent <= most ? std::max<int64_t>(extent, 1) : divideUp(extent, divideUp(extent, most));
}

Interval from(int64_t begin, int64_t length, int64_t limit) {
  return {begin, std::min(begin + length, limit)};
}

} // namespace

BoundContraction::BoundContraction(const ContractionStep &step, std::span<const int64_t> sizes,
                                   int threads)
    : step_(&step), threads_(threads), batches_(step.batches.evaluate(sizes)),
      rows_(step.rows.evaluate(sizes)), columns_(step.columns.evaluate(sizes)),
      taps_(step.taps.evaluate(sizes)), depth_(step.depth.evaluate(sizes)),
      leftStride_(step.leftStride.evaluate(sizes)), panelStride_(step.panelStride.evaluate(sizes)),
      columnStride_(step.columnStride.evaluate(sizes)), tapStride_(step.tapStride.evaluate(sizes)),
      depthStride_(step.depthStride.evaluate(sizes)),
      directStride_(step.direct.rowStride.evaluate(sizes)),
      panelColumns_(int64_t{step.tileVectors} * step.lanes),
      panels_(divideUp(columns_, panelColumns_)) {
  if (batches_ * rows_ * columns_ == 0) {
    tasks_ = 0;
    return;
  }

  chooseBlocks();
  choosePieces();
  sumsBytes_ = roundUp(groupPanels_ * blockRows_ * panelColumns_ * step.sumBytes, cacheLine);
  stagedBytes_ = taps_ * step.staging.depth * panelColumns_ * step.staging.bytes;
  offsetsBytes_ = blockRows_ * taps_ * int64_t{sizeof(int64_t)};
}

int64_t BoundContraction::residentBytes() const {
  return (step_->rowsOutermost ? batches_ : 1) * columns_ * taps_ * depth_ * step_->rightBytes;
}

void BoundContraction::chooseBlocks() {
  const ContractionStep &step = *step_;
  const int64_t tiles = divideUp(rows_, step.tileRows);
  rightIsCached_ = columns_ * taps_ * depth_ * step.rightBytes <= coreCacheBytes() / 3;
  const bool rereads = step.inPlace && (step.padded || columns_ <= panelColumns_);
  rowBlocks_ = divideUp(rows_, (rightIsCached_ && rereads) || step.streamsLeft ? shortBlockRows
                                                                               : longBlockRows);
  blockRows_ = divideUp(tiles, rowBlocks_) * step.tileRows;
  stages_ = !step.inPlace || (!step.padded && tiles >= tilesWorthStaging &&
                              depthStride_ != panelColumns_ * step.rightBytes);
  if (!stages_ && depthStride_ > 2 * panelColumns_ * step.rightBytes && !rightIsCached_)
    groupPanels_ = piecePanels_ = std::min(bandPanels, divideUp(panels_, threads_));
  else if (taps_ == 1 && blockRows_ * depth_ * leftStride_ > coreCacheBytes() * 2 / 3)
    groupPanels_ = std::min(panelsSharingLeft, divideUp(panels_, threads_));

  const double work = static_cast<double>(batches_ * rows_ * panels_ * panelColumns_) *
                      static_cast<double>(taps_ * depth_ + 1);
  if (threads_ == 1 || work < parallelWork)
    return;
  // Each thread keeps to its own part of the larger operand.
  panelsOutermost_ = columns_ * taps_ > rows_;
  const int64_t wanted = threads_ * tasksPerThread, groups = divideUp(panels_, groupPanels_);
  if (panelsOutermost_ || !rightIsCached_)
    panelRuns_ = std::min(groupPanels_ > 1 ? roundUp(groups, threads_) : groups,
                          divideUp(wanted, batches_ * (panelsOutermost_ ? 1 : rowBlocks_)));
  panelRuns_ = std::min(panelRuns_, panels_);
  // Few tasks must come out even.
  const int64_t runs = batches_ * panelRuns_;
  while (rowBlocks_ < tiles && runs * rowBlocks_ < wanted && runs * rowBlocks_ % threads_ != 0)
    ++rowBlocks_;
  tasks_ = runs * rowBlocks_;
}

void BoundContraction::choosePieces() {
  const ContractionStep &step = *step_;
  int64_t steps = std::min(chunkBytes / (panelColumns_ * step.rightBytes), maxPieceDepth);
  if (step.streamsLeft)
    steps = maxPieceDepth;
  else if (piecePanels_ > 1)
    steps = bandDepth;
  if (step.staging.kernel.function) {
    pieceTaps_ = taps_;
    pieceDepth_ = evenLength(depth_, std::min(steps, step.staging.depth));
    if (stages_) // Transposing goes by whole vectors.
      pieceDepth_ = std::min(roundUp(pieceDepth_, step.lanes), step.staging.depth);
  } else {
    pieceDepth_ = evenLength(depth_, steps);
    pieceTaps_ = pieceDepth_ < depth_ ? 1 : evenLength(taps_, steps / pieceDepth_);
  }
}

Interval BoundContraction::rowsOf(Interval rows, int64_t block, int64_t blocks) const {
  const int64_t tile = step_->tileRows;
  const Interval tiles = Interval{0, divideUp(rows.length(), tile)}.part(block, blocks);
  return from(rows.begin + tiles.begin * tile, tiles.length() * tile, rows.end);
}

BoundContraction::Block BoundContraction::blockOf(int64_t task) const {
  const int64_t batch = task / (panelRuns_ * rowBlocks_), within = task % (panelRuns_ * rowBlocks_);
  return {
      batch,
      rowsOf({0, rows_}, panelsOutermost_ ? within % rowBlocks_ : within / panelRuns_, rowBlocks_),
      Interval{0, panels_}.part(panelsOutermost_ ? within / rowBlocks_ : within % panelRuns_,
                                panelRuns_)};
}

BoundContraction::Piece BoundContraction::firstPiece(Interval panels) const {
  const Interval group = from(panels.begin, evenLength(panels.length(), groupPanels_), panels.end);
  return {group, from(group.begin, piecePanels_, group.end), from(0, pieceTaps_, taps_),
          from(0, pieceDepth_, depth_)};
}

BoundContraction::Piece BoundContraction::nextPiece(Piece piece, Interval panels) const {
  const bool nextPanels = piece.panels.end < piece.group.end;
  piece.panels =
      from(nextPanels ? piece.panels.end : piece.group.begin, piecePanels_, piece.group.end);
  if (nextPanels)
    return piece;
  const bool nextDepth = piece.depth.end < depth_;
  piece.depth = from(nextDepth ? piece.depth.end : 0, pieceDepth_, depth_);
  if (nextDepth)
    return piece;
  if (piece.taps.end == taps_)
    return firstPiece({piece.group.end, panels.end});
  piece.taps = from(piece.taps.end, pieceTaps_, taps_);
  return piece;
}

const std::byte *BoundContraction::rightOf(const Frame &frame, int64_t batch) const {
  return static_cast<const std::byte *>(frame.addresses[step_->right]) +
         step_->rightOffset.evaluate(frame.sizes, {&batch, 1});
}

Region BoundContraction::regionOf(const std::byte *right, const Piece &piece) const {
  const std::byte *start = right + piece.panels.begin * panelStride_ +
                           piece.taps.begin * tapStride_ + piece.depth.begin * depthStride_;
  const int64_t columns = piece.panels.length() * panelColumns_;
  if (step_->padded)
    return {.start = start,
            .rowBytes = piece.taps.length() * piece.depth.length() * columns * step_->rightBytes};
  if (const int64_t rows = step_->rowsPerStep; columnStride_ * rows == step_->rightBytes)
    return {start, piece.depth.length() * rows, columns * columnStride_, depthStride_ / rows};
  return {start, columns, piece.depth.length() * depthStride_, columnStride_};
}

Region BoundContraction::startOf(const Frame &frame, const Block &block) const {
  return regionOf(rightOf(frame, block.batch), firstPiece(block.panels));
}

std::span<const std::byte> BoundContraction::firstWeights(const Frame &frame) const {
  const int64_t task = Team::firstTask(tasks_, frame.worker, threads_);
  if (task >= tasks_ || step_->streamsLeft || !step_->padded)
    return {};
  const Region region = startOf(frame, blockOf(task));
  return {region.start, static_cast<size_t>(region.rowBytes)};
}

void BoundContraction::runTask(const Frame &frame, int64_t task) const {
  if (tasks_ == 1)
    return runStrip(frame, {0, step_->rowsOutermost ? rows_ : batches_ * rows_});
  const Block block = blockOf(task);
  const bool isLast = task + 1 == Team::firstTask(tasks_, frame.worker + 1, threads_);
  const bool isWarm = frame.continues && rightIsCached_ && panelRuns_ == 1 &&
                      block.rows.begin > 0 && block.rows.end < rows_ && !isLast;
  runBlock(frame, block,
           isWarm                         ? Region()
           : isLast || task + 1 == tasks_ ? Region::of(frame.upcoming)
                                          : startOf(frame, blockOf(task + 1)),
           isWarm);
}

void BoundContraction::runStrip(const Frame &frame, Interval positions) const {
  std::array<int64_t, 4> box{0, batches_, positions.begin, positions.end};
  const bool isWarm = frame.continues && batches_ == 1 && residentBytes() < coreCacheBytes() / 2;
  auto runBox = [&] {
    const Interval rows{box[2], box[3]};
    const int64_t blocks = divideUp(rows.length(), blockRows_);
    for (int64_t batch = box[0]; batch < box[1]; ++batch)
      for (int64_t index = 0; index < blocks; ++index) {
        const Block block{batch, rowsOf(rows, index, blocks), {0, panels_}};
        const Interval part = Interval{0, std::ssize(frame.upcoming)}.part(index, blocks);
        runBlock(frame, block,
                 batch + 1 < box[1] ? startOf(frame, {batch + 1, rows, block.panels})
                                    : Region::of(frame.upcoming.subspan(part.begin, part.length())),
                 isWarm);
      }
  };
  if (step_->rowsOutermost)
    runBox();
  else
    forEachBox(std::array{batches_, rows_}, positions, box.data(), runBox);
}

void BoundContraction::runBlock(const Frame &frame, const Block &block, Region after,
                                bool isWarm) const {
  const ContractionStep &step = *step_;
  auto *offsets = reinterpret_cast<int64_t *>(frame.scratch + sumsBytes_ + stagedBytes_);
  const std::array ranges{block.batch, block.batch + 1, block.rows.begin, block.rows.end};
  step.locateRows(frame, ranges.data(), offsets - block.rows.begin * taps_);

  const auto *left = static_cast<const std::byte *>(frame.addresses[step.left]);
  const std::byte *right = rightOf(frame, block.batch);
  const int64_t tiles = divideUp(block.rows.length(), step.tileRows);
  TileArguments tile{.rowStride = taps_ * int64_t{sizeof(int64_t)},
                     .leftStride = leftStride_,
                     .zeros = zeros.data()};
  if (isWarm && !after.start) {
    // The middle tap is the least likely to lie in the padding.
    const int64_t first = offsets[taps_ / 2],
                  last = offsets[(block.rows.length() - 1) * taps_ + taps_ / 2];
    const int64_t lead = offsets[taps_ - 1] > first ? offsets[taps_ - 1] - first : 0;
    if (first >= 0 && last > first)
      after = {.start = left + last + lead + depth_ * leftStride_,
               .rowBytes = std::min(last - first + depth_ * leftStride_, chunkBytes)};
  }
  Prefetcher prefetcher;
  if (isWarm)
    prefetcher = {after,
                  block.panels.length() * tiles * divideUp(taps_, pieceTaps_) *
                      divideUp(depth_, pieceDepth_),
                  pieceTaps_, pieceDepth_, step.prefetch};
  for (Piece piece = firstPiece(block.panels); piece.panels.length() > 0;) {
    const Piece next = nextPiece(piece, block.panels);
    tile.left = left + piece.depth.begin * leftStride_;
    tile.taps = piece.taps.length();
    tile.depth = piece.depth.length();
    tile.accumulate = piece.taps.begin + piece.depth.begin;
    if (!isWarm)
      prefetcher = {next.panels.length() > 0 ? regionOf(right, next) : after,
                    piece.panels.length() * tiles, tile.taps, tile.depth, step.prefetch};
    for (int64_t panel = piece.panels.begin; panel < piece.panels.end; ++panel) {
      tile.rows = offsets + piece.taps.begin;
      tile.right = regionOf(right, piece).start + (panel - piece.panels.begin) * panelStride_;
      runPanel(frame, block, piece, panel, tile, prefetcher);
    }
    piece = next;
  }
}

void BoundContraction::runPanel(const Frame &frame, const Block &block, const Piece &piece,
                                int64_t panel, TileArguments &tile, Prefetcher &prefetcher) const {
  const ContractionStep &step = *step_;
  const Interval columns = from(panel * panelColumns_, panelColumns_, columns_);
  tile.rightStride = depthStride_;
  tile.rightTapStride = tapStride_;
  if (stages_ || (!step.padded && columns.length() % step.lanes != 0)) {
    const int64_t factor = step.staging.depthFactor;
    const std::array ranges{block.batch,
                            block.batch + 1,
                            panel,
                            panel + 1,
                            piece.depth.begin * factor,
                            piece.depth.end * factor};
    std::byte *staged = frame.scratch + sumsBytes_;
    tile.right = staged;
    tile.rightStride = panelColumns_ * step.staging.bytes;
    tile.rightTapStride = tile.rightStride * step.staging.depth;
    step.staging.kernel(frame, ranges.data(), staged - piece.depth.begin * tile.rightStride);
  }

  const bool isDirect = step.direct.buffer >= 0 && columns.length() % step.lanes == 0;
  tile.sumsStride = isDirect ? directStride_ : panelColumns_ * step.sumBytes;
  std::byte *sums =
      isDirect ? static_cast<std::byte *>(frame.addresses[step.direct.buffer]) +
                     step.direct.offset.evaluate(frame.sizes, {&block.batch, 1}) +
                     block.rows.begin * directStride_ + columns.begin * step.sumBytes
               : frame.scratch + (panel - piece.group.begin) * blockRows_ * tile.sumsStride;
  const bool finishes = !isDirect && piece.taps.end == taps_ && piece.depth.end == depth_;
  const bool keepsSums = !finishes || tile.accumulate != 0;
  int64_t finished = block.rows.begin;
  const auto &kernels = step.tiles[divideUp(columns.length(), step.lanes) - 1];
  const int64_t tiles = divideUp(block.rows.length(), step.tileRows);
  const bool fuses =
      step.fused.function && !keepsSums && &kernels == &step.tiles[step.tileVectors - 1];
  for (int64_t remaining = tiles, row = block.rows.begin; remaining > 0; --remaining) {
    // The last two share what is left, so that neither is very short.
    const int64_t rest = block.rows.end - row, rows = remaining > 2    ? step.tileRows
                                                      : remaining == 2 ? (rest + 1) / 2
                                                                       : rest;
    tile.sums = sums + (row - (keepsSums ? block.rows.begin : finished)) * tile.sumsStride;
    if (step.streamsLeft && panel == block.panels.begin) {
      const int64_t rowBytes = depth_ * leftStride_;
      const Region nextRows{tile.left + tile.rows[0] + rows * rowBytes, rows,
                            tile.depth * leftStride_, rowBytes};
      tile.prefetch = Prefetcher(nextRows, 1, 1, tile.depth, step.prefetch).next();
    } else {
      tile.prefetch = prefetcher.next();
    }
    const std::array ranges{block.batch, block.batch + 1, finished,
                            row + rows,  columns.begin,   columns.end};
    const bool isFused = fuses && rows == step.tileRows;
    if (isFused)
      step.fused(frame, ranges.data(), &tile);
    else
      kernels[rows - 1](&tile);
    if (finishes && (!step.epilogueTakesBlocks || remaining == 1)) {
      if (!isFused)
        step.epilogue(frame, ranges.data(),
                      tile.sums - row * tile.sumsStride - columns.begin * step.sumBytes);
      finished = row + rows;
    }
    tile.rows += rows * taps_;
    row += rows;
  }
}

} // namespace tilewright
