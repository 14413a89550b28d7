#include "runtime/loop_step.h"

#include "runtime/memory.h"

#include <algorithm>

namespace tilewright {
namespace {

using Ranges = std::array<int64_t, size_t{2} * maxRangedLoops>;

/// The least work worth a task. Lower, and moving data between cores costs more than it saves.
constexpr int64_t taskWork = 1 << 16;

/// More tasks even out a slow worker; fewer keep each worker's streams long.
constexpr int64_t tasksPerThread = 8;

} // namespace

BoundLoop::BoundLoop(const LoopStep &step, std::span<const int64_t> sizes, int threads)
    : step_(&step) {
  if (step.iterations.evaluate(sizes) == 0) {
    tasks_ = 0;
    return;
  }
  const int64_t wanted = std::clamp<int64_t>(step.work.evaluate(sizes) / taskWork, 1,
                                             threads == 1 ? 1 : threads * tasksPerThread);
  for (size_t loop = 0; loop < step.ranges.size(); ++loop) {
    const int64_t extent = extents_[loop] = step.ranges[loop].extent.evaluate(sizes);
    const int64_t pieces = divideUp(wanted, tasks_);
    lengths_[loop] = roundUp(divideUp(extent, pieces), step.ranges[loop].granule);
    pieces_[loop] = divideUp(extent, lengths_[loop]);
    tasks_ *= pieces_[loop];
  }
}

void BoundLoop::runTask(const Frame &frame, int64_t task) const {
  if (const auto &buffers = step_->kernel.buffers;
      step_->isCopy && frame.addresses[buffers[0]] == frame.addresses[buffers[1]])
    return;
  Ranges ranges{};
  for (size_t loop = step_->ranges.size(); loop-- > 0; task /= pieces_[loop]) {
    ranges[2 * loop] = task % pieces_[loop] * lengths_[loop];
    ranges[2 * loop + 1] = std::min(ranges[2 * loop] + lengths_[loop], extents_[loop]);
  }
  step_->kernel(frame, ranges.data());
}

void BoundLoop::runStrip(const Frame &frame, Interval positions) const {
  Ranges ranges{};
  for (size_t loop = 0; loop < step_->ranges.size(); ++loop)
    ranges[2 * loop + 1] = extents_[loop];
  forEachBox(std::span(extents_).first(step_->stripLoops), positions, ranges.data(),
             [&] { step_->kernel(frame, ranges.data()); });
}

} // namespace tilewright
