#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace tilewright {

/// The memory of one output. It keeps the last block that the caller dropped, since fresh pages
/// take longer to fault in than to fill.
class Recycler {
public:
  std::shared_ptr<std::byte> allocate(int64_t bytes);

private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = 0;
  };
  struct Spare {
    std::mutex mutex;
    Block block;

    Block exchange(Block other);
  };
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
};

} // namespace tilewright
