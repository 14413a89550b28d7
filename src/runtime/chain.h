#pragma once

#include "runtime/plan.h"

#include <memory>

namespace tilewright {

/// A step, and its tasks.
struct Link {
  const Step *step;
  std::shared_ptr<const BoundStep> bound;
};

/// Steps that run together, strip by strip, so that what passes between them stays in one core's
/// cache. Of each result but the last, a worker holds only a window that slides along it.
///
/// This is what keeps attention's scores, and an inverted bottleneck's wide middle, out of memory.
struct Chain {
  /// What each strip needs of one step.
  struct Member {
    size_t position; ///< Among the steps.
    std::vector<Interval> strips;
    int64_t positionBytes = 0, windowBytes = 0;
  };
  std::vector<Member> members; ///< In order.
  /// The largest operand that comes from outside, and its bytes in each strip.
  int32_t input = -1;
  std::vector<Interval> inputBytes;
};

/// The chains that are worth running as such. A chain runs in the place of its last step: no step
/// in between reads what it computes.
std::vector<Chain> findChains(const std::vector<Buffer> &buffers, std::span<const Link> links,
                              std::span<const int64_t> sizes, int threads);

/// Each task is a strip.
class BoundChain : public BoundStep {
public:
  /// `links` are the chain's members, and `buffers` is how many the plan has.
  BoundChain(Chain chain, std::vector<Link> links, size_t buffers);

  int64_t tasks() const override { return std::ssize(chain_.members.back().strips); }
  int64_t scratchBytes() const override { return scratchBytes_; }
  void runTask(const Frame &frame, int64_t strip) const override;

private:
  Chain chain_;
  std::vector<Link> links_;
  std::vector<int64_t> windows_; ///< Where each lies in scratch memory, after the addresses.
  int64_t stepScratch_ = 0, scratchBytes_ = 0;
};

} // namespace tilewright
