#pragma once

#include "runtime/thread_pool.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tilewright {

/// A generated loop nest. `ranges` holds a begin and an end for each of its leading loops; it runs
/// the others in full. Its buffer `i` is `addresses[buffers[i]]`.
using LoopFunction = void (*)(void *const *addresses, const int32_t *buffers, const int64_t *sizes,
                              const int64_t *ranges, void *scratch);

/// What the steps of one run share.
struct Frame {
  void *const *addresses; ///< Of every buffer in the plan.
  std::span<const int64_t> sizes;
  Team &team;
  std::byte *scratch; ///< `scratchBytes` for each worker.
  int64_t scratchBytes;
};

struct KernelCall {
  LoopFunction function = nullptr;
  std::vector<int32_t> buffers;

  void operator()(const Frame &frame, const int64_t *ranges, void *scratch = nullptr) const {
    function(frame.addresses, buffers.data(), frame.sizes.data(), ranges, scratch);
  }
};

} // namespace tilewright
