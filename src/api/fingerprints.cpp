#include "api/fingerprints.h"

#include "runtime/thread_pool.h"

#include <llvm/Support/xxhash.h>

namespace tilewright {
namespace {

Fingerprint hashOf(const void *data, size_t bytes) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits({static_cast<const uint8_t *>(data), bytes});
  return {hash.low64, hash.high64};
}

} // namespace

std::vector<std::optional<Fingerprint>> fingerprintsOf(const Plan &plan,
                                                       std::span<void *const> weights) {
  std::vector<std::optional<Fingerprint>> fingerprints(plan.buffers.size());
  Team().forEach(std::ssize(plan.buffers), [&](int64_t id, int) {
    const Buffer &buffer = plan.buffers[id];
    if (buffer.kind == Buffer::Kind::Weight || buffer.kind == Buffer::Kind::Literal)
      fingerprints[id] =
          hashOf(buffer.kind == Buffer::Kind::Weight ? weights[buffer.index]
                                                     : plan.literals[buffer.index].data(),
                 buffer.bytes.offset());
  });

  for (const Step &step : plan.preparation) {
    if (step.recipe.empty() || step.updates) {
      if (step.updates)
        fingerprints[step.buffers.front()].reset();
      continue;
    }
    std::vector parts{hashOf(step.recipe.data(), step.recipe.size())};
    for (const int32_t id : std::span(step.buffers).subspan(1))
      if (const auto &operand = fingerprints[id])
        parts.push_back(*operand);
    parts.push_back({static_cast<uint64_t>(plan.buffers[step.buffers.front()].bytes.offset())});
    if (parts.size() == step.buffers.size() + 1)
      fingerprints[step.buffers.front()] = hashOf(parts.data(), parts.size() * sizeof(Fingerprint));
  }
  return fingerprints;
}

} // namespace tilewright
