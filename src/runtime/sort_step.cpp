#include "runtime/sort_step.h"

#include "runtime/memory.h"

#include <algorithm>

namespace tilewright {
namespace {

/// Sorting fewer would not repay handing them to another core.
constexpr int64_t taskElements = 512;
constexpr int64_t tasksPerThread = 4;

} // namespace

BoundSort::BoundSort(const SortStep &step, std::span<const int64_t> sizes, int threads)
    : buffer_(step.buffer), rows_(step.rows.evaluate(sizes)), length_(step.length.evaluate(sizes)),
      tasks_(std::min({rows_, divideUp(rows_ * length_, taskElements), threads * tasksPerThread})) {
}

void BoundSort::runTask(const Frame &frame, int64_t task) const {
  auto *values = static_cast<int64_t *>(frame.addresses[buffer_]);
  const Interval rows = Interval{0, rows_}.part(task, tasks_);
  for (int64_t row = rows.begin; row < rows.end; ++row)
    std::ranges::sort(std::span(values + row * length_, length_));
}

} // namespace tilewright
