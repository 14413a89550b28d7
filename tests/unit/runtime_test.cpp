#include "runtime/arena.h"
#include "runtime/thread_pool.h"
#include "tilewright/executable.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace tilewright {
namespace {

TEST(Arena, ReusesMemoryOnlyAfterTheLastUse) {
  const std::vector<Buffer> buffers(
      4, {.kind = Buffer::Kind::Temporary, .bytes = Size::symbol(0) * 64});
  const std::vector<std::vector<int32_t>> steps{{0}, {1, 0}, {2, 1}, {3, 2, 1}};
  const std::array<int64_t, 1> sizes{2};
  const std::vector<std::span<const int32_t>> uses(steps.begin(), steps.end());
  const ArenaLayout layout = layOutArena(buffers, uses, sizes);
  EXPECT_EQ(layout.offsets, (decltype(layout.offsets){{0, 0}, {1, 128}, {2, 0}, {3, 256}}));
  EXPECT_EQ(layout.bytes, 384);
}

/// Whether each task of each loop ran once, on a worker of the team.
bool runsEachTaskOnce() {
  const Team team;
  for (int64_t tasks = 0; tasks < 40; ++tasks) {
    std::vector<std::atomic<int>> runs(tasks);
    team.forEach(tasks,
                 [&](int64_t task, int worker) { runs[task] += worker < team.size() ? 1 : 2; });
    if (std::ranges::count(runs, 1, [](const auto &count) { return count.load(); }) != tasks)
      return false;
  }
  return true;
}

TEST(Team, RunsEachTaskOnceAsItGrowsAndShrinks) {
  const int before = threadCount();
  for (int round = 0; round < 200; ++round) {
    setThreadCount(1 + round * 3 % 7);
    ASSERT_TRUE(runsEachTaskOnce());
  }
  setThreadCount(before);
}

TEST(Team, FinishesEachLoopBeforeTheNext) {
  const int before = threadCount();
  std::vector<int64_t> ends;
  for (int64_t loop = 0, total = 0; loop < 300; ++loop)
    ends.push_back(total += loop * 7 % 9);
  for (const int threads : {2, 3, 7}) {
    setThreadCount(threads);
    std::atomic<int64_t> done = 0, faults = 0;
    Team().forEachOf(ends, [&](size_t loop, int64_t, int worker) {
      const int64_t start = ends[loop - 1], earlier = done++;
      const bool isLone = ends[loop] - start == 1;
      faults += earlier < start || earlier >= ends[loop] || (isLone && worker != 0) ? 1 : 0;
    });
    EXPECT_EQ(done, ends.back());
    EXPECT_EQ(faults, 0);
  }
  setThreadCount(before);
}

TEST(Team, ServesSeveralCallersAtOnce) {
  std::atomic<int> failures = 0;
  std::vector<std::jthread> callers(4);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int round = 0; round < 200; ++round)
        failures += runsEachTaskOnce() ? 0 : 1;
    });
  callers.clear();
  EXPECT_EQ(failures, 0);
}

} // namespace
} // namespace tilewright
