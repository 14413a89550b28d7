#pragma once

#include "runtime/arena.h"
#include "runtime/arena_pool.h"
#include "runtime/plan.h"

#include <memory>

namespace tilewright {

class Team;

/// Throws `Error` unless `sizes` meet the requirements of `plan`.
void checkRequirements(const Plan &plan, std::span<const int64_t> sizes);

/// The state of one run: some steps, bound to the sizes that it last saw.
class Workspace {
public:
  Workspace(const Plan &plan, const std::vector<Step> &steps, std::vector<void *> addresses);

  void run(std::span<const int64_t> sizes, const Team &team, Arena &arena,
           Timeline *timeline = nullptr);

  std::vector<void *> addresses;

private:
  /// What runs between two meetings of the workers: a step, or a chain or wave of them.
  struct Phase {
    std::shared_ptr<const BoundStep> bound;
    const Step *step; ///< Null if it has several.
    const BoundStep *nextContraction = nullptr;
  };
  struct alignas(cacheLine) Worker {
    std::pair<size_t, int64_t> expected; ///< The phase and task that would continue its last.
  };

  ArenaLayout bindPhases(std::span<const int64_t> sizes, int threads);
  void rebind(std::span<const int64_t> sizes, int threads);

  const Plan &plan_;
  const std::vector<Step> &steps_;
  std::vector<int64_t> sizes_;
  /// For each step that no size changes, what it was bound as for `settledThreads_`.
  std::vector<std::shared_ptr<const BoundStep>> settled_;
  int settledThreads_ = 0;
  std::vector<Phase> phases_;
  std::vector<int64_t> ends_;   ///< The running total of the phases' tasks.
  std::vector<Worker> workers_; ///< Empty until it is bound.
  size_t phasesRun_ = 0;
  ArenaLayout layout_;
  std::byte *memory_ = nullptr; ///< The arena that `addresses` point into.
  int64_t scratchBytes_ = 0;
};

} // namespace tilewright
