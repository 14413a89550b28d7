#include "runtime/workspace.h"

#include "runtime/chain.h"
#include "runtime/recorder.h"
#include "runtime/thread_pool.h"
#include "runtime/wave.h"
#include "tilewright/error.h"

#include <deque>
#include <utility>

namespace tilewright {
namespace {

class BoundCheck : public BoundStep {
public:
  explicit BoundCheck(const CheckStep &step) : step_(&step) {}

  int64_t tasks() const override { return 1; }
  void runTask(const Frame &frame, int64_t) const override {
    if (*static_cast<const bool *>(frame.addresses[step_->buffer]))
      return;
    if (step_->isIndex)
      throw IndexError(step_->message);
    throw Error(step_->message);
  }

private:
  const CheckStep *step_;
};

bool isSettled(const Step &step) {
  const auto *loop = std::get_if<LoopStep>(&step.work);
  return loop ? loop->iterations.isConstant() && loop->work.isConstant()
              : std::holds_alternative<CheckStep>(step.work);
}

std::shared_ptr<const BoundStep> bindStep(const Step &step, std::span<const int64_t> sizes,
                                          int threads) {
  if (const auto *loop = std::get_if<LoopStep>(&step.work))
    return std::make_shared<BoundLoop>(*loop, sizes, threads);
  if (const auto *contraction = std::get_if<ContractionStep>(&step.work))
    return std::make_shared<BoundContraction>(*contraction, sizes, threads);
  if (const auto *sort = std::get_if<SortStep>(&step.work))
    return std::make_shared<BoundSort>(*sort, sizes, threads);
  return std::make_shared<BoundCheck>(std::get<CheckStep>(step.work));
}

} // namespace

void checkRequirements(const Plan &plan, std::span<const int64_t> sizes) {
  for (const Requirement &requirement : plan.requirements)
    if (requirement.nonNegative.evaluate(sizes) < 0)
      throw Error(message(requirement.message, ", with sizes ", Shape(sizes.begin(), sizes.end())));
}

Workspace::Workspace(const Plan &plan, const std::vector<Step> &steps,
                     std::vector<void *> addresses)
    : addresses(std::move(addresses)), plan_(plan), steps_(steps) {}

void Workspace::run(std::span<const int64_t> sizes, const Team &team, Arena &arena,
                    Timeline *timeline) {
  if (team.size() != std::ssize(workers_) || !std::ranges::equal(sizes, sizes_))
    rebind(sizes, team.size());
  const int64_t scratchBytes = scratchBytes_ * team.size();
  if (std::byte *memory = arena.atLeast(scratchBytes + layout_.bytes);
      std::exchange(memory_, memory) != memory)
    for (auto [buffer, offset] : layout_.offsets)
      addresses[buffer] = memory + scratchBytes + offset;
  const size_t earlier = std::exchange(phasesRun_, phasesRun_ + phases_.size());
  team.forEachOf(ends_, [this, sizes, timeline, earlier](size_t position, int64_t task,
                                                         int worker) {
    const Phase &phase = phases_[position];
    Frame frame{addresses.data(), sizes, memory_ + worker * scratchBytes_, worker};
    frame.continues = std::exchange(workers_[worker].expected, {earlier + position, task + 1}) ==
                          std::pair(earlier + position, task) &&
                      task > 0;
    frame.timeline = timeline;
    frame.phase = position;
    if (phase.nextContraction)
      frame.upcoming = phase.nextContraction->firstWeights(frame);
    const Span span(frame, phase.step);
    phase.bound->runTask(frame, task);
  });
}

ArenaLayout Workspace::bindPhases(std::span<const int64_t> sizes, int threads) {
  std::vector<Link> links;
  links.reserve(steps_.size());
  if (std::exchange(settledThreads_, threads) != threads)
    settled_.assign(steps_.size(), nullptr);
  for (const Step &step : steps_) {
    std::shared_ptr<const BoundStep> &settled = settled_[links.size()];
    links.push_back({&step, settled ? settled : bindStep(step, sizes, threads)});
    if (!settled && isSettled(step))
      settled = links.back().bound;
  }
  std::vector<std::span<const int32_t>> uses(steps_.size());
  std::ranges::transform(steps_, uses.begin(), &Step::buffers);
  std::deque<std::vector<int32_t>> merged; // The buffers of each chain and wave.

  auto take = [&](const std::vector<size_t> &positions, std::vector<int32_t> &used) {
    std::vector<Link> members;
    for (const size_t position : positions) {
      members.push_back(std::move(links[position]));
      std::ranges::copy(std::exchange(uses[position], {}), std::back_inserter(used));
    }
    return members;
  };
  for (Chain &chain : findChains(plan_.buffers, links, sizes, threads)) {
    const size_t last = chain.members.back().position;
    std::vector<size_t> positions(chain.members.size());
    std::ranges::transform(chain.members, positions.begin(), &Chain::Member::position);
    std::vector<int32_t> &used = merged.emplace_back();
    std::vector<Link> members = take(positions, used);
    for (const Link &member : std::span(members).first(members.size() - 1))
      std::erase(used, member.step->strips.result);
    uses[last] = used;
    links[last] = {nullptr, std::make_shared<BoundChain>(std::move(chain), std::move(members),
                                                         plan_.buffers.size())};
  }

  // A wave of the preparation could read what an earlier step of it has yet to write.
  const auto waves = &steps_ == &plan_.steps ? findWaves(plan_.buffers, links, sizes)
                                             : std::vector<std::vector<size_t>>();
  std::vector<Link> first;
  std::vector<std::span<const int32_t>> firstUses;
  for (const std::vector<size_t> &wave : waves) {
    std::vector<Link> members = take(wave, merged.emplace_back());
    firstUses.emplace_back(merged.back());
    first.push_back({nullptr, std::make_shared<BoundWave>(std::move(members))});
  }
  links.insert(links.begin(), std::move_iterator(first.begin()), std::move_iterator(first.end()));
  uses.insert(uses.begin(), firstUses.begin(), firstUses.end());

  phases_.clear();
  const BoundStep *next = nullptr;
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    if (!link->bound)
      continue;
    const auto *contraction =
        link->step ? std::get_if<ContractionStep>(&link->step->work) : nullptr;
    const bool contracts = contraction || !link->step;
    phases_.push_back({std::move(link->bound), link->step, contracts ? next : nullptr});
    if (contraction && plan_.buffers[contraction->right].kind == Buffer::Kind::Prepared)
      next = phases_.back().bound.get();
    else if (!link->step)
      next = nullptr;
  }
  std::ranges::reverse(phases_);
  return layOutArena(plan_.buffers, uses, sizes);
}

void Workspace::rebind(std::span<const int64_t> sizes, int threads) {
  workers_.clear(); // Unbound, should any of this throw.
  if (&steps_ == &plan_.steps)
    checkRequirements(plan_, sizes);

  memory_ = nullptr;
  layout_ = bindPhases(sizes, threads);
  scratchBytes_ = 0;
  ends_.clear();
  for (const Phase &phase : phases_) {
    scratchBytes_ = std::max(scratchBytes_, roundUp(phase.bound->scratchBytes(), cacheLine));
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + phase.bound->tasks());
  }
  sizes_.assign(sizes.begin(), sizes.end());
  workers_.resize(threads);
}

} // namespace tilewright
