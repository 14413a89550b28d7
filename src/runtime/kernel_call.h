#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tilewright {

class Timeline;

/// A generated loop nest. `ranges` holds a begin and an end for each of its leading loops; it runs
/// the others in full. Its buffer `i` is `addresses[buffers[i]]`.
using LoopFunction = void (*)(void *const *addresses, const int32_t *buffers, const int64_t *sizes,
                              const int64_t *ranges, void *scratch);

/// `[begin, end)`.
struct Interval {
  int64_t begin = 0, end = 0;

  int64_t length() const { return end - begin; }
  /// Part `index` of `count` that are as even as can be.
  Interval part(int64_t index, int64_t count) const {
    return {begin + length() * index / count, begin + length() * (index + 1) / count};
  }
};

/// What a worker has for one task.
struct Frame {
  void *const *addresses; ///< Of every buffer in the plan.
  std::span<const int64_t> sizes;
  std::byte *scratch = nullptr; ///< The worker's own.
  int worker = 0;
  /// The worker's last task was the one before this, and its scratch memory is as that left it.
  bool continues = false;
  Timeline *timeline = nullptr; ///< Null unless the run is being profiled.
  size_t phase = 0;             ///< How often the workers have met in this run.
  /// Memory that the worker will read next, and that is worth prefetching.
  std::span<const std::byte> upcoming;
};

struct KernelCall {
  LoopFunction function = nullptr;
  std::vector<int32_t> buffers;

  void operator()(const Frame &frame, const int64_t *ranges, void *scratch = nullptr) const {
    function(frame.addresses, buffers.data(), frame.sizes.data(), ranges, scratch);
  }
};

} // namespace tilewright
