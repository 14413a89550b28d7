#include "runtime/recycler.h"

#include "runtime/memory.h"

#include <utility>

namespace tilewright {
namespace {

/// The C library reuses smaller blocks well enough.
constexpr int64_t leastRecycled = 64 << 10;

} // namespace

Recycler::Block Recycler::Spare::exchange(Block other) {
  const std::scoped_lock lock(mutex);
  return std::exchange(block, std::move(other));
}

std::shared_ptr<std::byte> Recycler::allocate(int64_t bytes) {
  if (bytes < leastRecycled)
    return allocateMemory(bytes);
  Block block = spare_->exchange({});
  if (block.bytes < bytes || block.bytes / 2 > bytes) {
    block = {};
    block = {allocateMemory(bytes), bytes};
  }
  std::byte *start = block.memory.get();
  return {start, [block = std::move(block), home = std::weak_ptr(spare_)](std::byte *) mutable {
            if (const auto spare = home.lock())
              spare->exchange(std::move(block));
          }};
}

} // namespace tilewright
