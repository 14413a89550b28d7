#include "runtime/thread_pool.h"

#include "runtime/memory.h"
#include "tilewright/error.h"
#include "tilewright/executable.h"

#include <array>
#include <atomic>
#include <chrono>
#include <pthread.h>
#include <sched.h>
#include <thread>

namespace tilewright {
namespace {

constexpr int maxThreads = 256;

/// How long a worker spins after a run before it sleeps. Shorter, and back-to-back calls each pay
/// for a wake-up; longer, and it takes a core from PyTorch's own pool.
constexpr std::chrono::microseconds linger{200};

/// Spins between offers of the core to other threads, which matters once cores are oversubscribed.
constexpr int spinsPerYield = 2048;

void relax(int &spins) {
  if (++spins % spinsPerYield == 0)
    std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

int usableCores() noexcept {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min(CPU_COUNT(&cores), maxThreads)
                                                         : 1;
}

std::atomic<int> requestedThreads{usableCores()};

/// The unclaimed tasks of one worker, as `end << 32 | begin`.
class alignas(cacheLine) Share {
public:
  void reset(uint64_t begin, uint64_t end) { range_.store(end << 32 | begin); }

  /// Returns -1 if none is left.
  int64_t claim(bool fromFront) {
    uint64_t range = range_.load();
    for (;;) {
      const auto begin = static_cast<int64_t>(range & UINT32_MAX);
      const auto end = static_cast<int64_t>(range >> 32);
      if (begin == end)
        return -1;
      if (range_.compare_exchange_weak(range, fromFront ? range + 1 : range - (1ULL << 32)))
        return fromFront ? begin : end - 1;
    }
  }

private:
  std::atomic<uint64_t> range_{0};
};

} // namespace

/// A loop is over when its tasks are, not when every worker has looked at it, so a worker that is
/// asleep or descheduled delays nothing. A worker reads the loop's body only while it holds a task.
class ThreadPool {
public:
  /// Never destroyed, since workers may be asleep in it at exit. A forked child starts afresh.
  static ThreadPool &instance() {
    static ThreadPool *pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });
      return new ThreadPool;
    }();
    return *pool;
  }

  bool acquire(int size) {
    if (held_.exchange(true))
      return false;
    // A worker that saw the old size must leave before the next loop, which has no room for it.
    if (size_.exchange(size) > size)
      for (int spins = 0; working_ != 0;)
        relax(spins);
    for (; started_ < size; ++started_)
      std::thread([this, worker = started_] { serve(worker); }).detach();
    return true;
  }

  void release() { held_ = false; }

  void run(int64_t tasks, const void *closure, Team::Function function) {
    closure_ = closure;
    function_ = function;
    pending_ = tasks;
    const int size = size_;
    for (int worker = 0; worker < size; ++worker)
      shares_[worker].reset(Team::firstTask(tasks, worker, size),
                            Team::firstTask(tasks, worker + 1, size));
    ++loop_;
    if (sleepers_ > 0)
      loop_.notify_all();
    work(0);
    for (int spins = 0; pending_ != 0;)
      relax(spins);
  }

private:
  void work(int worker) {
    const int size = size_;
    int64_t done = 0;
    for (int distance = 0; distance < size; ++distance) {
      Share &share = shares_[(worker + distance) % size];
      for (int64_t task = 0; (task = share.claim(distance == 0)) >= 0; ++done)
        function_(closure_, task, worker);
    }
    if (done > 0)
      pending_ -= done;
  }

  void serve(int worker) {
    for (uint32_t seen = 0;;) {
      awaitLoopAfter(seen, worker);
      seen = loop_;
      ++working_;
      if (worker < size_)
        work(worker);
      --working_;
    }
  }

  void awaitLoopAfter(uint32_t seen, int worker) {
    auto lastHeld = std::chrono::steady_clock::now();
    for (int spins = 0; loop_ == seen; relax(spins)) {
      if (spins % 64 != 63)
        continue;
      const auto now = std::chrono::steady_clock::now();
      if (held_ && worker < size_) {
        lastHeld = now;
      } else if (now - lastHeld > linger) {
        ++sleepers_;
        loop_.wait(seen);
        --sleepers_;
      }
    }
  }

  alignas(cacheLine) std::atomic<uint32_t> loop_{0};
  std::atomic<int> size_{1};
  const void *closure_ = nullptr;
  Team::Function function_ = nullptr;
  alignas(cacheLine) std::atomic<int64_t> pending_{0};
  alignas(cacheLine) std::atomic<int> working_{0};
  alignas(cacheLine) std::atomic<bool> held_{false};
  std::atomic<int> sleepers_{0};
  int started_ = 1;
  std::array<Share, maxThreads> shares_;
};

int threadCount() { return requestedThreads; }

void setThreadCount(int count) {
  require(count >= 1, "the thread count must be at least 1, got ", count);
  requestedThreads = std::min(count, maxThreads);
}

Team::Team() : size_(threadCount()) {}

Team::~Team() {
  if (pool_)
    pool_->release();
}

void Team::dispatch(int64_t tasks, const void *closure, Function function) {
  if (!pool_ && ThreadPool::instance().acquire(size_))
    pool_ = &ThreadPool::instance();
  if (pool_)
    return pool_->run(tasks, closure, function);
  for (int64_t task = 0; task < tasks; ++task)
    function(closure, task, 0);
}

} // namespace tilewright
