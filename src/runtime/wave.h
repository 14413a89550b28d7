#pragma once

#include "runtime/chain.h"

namespace tilewright {

/// Finds the small steps that need only the arguments and each other, such as the scale of each
/// batch norm when weights are read in place. The steps of one wave are independent, and need only
/// earlier waves. Gives their positions.
std::vector<std::vector<size_t>> findWaves(const std::vector<Buffer> &buffers,
                                           std::span<const Link> links,
                                           std::span<const int64_t> sizes);

/// Each task is a whole step.
class BoundWave : public BoundStep {
public:
  explicit BoundWave(std::vector<Link> links) : links_(std::move(links)) {}

  int64_t tasks() const override { return std::ssize(links_); }
  void runTask(const Frame &frame, int64_t task) const override;

private:
  std::vector<Link> links_;
};

} // namespace tilewright
