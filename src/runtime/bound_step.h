#pragma once

#include "runtime/kernel_call.h"

#include <algorithm>

namespace tilewright {

/// Work that has been cut into tasks for known sizes and threads.
class BoundStep {
public:
  virtual ~BoundStep() = default;

  /// A lone task runs on the caller's thread, and only it may throw.
  virtual int64_t tasks() const = 0;
  /// For each worker.
  virtual int64_t scratchBytes() const { return 0; }
  virtual void runTask(const Frame &frame, int64_t task) const = 0;
  /// Computes some positions of the step's `Strips` on this thread.
  virtual void runStrip(const Frame &, Interval) const {}
  /// The weights with which `frame.worker` will start, if there are any.
  virtual std::span<const std::byte> firstWeights(const Frame &) const { return {}; }
};

/// Cuts `positions`, which count through `extents` in row-major order, into boxes. For each, it
/// sets a begin and an end for each extent in `ranges`, and calls `visit`.
template <typename Visit>
void forEachBox(std::span<const int64_t> extents, Interval positions, int64_t *ranges,
                const Visit &visit) {
  if (extents.empty())
    return visit();
  int64_t inner = 1;
  for (const int64_t extent : extents.subspan(1))
    inner *= extent;
  for (int64_t position = positions.begin; position < positions.end;) {
    const int64_t outer = position / inner, within = position % inner;
    const int64_t whole = within == 0 ? (positions.end - position) / inner : 0;
    const int64_t end = whole > 0 ? inner : std::min(inner, positions.end - outer * inner);
    ranges[0] = outer;
    ranges[1] = outer + std::max<int64_t>(whole, 1);
    forEachBox(extents.subspan(1), {within, end}, ranges + 2, visit);
    position = (ranges[1] - 1) * inner + end;
  }
}

} // namespace tilewright
