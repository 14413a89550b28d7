#include "runtime/memory.h"

#include "tilewright/error.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace tilewright {
namespace {

constexpr int64_t hugePage = 2 << 20;
constexpr int64_t smallBytes = 512;

int64_t machineMemory() {
  struct sysinfo machine{};
  sysinfo(&machine);
  return static_cast<int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit);
}

} // namespace

int64_t coreCacheBytes() {
  constexpr int64_t least = 512 << 10; // Arm systems don't say.
  static const int64_t bytes = std::max<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), least);
  return bytes;
}

int64_t sharedCacheBytes() {
  // AMD's figure is the socket's, of which a core reaches only its own die's.
  return std::clamp<int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), 8 << 20, 32 << 20);
}

void adviseIfFresh(void *memory, int64_t bytes) {
  constexpr int64_t largestReused = 32 << 20; // By glibc's allocator.
  auto space = static_cast<size_t>(bytes);
  if (bytes >= largestReused && std::align(hugePage, hugePage, memory, space))
    madvise(memory, space / hugePage * hugePage, MADV_HUGEPAGE);
}

std::shared_ptr<std::byte> allocateMemory(int64_t bytes) {
  // Linux would promise more than it has, and kill the process when the pages are touched.
  static const int64_t limit = machineMemory();
  require(bytes <= limit, "out of memory: ", bytes, " bytes are needed and the machine has ",
          limit);
  if (bytes <= smallBytes) { // One quick allocation holds the count of owners too.
    const auto block =
        std::make_shared_for_overwrite<std::array<std::byte, smallBytes + cacheLine>>();
    void *start = block->data();
    size_t space = block->size();
    return {block, static_cast<std::byte *>(std::align(cacheLine, bytes, start, space))};
  }
  const bool huge = bytes >= hugePage;
  const int64_t alignment = huge ? hugePage : cacheLine;
  const int64_t rounded = roundUp(bytes + 1, alignment);
  void *memory = std::aligned_alloc(alignment, rounded);
  require(memory != nullptr, "out of memory: could not allocate ", bytes, " bytes");
  if (huge)
    madvise(memory, rounded, MADV_HUGEPAGE);
  return {static_cast<std::byte *>(memory), std::free};
}

} // namespace tilewright
