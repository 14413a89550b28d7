#pragma once

#include "runtime/plan.h"

#include <array>
#include <optional>

namespace tilewright {

/// A hash of what a buffer holds, or of how that is made.
using Fingerprint = std::array<uint64_t, 2>;

/// What a plan's runs read of its weights. Buffers that another snapshot has already are shared
/// with it, so the graphs of one model hold one copy between them.
class Snapshot {
public:
  /// Runs as much of the plan's preparation as it needs, and sets the `addresses` of what it keeps.
  /// Those of the weights are not read afterward. A buffer without a fingerprint is not shared.
  Snapshot(const Plan &plan, std::span<const std::optional<Fingerprint>> fingerprints,
           std::vector<void *> &addresses);

private:
  std::vector<std::shared_ptr<std::byte>> kept_; ///< For each buffer.
};

} // namespace tilewright
