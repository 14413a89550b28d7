#pragma once

#include "runtime/bound_step.h"
#include "tilewright/size.h"

#include <array>

namespace tilewright {

inline constexpr int maxRangedLoops = 4;

/// One generated loop nest, split among the threads along its leading loops.
struct LoopStep {
  struct Range {
    Size extent;
    int64_t granule; ///< The kernel takes only ranges that begin at a multiple of this.
  };
  KernelCall kernel;
  std::vector<Range> ranges;
  int stripLoops = 0; ///< So many of the ranges are the variables of its `Strips`.
  /// Its result is its one operand as that lies. A caller may give both the same memory, to have
  /// a scatter update an argument in place.
  bool isCopy = false;
  Size iterations;
  Size work; ///< Roughly, scalar operations.
};

/// A `LoopStep` for known sizes and threads.
class BoundLoop : public BoundStep {
public:
  BoundLoop(const LoopStep &step, std::span<const int64_t> sizes, int threads);
  int64_t tasks() const override { return tasks_; }
  void runTask(const Frame &frame, int64_t task) const override;
  void runStrip(const Frame &frame, Interval positions) const override;

private:
  const LoopStep *step_;
  int64_t tasks_ = 1;
  std::array<int64_t, maxRangedLoops> extents_{}, pieces_{}, lengths_{};
};

} // namespace tilewright
