#pragma once

#include <cstdint>

namespace tilewright {

class ThreadPool;

/// The threads of one run: the caller, as worker 0, and the process's pool if no other run holds
/// it. The workers wake at the first parallel loop, spin between loops, and park when this ends.
class Team {
public:
  Team();
  ~Team();
  Team(const Team &) = delete;
  Team &operator=(const Team &) = delete;

  int size() const { return size_; }

  /// Where the share of `worker` begins, among so many workers.
  static int64_t firstTask(int64_t tasks, int64_t worker, int64_t workers) {
    return (tasks * worker + workers - 1) / workers;
  }

  /// Calls `body(task, worker)` for each task in `[0, tasks)`. A worker takes its own contiguous
  /// share in order, so it meets the same data from loop to loop, and then helps the others from
  /// the far end of theirs. `body` must not throw.
  template <typename Body> void forEach(int64_t tasks, const Body &body) {
    if (size_ == 1 || tasks <= 1) {
      for (int64_t task = 0; task < tasks; ++task)
        body(task, 0);
      return;
    }
    dispatch(tasks, &body, [](const void *closure, int64_t task, int worker) {
      (*static_cast<const Body *>(closure))(task, worker);
    });
  }

  using Function = void (*)(const void *closure, int64_t task, int worker);

private:
  void dispatch(int64_t tasks, const void *closure, Function function);

  int size_;
  ThreadPool *pool_ = nullptr;
};

} // namespace tilewright
