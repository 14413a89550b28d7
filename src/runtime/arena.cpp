#include "runtime/arena.h"

#include "runtime/memory.h"

#include <algorithm>

namespace tilewright {

ArenaLayout layOutArena(const std::vector<Buffer> &buffers,
                        std::span<const std::span<const int32_t>> uses,
                        std::span<const int64_t> sizes) {
  std::vector<const std::span<const int32_t> *> lastUse(buffers.size());
  for (const std::span<const int32_t> &step : uses)
    for (const int32_t buffer : step)
      lastUse[buffer] = &step;

  struct Span {
    int64_t begin, end;
    int32_t buffer;
  };
  std::vector<Span> live; // By address.
  std::vector<bool> placed(buffers.size());
  ArenaLayout layout;
  for (const std::span<const int32_t> &step : uses) {
    for (const int32_t buffer : step) {
      if (buffers[buffer].kind != Buffer::Kind::Temporary || placed[buffer])
        continue;
      placed[buffer] = true;
      // The lowest gap that fits is the memory most likely to be in cache.
      const int64_t bytes = roundUp(buffers[buffer].bytes.evaluate(sizes), cacheLine);
      int64_t begin = 0;
      auto next = live.begin();
      for (; next != live.end() && next->begin - begin < bytes; ++next)
        begin = next->end;
      const int64_t end = (Size(begin) + bytes).offset();
      live.insert(next, {begin, end, buffer});
      layout.offsets.emplace_back(buffer, begin);
      layout.bytes = std::max(layout.bytes, end);
    }
    std::erase_if(live, [&](const Span &span) { return lastUse[span.buffer] == &step; });
  }
  return layout;
}

} // namespace tilewright
