#pragma once

#include "runtime/recycler.h"
#include "runtime/snapshot.h"
#include "runtime/workspace.h"

namespace tilewright {

/// A plan with one snapshot of its weights. Runs may be concurrent: each borrows a workspace and an
/// arena, and allocates nothing unless its sizes are new to that workspace.
class Runner {
public:
  /// Runs the plan's preparation. `weights` are not read afterward.
  Runner(std::shared_ptr<const Plan> plan, std::span<void *const> weights,
         std::span<const std::optional<Fingerprint>> fingerprints);

  void run(std::span<const int64_t> sizes, std::span<void *const> inputs,
           std::span<void *const> outputs);

  /// Uninitialised.
  Tensor allocateOutput(size_t position, std::span<const int64_t> sizes);

private:
  std::shared_ptr<const Plan> plan_;
  std::optional<Snapshot> snapshot_;
  std::vector<void *> addresses_; ///< Of the buffers that are the same in every run.
  std::vector<int32_t> inputs_, outputs_;
  std::vector<Recycler> recyclers_; ///< For each output.
  Spares<Workspace> workspaces_;
  std::shared_ptr<Spares<Arena>> arenas_ = sharedArenas();
};

} // namespace tilewright
