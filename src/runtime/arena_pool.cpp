#include "runtime/arena_pool.h"

#include "runtime/memory.h"

#include <cstring>
#include <utility>

namespace tilewright {
namespace {

/// Enough for a base-size transformer at its longest. More would only add to a small model's
/// memory.
constexpr int64_t bytesForGrowth = 32 << 20;

} // namespace

std::byte *Arena::atLeast(int64_t bytes) {
  if (bytes > capacity_) {
    // Sizes that have grown once tend to grow on every call.
    const int64_t capacity = std::exchange(capacity_, 0) > 0 ? bytes + bytes / 4 : bytes;
    memory_.reset();
    memory_ = allocateMemory(capacity);
    capacity_ = capacity;
  }
  return memory_.get();
}

void Arena::prepareForGrowth() {
  if (!std::exchange(isPrepared_, true))
    std::memset(atLeast(bytesForGrowth), 0, bytesForGrowth);
}

std::shared_ptr<Spares<Arena>> sharedArenas() {
  static std::mutex mutex;
  static std::weak_ptr<Spares<Arena>> known;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Spares<Arena>> arenas = known.lock();
  if (!arenas)
    known = arenas = std::make_shared<Spares<Arena>>();
  return arenas;
}

} // namespace tilewright
