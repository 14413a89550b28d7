#pragma once

#include <cstddef>
#include <cstdint>

namespace tilewright {

inline constexpr int maxTileRows = 8;
inline constexpr int maxTileVectors = 4;
/// A kernel that waits on memory prefetches so many lines in every step, and the others one. It is
/// also the most streams that they follow.
inline constexpr int mostPrefetches = 4;

struct PrefetchPattern {
  int lines = 1;                ///< In each step: 1 or `mostPrefetches`.
  int streams = mostPrefetches; ///< Or 1.
  bool transient = false;       ///< The lines are not to displace others from the last-level cache.
};

/// Where a tile kernel prefetches. Strides are in bytes.
struct PrefetchCursor {
  const std::byte *start;
  int64_t streamStride, stepStride, tapStride;
};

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
  int64_t rightStride, rightTapStride;
  int64_t taps;
  int64_t depth;
  std::byte *sums;
  int64_t sumsStride;
  int64_t accumulate; ///< Add to `sums`, where 0 overwrites them.
  PrefetchCursor prefetch;
};
using TileFunction = void (*)(const TileArguments *);

} // namespace tilewright
