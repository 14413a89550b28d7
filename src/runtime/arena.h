#pragma once

#include "runtime/plan.h"

namespace tilewright {

struct ArenaLayout {
  std::vector<std::pair<int32_t, int64_t>> offsets; ///< Of each temporary buffer.
  int64_t bytes = 0;
};

/// `uses` has the buffers of each step in turn. Places the temporary ones so that none overlaps
/// another that is live with it. It is quick enough to run again for each new `sizes`.
ArenaLayout layOutArena(const std::vector<Buffer> &buffers,
                        std::span<const std::span<const int32_t>> uses,
                        std::span<const int64_t> sizes);

} // namespace tilewright
