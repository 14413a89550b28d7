#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace tilewright {

/// The memory that one run works in.
class Arena {
public:
  /// What it held is lost if it has to grow. Throws `Error` if the machine doesn't have that much.
  std::byte *atLeast(int64_t bytes);
  /// Makes room for what sizes that vary will probably need. A page's first use takes far longer
  /// than binding new sizes does.
  void prepareForGrowth();

private:
  std::shared_ptr<std::byte> memory_;
  int64_t capacity_ = 0;
  bool isPrepared_ = false;
};

/// Things that concurrent runs need one each of. It holds as many as were ever in use at once.
template <typename T> class Spares {
public:
  /// Null if there is none.
  std::unique_ptr<T> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty())
      return nullptr;
    std::unique_ptr<T> last = std::move(idle_.back());
    idle_.pop_back();
    return last;
  }
  void giveBack(std::unique_ptr<T> spare) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(spare));
  }

private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

/// Programs share their arenas, so a model of many graphs needs only as much as the largest, and
/// each finds it in cache. They are freed with the last program.
std::shared_ptr<Spares<Arena>> sharedArenas();

} // namespace tilewright
