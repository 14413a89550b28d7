#pragma once

#include "runtime/kernel_call.h"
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
  Size iterations;
  Size work; ///< Roughly, scalar operations.
};

/// A `LoopStep` for known sizes and threads.
class BoundLoop {
public:
  BoundLoop(const LoopStep &step, std::span<const int64_t> sizes, int threads);
  static int64_t scratchBytes() { return 0; }
  void run(const Frame &frame) const;

private:
  const LoopStep *step_;
  int64_t tasks_ = 1;
  std::array<int64_t, maxRangedLoops> extents_{}, pieces_{}, lengths_{};
};

} // namespace tilewright
