#pragma once

#include "runtime/bound_step.h"
#include "tilewright/size.h"

namespace tilewright {

/// Sorts each row of a buffer of i64, in place.
struct SortStep {
  int32_t buffer;
  Size rows, length;
};

/// Each task is some rows.
class BoundSort : public BoundStep {
public:
  BoundSort(const SortStep &step, std::span<const int64_t> sizes, int threads);
  int64_t tasks() const override { return tasks_; }
  void runTask(const Frame &frame, int64_t task) const override;

private:
  int32_t buffer_;
  int64_t rows_, length_, tasks_;
};

} // namespace tilewright
