#include "runtime/runner.h"

#include "runtime/arena.h"
#include "runtime/memory.h"
#include "tilewright/error.h"

#include <algorithm>
#include <cstring>

namespace tilewright {
namespace {

struct BoundCheck {
  const CheckStep *step;

  static int64_t scratchBytes() { return 0; }
  void run(const Frame &frame) const {
    if (*static_cast<const bool *>(frame.addresses[step->buffer]))
      return;
    if (step->isIndex)
      throw IndexError(step->message);
    throw Error(step->message);
  }
};

using BoundStep = std::variant<BoundLoop, BoundContraction, BoundCheck>;

BoundStep bindStep(const Step &step, std::span<const int64_t> sizes, int threads) {
  if (const auto *loop = std::get_if<LoopStep>(&step.work))
    return BoundLoop(*loop, sizes, threads);
  if (const auto *contraction = std::get_if<ContractionStep>(&step.work))
    return BoundContraction(*contraction, sizes, threads);
  return BoundCheck{&std::get<CheckStep>(step.work)};
}

} // namespace

void checkRequirements(const Plan &plan, std::span<const int64_t> sizes) {
  for (const Requirement &requirement : plan.requirements)
    if (requirement.nonNegative.evaluate(sizes) < 0)
      throw Error(message(requirement.message, ", with sizes ", Shape(sizes.begin(), sizes.end())));
}

/// The memory of one run, and the steps bound to the sizes that it last saw.
class Runner::Workspace {
public:
  Workspace(const Plan &plan, const std::vector<Step> &steps, std::vector<void *> addresses)
      : addresses(std::move(addresses)), plan_(plan), steps_(steps) {}

  void run(std::span<const int64_t> sizes) {
    Team team;
    if (team.size() != threads_ || !std::ranges::equal(sizes, sizes_))
      rebind(sizes, team.size());
    const Frame frame{addresses.data(), sizes, team, memory_.get(), scratchBytes_};
    for (const BoundStep &step : bound_)
      std::visit([&](const auto &bound) { bound.run(frame); }, step);
  }

  std::vector<void *> addresses;

private:
  void rebind(std::span<const int64_t> sizes, int threads) {
    threads_ = 0; // Unbound, should any of this throw.
    if (&steps_ == &plan_.steps)
      checkRequirements(plan_, sizes);

    bound_.clear();
    scratchBytes_ = 0;
    for (const Step &step : steps_) {
      bound_.push_back(bindStep(step, sizes, threads));
      const int64_t bytes =
          std::visit([](const auto &bound) { return bound.scratchBytes(); }, bound_.back());
      scratchBytes_ = std::max(scratchBytes_, roundUp(bytes, cacheLine));
    }

    const ArenaLayout layout = layOutArena(plan_.buffers, steps_, sizes);
    const int64_t arenaStart = scratchBytes_ * threads;
    if (const int64_t bytes = arenaStart + layout.bytes; bytes > capacity_) {
      // Sizes that have grown once tend to grow on every call.
      const int64_t capacity = capacity_ > 0 ? bytes + bytes / 4 : bytes;
      memory_.reset();
      capacity_ = 0;
      memory_ = allocateMemory(capacity);
      capacity_ = capacity;
    }
    for (auto [buffer, offset] : layout.offsets)
      addresses[buffer] = memory_.get() + arenaStart + offset;
    sizes_.assign(sizes.begin(), sizes.end());
    threads_ = threads;
  }

  const Plan &plan_;
  const std::vector<Step> &steps_;
  std::vector<int64_t> sizes_;
  int threads_ = 0;
  std::vector<BoundStep> bound_;
  std::shared_ptr<std::byte> memory_;
  int64_t capacity_ = 0, scratchBytes_ = 0;
};

Runner::Runner(std::shared_ptr<const Plan> plan, std::span<void *const> weights)
    : plan_(std::move(plan)), addresses_(plan_->buffers.size()), inputs_(plan_->inputs.size()),
      outputs_(plan_->outputs.size()) {
  using Kind = Buffer::Kind;
  const auto &buffers = plan_->buffers;
  for (int32_t id = 0; id < std::ssize(buffers); ++id) {
    const Buffer &buffer = buffers[id];
    if (buffer.kind == Kind::Input)
      inputs_[buffer.index] = id;
    else if (buffer.kind == Kind::Output)
      outputs_[buffer.index] = id;
    else if (buffer.kind == Kind::Weight)
      addresses_[id] = weights[buffer.index];
    else if (buffer.kind == Kind::Literal)
      addresses_[id] = const_cast<std::byte *>(plan_->literals[buffer.index].data());
  }

  // The snapshot lies in the order that a run reads it, so that a prefetch past the end of one
  // layer's weights fetches the next's.
  std::vector<int64_t> offsets(buffers.size(), -1);
  int64_t bytes = 0;
  for (const Step &step : plan_->steps)
    for (const int32_t id : step.buffers)
      if ((buffers[id].kind == Kind::Weight || buffers[id].kind == Kind::Prepared) &&
          offsets[id] < 0) {
        offsets[id] = bytes;
        bytes += roundUp(buffers[id].bytes.offset(), cacheLine);
      }
  snapshot_ = allocateMemory(bytes);
  for (size_t id = 0; id < buffers.size(); ++id) {
    if (offsets[id] < 0)
      continue;
    if (buffers[id].kind == Kind::Weight)
      std::memcpy(snapshot_.get() + offsets[id], addresses_[id], buffers[id].bytes.offset());
    addresses_[id] = snapshot_.get() + offsets[id];
  }
  Workspace(*plan_, plan_->preparation, addresses_).run({});
}

Runner::~Runner() = default;

void Runner::run(std::span<const int64_t> sizes, std::span<void *const> inputs,
                 std::span<void *const> outputs) {
  require(std::ssize(sizes) >= plan_->symbols && inputs.size() == inputs_.size() &&
              outputs.size() == outputs_.size(),
          "expected ", plan_->symbols, " sizes, ", inputs_.size(), " inputs and ", outputs_.size(),
          " outputs, got ", sizes.size(), ", ", inputs.size(), " and ", outputs.size());
  std::unique_ptr<Workspace> workspace;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    workspace = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!workspace)
    workspace = std::make_unique<Workspace>(*plan_, plan_->steps, addresses_);
  for (size_t index = 0; index < inputs.size(); ++index)
    workspace->addresses[inputs_[index]] = inputs[index];
  for (size_t index = 0; index < outputs.size(); ++index) {
    workspace->addresses[outputs_[index]] = outputs[index];
    adviseIfFresh(outputs[index], plan_->buffers[outputs_[index]].bytes.evaluate(sizes));
  }
  workspace->run(sizes);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(workspace));
}

} // namespace tilewright
