#include "runtime/wave.h"

#include "runtime/recorder.h"

namespace tilewright {
namespace {

/// A larger result would leave the cache before it is read.
constexpr int64_t mostBytes = 64 << 10;
/// Fewer steps would not repay waking the workers.
constexpr size_t fewestSteps = 16;

} // namespace

std::vector<std::vector<size_t>> findWaves(const std::vector<Buffer> &buffers,
                                           std::span<const Link> links,
                                           std::span<const int64_t> sizes) {
  // For each buffer, the first wave that may read it.
  constexpr size_t never = SIZE_MAX;
  std::vector<size_t> ready(buffers.size());
  for (size_t buffer = 0; buffer < buffers.size(); ++buffer)
    if (buffers[buffer].kind == Buffer::Kind::Temporary ||
        buffers[buffer].kind == Buffer::Kind::Output)
      ready[buffer] = never;

  std::vector<std::vector<size_t>> waves;
  for (size_t position = 0; position < links.size(); ++position) {
    const Link &link = links[position];
    if (link.step && link.step->updates) {
      ready[link.step->buffers.front()] = never;
      continue;
    }
    if (!link.step || !link.bound || !std::holds_alternative<LoopStep>(link.step->work) ||
        link.bound->tasks() != 1)
      continue;
    const int32_t result = link.step->buffers.front();
    size_t wave = 0;
    for (const int32_t buffer : std::span(link.step->buffers).subspan(1))
      wave = std::max(wave, ready[buffer]);
    if (wave == never || buffers[result].bytes.evaluate(sizes) > mostBytes)
      continue;
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].push_back(position);
    ready[result] = wave + 1;
  }
  waves.erase(
      std::ranges::find_if(waves, [](const auto &wave) { return wave.size() < fewestSteps; }),
      waves.end());
  return waves;
}

void BoundWave::runTask(const Frame &frame, int64_t task) const {
  const Span span(frame, links_[task].step);
  links_[task].bound->runTask(frame, 0);
}

} // namespace tilewright
