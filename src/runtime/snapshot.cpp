#include "runtime/snapshot.h"

#include "runtime/memory.h"
#include "runtime/thread_pool.h"
#include "runtime/workspace.h"

#include <cstring>
#include <map>

namespace tilewright {
namespace {

using Kind = Buffer::Kind;

/// The buffers of the snapshots that are alive.
struct Registry {
  std::mutex mutex;
  std::map<Fingerprint, std::weak_ptr<std::byte>> buffers;

  static Registry &instance() {
    static Registry registry;
    return registry;
  }
};

/// In the order that a run reads them.
std::vector<int32_t> keptBuffers(const Plan &plan) {
  std::vector<int32_t> kept;
  std::vector<bool> seen(plan.buffers.size());
  for (const Step &step : plan.steps)
    for (const int32_t id : step.buffers)
      if ((plan.buffers[id].kind == Kind::Weight || plan.buffers[id].kind == Kind::Prepared) &&
          !seen[id]) {
        seen[id] = true;
        kept.push_back(id);
      }
  return kept;
}

/// The preparation without the loops whose results are `shared`, or are read only by those.
std::vector<Step> neededSteps(const Plan &plan, const std::vector<int32_t> &missing,
                              const std::vector<bool> &shared) {
  std::vector<bool> needed(plan.buffers.size());
  for (const int32_t id : missing)
    needed[id] = true;
  std::vector<Step> steps;
  for (size_t position = plan.preparation.size(); position-- > 0;) {
    const Step &step = plan.preparation[position];
    if (!step.recipe.empty() && (shared[step.buffers.front()] || !needed[step.buffers.front()]))
      continue;
    steps.push_back(step);
    for (const int32_t id : step.buffers)
      needed[id] = true;
  }
  std::ranges::reverse(steps);
  return steps;
}

} // namespace

Snapshot::Snapshot(const Plan &plan, std::span<const std::optional<Fingerprint>> fingerprints,
                   std::vector<void *> &addresses)
    : kept_(plan.buffers.size()) {
  Registry &registry = Registry::instance();
  std::vector<int32_t> missing;
  std::vector<bool> shared(plan.buffers.size());
  std::vector<int64_t> offsets{0};
  // Layers that share their weights each pack them. The preparation may write such a buffer again.
  std::map<Fingerprint, int32_t> firstWith;
  std::vector<std::pair<int32_t, int32_t>> repeats;
  for (const std::scoped_lock lock(registry.mutex); const int32_t id : keptBuffers(plan)) {
    const auto &fingerprint = fingerprints[id];
    kept_[id] = fingerprint ? registry.buffers[*fingerprint].lock() : nullptr;
    shared[id] = kept_[id] != nullptr;
    if (shared[id]) {
      addresses[id] = kept_[id].get();
    } else if (fingerprint && !firstWith.try_emplace(*fingerprint, id).second) {
      repeats.emplace_back(id, firstWith[*fingerprint]);
    } else {
      missing.push_back(id);
      offsets.push_back(offsets.back() + roundUp(plan.buffers[id].bytes.offset(), cacheLine));
    }
  }

  const std::shared_ptr<std::byte> slab = allocateMemory(offsets.back());
  const Team team;
  team.forEach(std::ssize(missing), [&](int64_t index, int) {
    const int32_t id = missing[index];
    kept_[id] = {slab, slab.get() + offsets[index]};
    if (plan.buffers[id].kind == Kind::Weight)
      std::memcpy(kept_[id].get(), addresses[id], plan.buffers[id].bytes.offset());
    addresses[id] = kept_[id].get();
  });
  for (const auto &[id, first] : repeats)
    addresses[id] = addresses[first];
  Arena arena;
  const std::vector<Step> steps = neededSteps(plan, missing, shared);
  Workspace(plan, steps, addresses).run({}, team, arena);

  const std::scoped_lock lock(registry.mutex);
  for (const int32_t id : missing)
    if (const auto &fingerprint = fingerprints[id])
      registry.buffers[*fingerprint] = kept_[id];
  std::erase_if(registry.buffers, [](const auto &entry) { return entry.second.expired(); });
}

} // namespace tilewright
