#pragma once

#include <cstdint>
#include <span>

namespace tilewright {

/// The caller, as worker 0, and the process's pool if no other caller holds it. The workers wake
/// once for a job, walk through its loops by themselves, and park soon after.
class Team {
public:
  Team();

  int size() const { return size_; }

  /// Where the share of `worker` begins, among so many workers.
  static int64_t firstTask(int64_t tasks, int64_t worker, int64_t workers) {
    return (tasks * worker + workers - 1) / workers;
  }

  /// Runs loops one after another, as `body(loop, task, worker)`. `ends` is the running total of
  /// their tasks. A worker takes its own contiguous share in order, so it meets the same data from
  /// loop to loop, and then helps the others from the far end of theirs.
  ///
  /// A loop's only task runs on the caller's thread, and no other task may throw.
  template <typename Body> void forEachOf(std::span<const int64_t> ends, const Body &body) const {
    run({ends, &body, [](const void *closure, size_t loop, int64_t task, int worker) {
           (*static_cast<const Body *>(closure))(loop, task, worker);
         }});
  }

  /// One loop, as `body(task, worker)`.
  template <typename Body> void forEach(int64_t tasks, const Body &body) const {
    forEachOf({&tasks, 1}, [&](size_t, int64_t task, int worker) { body(task, worker); });
  }

  struct Job {
    std::span<const int64_t> ends;
    const void *closure;
    void (*function)(const void *closure, size_t loop, int64_t task, int worker);

    int64_t startOf(size_t loop) const { return loop == 0 ? 0 : ends[loop - 1]; }
    int64_t tasksOf(size_t loop) const { return ends[loop] - startOf(loop); }
  };

private:
  void run(const Job &job) const;

  int size_;
};

} // namespace tilewright
