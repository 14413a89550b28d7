#pragma once

#include "runtime/bound_step.h"
#include "runtime/prefetch.h"
#include "tilewright/size.h"

#include <array>

namespace tilewright {

/// The bytes of the right operand that every tile of a block goes over before the next are read.
/// Larger, and they leave the cache between tiles; smaller, and the sums are spilled too often.
inline constexpr int64_t chunkBytes = 128 << 10;
/// The most steps of one call of the tile kernel, for each tap.
inline constexpr int64_t maxPieceDepth = 4096;

/// `sums[batch, row, column] = sum over tap and depth of left * right`, then an epilogue. Matrix
/// products have one tap, and convolutions one for each position in the window.
///
/// The columns are cut into panels as wide as a tile. Depth counts the kernel's steps, each of
/// which may take a pair of elements. Strides are in bytes.
struct ContractionStep {
  Size batches, rows, columns, taps, depth;
  /// Its `Strips` are rows of every batch. Otherwise they go through the rows batch by batch.
  bool rowsOutermost = false;

  int32_t left;
  Size leftStride;
  /// Fills `TileArguments::rows` in scratch memory. Its ranges are batch and row.
  KernelCall locateRows;
  /// The left operand holds the weights, row after row, so it is what to prefetch.
  bool streamsLeft = false;

  int32_t right;
  Size rightOffset; ///< In terms of variable 0, the batch.
  Size panelStride, columnStride, tapStride, depthStride;
  int rightBytes;      ///< Of one column in one step.
  int rowsPerStep = 1; ///< 2 if its pairs are not packed yet.
  /// The tile kernel can read it where it lies. Unless it is `padded`, only in whole vectors.
  bool inPlace;
  bool padded = false;

  /// Copies a chunk of the right operand to scratch memory, as `[tap, depth, column]`.
  struct Staging {
    /// Its ranges are batch, panel, and depth times `depthFactor`. It may be null if `padded`.
    KernelCall kernel;
    int64_t depthFactor = 1;
    int64_t depth = 0; ///< That the copy has room for.
    int bytes = 0;     ///< As `rightBytes`.
  } staging;

  int lanes, tileRows, tileVectors, sumBytes;
  PrefetchPattern prefetch;
  /// By vectors and rows, from 1.
  std::array<std::array<TileFunction, maxTileRows>, maxTileVectors> tiles{};

  /// Reads the sums from scratch memory and stores the result. Its ranges are batch, row, column.
  KernelCall epilogue;
  /// Its vectors run along the rows, so it takes a whole block of them and not a tile.
  bool epilogueTakesBlocks = false;
  /// The largest tile and its epilogue in one, or null. It takes `TileArguments` as scratch memory.
  KernelCall fused;
  /// If the epilogue only copies the sums to rows of a buffer, the tile kernel can store them
  /// there.
  struct Direct {
    int32_t buffer = -1;
    Size offset; ///< In terms of variable 0, the batch.
    Size rowStride;
  } direct;
};

/// A `ContractionStep` blocked for known sizes and threads. A task is a block of rows times a run
/// of panels, which it walks in pieces that stay in cache, prefetching each during the one before.
class BoundContraction : public BoundStep {
public:
  BoundContraction(const ContractionStep &step, std::span<const int64_t> sizes, int threads);

  int64_t tasks() const override { return tasks_; }
  int64_t scratchBytes() const override { return sumsBytes_ + stagedBytes_ + offsetsBytes_; }
  void runTask(const Frame &frame, int64_t task) const override;
  void runStrip(const Frame &frame, Interval positions) const override;
  std::span<const std::byte> firstWeights(const Frame &frame) const override;

  /// What a strip reads of the right operand, however short it is.
  int64_t residentBytes() const;

private:
  /// Some rows of one batch, by some panels.
  struct Block {
    int64_t batch;
    Interval rows, panels;
  };
  /// Some of a block's right operand.
  struct Piece {
    Interval group; ///< The panels whose sums are held until their last piece.
    Interval panels, taps, depth;
  };

  void chooseBlocks();
  void choosePieces();
  Block blockOf(int64_t task) const;
  Interval rowsOf(Interval rows, int64_t block, int64_t blocks) const;
  Piece firstPiece(Interval panels) const;
  /// Its panels are empty after the last.
  Piece nextPiece(Piece piece, Interval panels) const;
  const std::byte *rightOf(const Frame &frame, int64_t batch) const;
  Region regionOf(const std::byte *right, const Piece &piece) const;
  Region startOf(const Frame &frame, const Block &block) const;
  /// Prefetches `after` in its last piece, or all along if the right operand `isWarm` in cache.
  /// Then a null `after` stands for the left operand of the next rows.
  void runBlock(const Frame &frame, const Block &block, Region after, bool isWarm) const;
  void runPanel(const Frame &frame, const Block &block, const Piece &piece, int64_t panel,
                TileArguments &tile, Prefetcher &prefetcher) const;

  const ContractionStep *step_;
  int64_t threads_, batches_, rows_, columns_, taps_, depth_;
  int64_t leftStride_, panelStride_, columnStride_, tapStride_, depthStride_, directStride_;

  int64_t panelColumns_, panels_;

  int64_t tasks_ = 1, panelRuns_ = 1, rowBlocks_ = 1, blockRows_ = 0;
  bool rightIsCached_ = false;
  bool panelsOutermost_ = false; ///< In the order of tasks.
  int64_t groupPanels_ = 1, piecePanels_ = 1, pieceTaps_ = 1, pieceDepth_ = 1;
  bool stages_ = false; ///< Every panel, and not only a last one that ends within a vector.
  int64_t sumsBytes_ = 0, stagedBytes_ = 0, offsetsBytes_ = 0;
};

} // namespace tilewright
