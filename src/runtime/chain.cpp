#include "runtime/chain.h"

#include "runtime/recorder.h"

#include <cstring>

namespace tilewright {

BoundChain::BoundChain(Chain chain, std::vector<Link> links, size_t buffers)
    : chain_(std::move(chain)), links_(std::move(links)) {
  stepScratch_ = roundUp(static_cast<int64_t>(buffers * sizeof(void *)), cacheLine);
  for (const Chain::Member &member : chain_.members) {
    windows_.push_back(stepScratch_);
    stepScratch_ += roundUp(member.windowBytes, cacheLine);
  }
  for (const Link &link : links_)
    scratchBytes_ = std::max(scratchBytes_, stepScratch_ + link.bound->scratchBytes());
}

void BoundChain::runTask(const Frame &frame, int64_t strip) const {
  auto *addresses = reinterpret_cast<void **>(frame.scratch);
  if (!frame.continues)
    for (const Link &link : links_)
      for (const int32_t buffer : link.step->buffers)
        addresses[buffer] = frame.addresses[buffer];
  Frame inner = frame;
  inner.addresses = addresses;
  inner.scratch += stepScratch_;

  // The last contraction fetches the next strip's input.
  const Link *fetcher = nullptr;
  for (const Link &link : links_)
    if (std::holds_alternative<ContractionStep>(link.step->work))
      fetcher = &link;
  std::span<const std::byte> upcoming = frame.upcoming;
  if (chain_.input >= 0 && strip + 1 < tasks()) {
    const Interval next = chain_.inputBytes[strip + 1];
    const int64_t begin = std::clamp(chain_.inputBytes[strip].end, next.begin, next.end);
    upcoming = {static_cast<const std::byte *>(frame.addresses[chain_.input]) + begin,
                static_cast<size_t>(next.end - begin)};
  }

  for (size_t index = 0; index < links_.size(); ++index) {
    const Chain::Member &member = chain_.members[index];
    const Link &link = links_[index];
    const Span span(frame, link.step);
    Interval missing = member.strips[strip];
    if (index + 1 < links_.size()) {
      std::byte *window = frame.scratch + windows_[index];
      const int64_t bytes = member.positionBytes;
      addresses[link.step->strips.result] = window - missing.begin * bytes;
      const Interval held = frame.continues ? member.strips[strip - 1] : Interval{};
      if (held.begin <= missing.begin && missing.begin < held.end) {
        std::memmove(window, window + (missing.begin - held.begin) * bytes,
                     (held.end - missing.begin) * bytes);
        missing.begin = held.end;
      }
    }
    inner.upcoming = &link == fetcher ? upcoming : upcoming.first(0);
    if (missing.length() > 0)
      link.bound->runStrip(inner, missing);
  }
}

} // namespace tilewright
