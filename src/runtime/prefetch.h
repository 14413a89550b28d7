#pragma once

#include "runtime/memory.h"
#include "runtime/tile_call.h"

#include <algorithm>
#include <span>

namespace tilewright {

/// Rows of memory, evenly spaced.
struct Region {
  const std::byte *start = nullptr;
  int64_t rows = 1, rowBytes = 0, rowStride = 0;

  static Region of(std::span<const std::byte> memory) {
    return {.start = memory.data(), .rowBytes = std::ssize(memory)};
  }
};

/// Spreads the fetch of a region over some calls of the tile kernel, so that memory is busy all the
/// time that the core is.
class Prefetcher {
public:
  Prefetcher() = default;
  /// Each call has `taps` taps of `depth` steps.
  Prefetcher(Region region, int64_t calls, int64_t taps, int64_t depth, PrefetchPattern pattern) {
    for (int64_t *count : {&calls, &taps, &depth})
      *count = std::max<int64_t>(*count, 1);
    const int64_t streams = pattern.streams, prefetches = pattern.lines;
    if (region.rows == 1 || region.rowStride == region.rowBytes) {
      region.rowStride = region.rowBytes = divideUp(region.rows * region.rowBytes, streams);
      region.rows = streams;
    }
    cursor_ = {.start = region.start, .streamStride = region.rowStride};
    auto follow = [&](int64_t steps) {
      cursor_.stepStride =
          std::min(divideUp(region.rowBytes, steps), cacheLine * prefetches / streams);
    };
    const int64_t bands = divideUp(region.rows, streams);
    if (calls >= bands &&
        (calls % bands == 0 ||
         region.rows != depth)) { // Each stream follows a row for one call or more.
      callsInBand_ = calls / bands;
      follow(callsInBand_ * taps * depth);
      cursor_.tapStride = cursor_.stepStride * depth;
      callStride_ = cursor_.tapStride * taps;
      bandStride_ = streams * region.rowStride;
      bands_ = bands;
    } else if (region.rows == depth) { // The rows are short, and each step takes one.
      callsInBand_ = calls;
      cursor_.stepStride = region.rowStride;
      cursor_.streamStride = prefetches == 1 ? 0 : region.rowBytes / calls / prefetches;
      callStride_ = region.rowBytes / calls;
    } else { // Each stream follows a row for one tap.
      follow(depth);
      cursor_.tapStride = streams * region.rowStride;
      bandStride_ = cursor_.tapStride * taps;
      bands_ = divideUp(bands, taps);
    }
  }

  /// For the next call.
  PrefetchCursor next() {
    PrefetchCursor cursor = cursor_;
    cursor.start += call_ * callStride_;
    if (++call_ == callsInBand_) {
      call_ = 0;
      cursor_.start += --bands_ > 0 ? bandStride_ : 0;
    }
    return cursor;
  }

private:
  PrefetchCursor cursor_{};
  int64_t call_ = 0, callsInBand_ = 1, bands_ = 1, callStride_ = 0, bandStride_ = 0;
};

} // namespace tilewright
