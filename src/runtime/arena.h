#pragma once

#include "runtime/plan.h"

namespace tilewright {

struct ArenaLayout {
  std::vector<std::pair<int32_t, int64_t>> offsets; ///< Of each temporary buffer.
  int64_t bytes = 0;
};

/// Places the temporary buffers of `steps` so that none overlaps another that is live with it.
/// It is quick enough to run again for each new `sizes`.
ArenaLayout layOutArena(const std::vector<Buffer> &buffers, const std::vector<Step> &steps,
                        std::span<const int64_t> sizes);

} // namespace tilewright
