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
#include <utility>
#include <vector>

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
thread_local const BorrowedThreads *borrowed = nullptr;

int checkedCount(int count) {
  require(count >= 1, "the thread count must be at least 1, got ", count);
  return std::min(count, maxThreads);
}

/// The unclaimed tasks of one worker, as `end << 32 | begin`. Numbers rise from loop to loop, with
/// a gap between, so what an earlier loop left stands for a share that is still whole.
class alignas(cacheLine) Share {
public:
  void reset() { range_.store(0, std::memory_order_relaxed); }

  /// Takes one of `[first, last)`. Returns -1 if none is left.
  int64_t claim(int64_t first, int64_t last, bool fromFront) {
    uint64_t range = range_.load();
    for (;;) {
      const bool isWhole = std::cmp_less(range >> 32, first);
      const int64_t begin = isWhole ? first : static_cast<int64_t>(range & UINT32_MAX);
      const int64_t end = isWhole ? last : static_cast<int64_t>(range >> 32);
      if (begin == end || begin >= last)
        return -1;
      const uint64_t rest = fromFront ? end << 32 | (begin + 1) : (end - 1) << 32 | begin;
      if (range_.compare_exchange_weak(range, rest))
        return fromFront ? begin : end - 1;
    }
  }

private:
  std::atomic<uint64_t> range_{0};
};

/// A loop is over when its tasks are, not when every worker has looked at it, so a worker that is
/// still asleep delays nothing. From one loop to the next, only a counter passes between the cores.
class ThreadPool {
public:
  /// Never destroyed, since workers may be asleep in it at exit. A forked child starts afresh.
  static ThreadPool *instance;

  static ThreadPool *create() noexcept {
    // OpenMP would wait for threads that the child doesn't have.
    pthread_atfork(nullptr, nullptr,
                   [] { (instance = new (std::nothrow) ThreadPool)->mayBorrow_ = false; });
    return new (std::nothrow) ThreadPool;
  }

  /// Does nothing, and returns false, if another caller holds the pool.
  bool tryRun(const Team::Job &job, int size) {
    if (held_.exchange(true))
      return false;
    const std::unique_ptr<ThreadPool, void (*)(ThreadPool *)> closer(
        this, [](ThreadPool *pool) { pool->close(); });
    for (Share &share : std::span(shares_).first(size))
      share.reset();
    done_.store(0, std::memory_order_relaxed);
    job_ = job;
    if (borrowed && borrowed->launcher && mayBorrow_)
      runOnBorrowed(borrowed->launcher, size);
    else
      runOnOwn(size);
    return true;
  }

private:
  void runOnOwn(int size) {
    while (std::ssize(workers_) + 1 < size) {
      workers_.emplace_back(
          [this, worker = static_cast<int>(workers_.size()) + 1] { serve(worker); });
      callersCore_ = -1;
    }
    keepWorkersOffThisCore();
    size_ = size;
    ++serial_;
    if (sleepers_ > 0)
      serial_.notify_all();
    work(0, size);
  }

  void runOnBorrowed(BorrowedThreads::Launcher launch, int size) {
    std::exception_ptr failure; // It must not pass through the launcher.
    std::atomic<int> joined{0};
    auto take = [&, caller = std::this_thread::get_id()] {
      try {
        work(std::this_thread::get_id() == caller ? 0 : ++joined, size);
      } catch (...) {
        failure = std::current_exception();
        abandon();
      }
    };
    launch([](void *closure) { (*static_cast<decltype(take) *>(closure))(); }, &take, size, 0);
    if (failure)
      std::rethrow_exception(failure);
  }

  /// Leaves no loop to work on or to wait for.
  void abandon() { done_ = INT64_MAX / 2; }

  /// Linux tends to wake a thread on its waker's core, and takes milliseconds to move it.
  void keepWorkersOffThisCore() {
    const int core = sched_getcpu();
    cpu_set_t others;
    if (std::exchange(callersCore_, core) == core ||
        sched_getaffinity(0, sizeof others, &others) != 0)
      return;
    CPU_CLR(core, &others);
    if (CPU_COUNT(&others) > 0)
      for (std::thread &worker : workers_)
        pthread_setaffinity_np(worker.native_handle(), sizeof others, &others);
  }

  /// The job's memory is the caller's, so every worker must have left it.
  void close() {
    size_ = 0;
    abandon();
    for (int spins = 0; working_ != 0;)
      relax(spins);
    held_ = false;
  }

  void work(int worker, int size) {
    const Team::Job job = job_;
    int64_t done = 0;
    for (size_t loop = 0; loop < job.ends.size(); ++loop) {
      const int64_t end = job.ends[loop], tasks = job.tasksOf(loop);
      const int64_t base = job.startOf(loop) + static_cast<int64_t>(loop) + 1;
      for (int distance = 0; distance < (tasks > 1 ? size : 1) && done < end; ++distance) {
        const int owner = (worker + distance) % size;
        const int64_t first = base + Team::firstTask(tasks, owner, size);
        const int64_t last = base + Team::firstTask(tasks, owner + 1, size);
        int64_t count = 0;
        for (int64_t task = 0; (task = shares_[owner].claim(first, last, distance == 0)) >= 0;
             ++count)
          job.function(job.closure, loop, task - base, worker);
        if (count > 0)
          done = done_ += count;
      }
      for (int spins = 0; done < end && (done = done_) < end;)
        relax(spins);
    }
  }

  void serve(int worker) {
    for (uint32_t seen = 0;;) {
      awaitJobAfter(seen);
      seen = serial_;
      ++working_;
      if (const int size = size_; worker < size)
        work(worker, size);
      --working_;
    }
  }

  void awaitJobAfter(uint32_t seen) {
    const auto start = std::chrono::steady_clock::now();
    for (int spins = 0; serial_ == seen; relax(spins))
      if (spins % 64 == 63 && std::chrono::steady_clock::now() - start > linger) {
        ++sleepers_;
        serial_.wait(seen);
        --sleepers_;
      }
  }

  alignas(cacheLine) std::atomic<uint32_t> serial_{0};
  std::atomic<int> size_{0}; ///< 0 between jobs.
  std::atomic<int> working_{0}, sleepers_{0};
  Team::Job job_{};
  alignas(cacheLine) std::atomic<int64_t> done_{0};
  alignas(cacheLine) std::atomic<bool> held_{false};
  std::vector<std::thread> workers_;
  int callersCore_ = -1;
  bool mayBorrow_ = true;
  std::array<Share, maxThreads> shares_;
};

ThreadPool *ThreadPool::instance = ThreadPool::create();

} // namespace

int threadCount() { return borrowed ? borrowed->count : requestedThreads.load(); }

void setThreadCount(int count) { requestedThreads = checkedCount(count); }

BorrowedThreads::BorrowedThreads(int count, Launcher launcher)
    : count(checkedCount(count)), launcher(launcher), outer_(std::exchange(borrowed, this)) {}

BorrowedThreads::~BorrowedThreads() { borrowed = outer_; }

Team::Team() : size_(threadCount()) {}

void Team::run(const Job &job) const {
  bool isParallel = false;
  for (size_t loop = 0; loop < job.ends.size() && !isParallel; ++loop)
    isParallel = size_ > 1 && job.tasksOf(loop) > 1;
  if (isParallel && ThreadPool::instance->tryRun(job, size_))
    return;
  for (size_t loop = 0; loop < job.ends.size(); ++loop)
    for (int64_t task = 0; task < job.tasksOf(loop); ++task)
      job.function(job.closure, loop, task, 0);
}

} // namespace tilewright
