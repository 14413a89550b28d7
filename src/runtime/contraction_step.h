#pragma once

#include "runtime/kernel_call.h"
#include "tilewright/size.h"

#include <array>

namespace tilewright {

inline constexpr int maxTileRows = 8;
inline constexpr int maxTileVectors = 4;

/// What the generated tile kernel takes. For each tap and each step of depth, it broadcasts one
/// value from each row of the left operand and multiplies it by a few vectors of the right.
/// Strides are in bytes.
struct TileArguments {
  const int64_t *rows; ///< Offsets from `left`, by row and tap. Negative in the padding.
  int64_t rowStride;   ///< Of `rows`.
  const std::byte *left;
  int64_t leftStride;
  const std::byte *zeros; ///< Read in place of a row that lies in the padding.
  const std::byte *right;
  int64_t rightStride;
  int64_t taps;
  int64_t depth;
  std::byte *sums;
  int64_t sumsStride;
  int64_t accumulate; ///< Add to `sums`, where 0 overwrites them.
  /// Each step prefetches a line for each vector, `prefetchSpacing` apart, and moves on by
  /// `prefetchStride`.
  const std::byte *prefetch;
  int64_t prefetchSpacing;
  int64_t prefetchStride;
};
using TileFunction = void (*)(const TileArguments *);

/// `sums[batch, row, column] = sum over tap and depth of left * right`, then an epilogue. Matrix
/// products have one tap, and convolutions one for each position in the window.
///
/// The columns are cut into panels as wide as a tile. Depth counts the kernel's steps, each of
/// which may take a pair of elements.
struct ContractionStep {
  Size batches, rows, columns, taps, depth;

  int32_t left;
  Size leftStride;
  /// Fills `TileArguments::rows` in scratch memory. Its ranges are batch and row.
  KernelCall locateRows;
  /// The left operand holds the weights, row after row, so it is what to prefetch.
  bool streamsLeft = false;

  int32_t right;
  Size rightOffset; ///< In terms of variable 0, the batch.
  Size rightStride, panelStride;
  int rightElementBytes;
  bool packed; ///< The last panel can be read past its last column.

  int lanes, tileRows, tileVectors, sumBytes;
  /// By vectors and rows, from 1.
  std::array<std::array<TileFunction, maxTileRows>, maxTileVectors> tiles{};

  /// Reads the sums from scratch memory and stores the result. Its ranges are batch, row, column.
  KernelCall epilogue;
  /// Its vectors run along the rows, so it takes a whole block of them and not a tile.
  bool epilogueTakesBlocks = false;
};

/// A `ContractionStep` blocked for known sizes and threads. A task is a block of rows times a run
/// of panels, and it walks each panel in chunks of depth that stay in cache.
class BoundContraction {
public:
  BoundContraction(const ContractionStep &step, std::span<const int64_t> sizes, int threads);
  int64_t scratchBytes() const;
  void run(const Frame &frame) const;

private:
  struct Block;
  void runTask(const Frame &frame, int64_t task, std::byte *scratch) const;
  void runPanel(const Frame &frame, const Block &block, int64_t panel) const;
  void aimPrefetch(TileArguments &tile, const Block &block, int64_t index, int64_t rows,
                   const std::byte *nextChunk) const;

  const ContractionStep *step_;
  int64_t batches_, rows_, columns_, taps_, depth_;
  int64_t leftStride_, rightStride_, panelStride_;
  int64_t panelColumns_, panelBytes_; ///< The width of a panel.
  int64_t panels_, panelRuns_ = 1, rowBlocks_ = 1, blockRows_ = 0;
  int64_t chunkTaps_ = 1, chunkDepth_ = 1;
  bool parallel_ = false;
};

} // namespace tilewright
