#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tilewright {

/// Buffers start on a cache line, which is also the widest vector.
inline constexpr int64_t cacheLine = 64;

inline int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t roundUp(int64_t value, int64_t multiple) {
  return divideUp(value, multiple) * multiple;
}

/// Of the second-level cache: the largest that a core has to itself.
int64_t coreCacheBytes();
/// Of the last-level cache.
int64_t sharedCacheBytes();

/// Uninitialised memory that starts on a cache line, in huge pages if it is large enough.
/// Throws `Error` if the machine doesn't have that much.
std::shared_ptr<std::byte> allocateMemory(int64_t bytes);

/// Asks for huge pages under a caller's buffer that is so large that it must be freshly mapped.
/// Faulting in small pages would take longer than filling them.
void adviseIfFresh(void *memory, int64_t bytes);

} // namespace tilewright
