#include "runtime/runner.h"

#include "runtime/recorder.h"
#include "runtime/thread_pool.h"
#include "tilewright/error.h"

namespace tilewright {

Runner::Runner(std::shared_ptr<const Plan> plan, std::span<void *const> weights,
               std::span<const std::optional<Fingerprint>> fingerprints)
    : plan_(std::move(plan)), addresses_(plan_->buffers.size()), inputs_(plan_->inputs.size()),
      outputs_(plan_->outputs.size()), recyclers_(outputs_.size()) {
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

  snapshot_.emplace(*plan_, fingerprints, addresses_);
}

Tensor Runner::allocateOutput(size_t position, std::span<const int64_t> sizes) {
  const TensorType &type = plan_->outputs[position];
  Tensor tensor{.dtype = type.dtype, .shape = std::vector<int64_t>(type.shape.size())};
  std::ranges::transform(type.shape, tensor.shape.begin(),
                         [&](const Size &size) { return size.evaluate(sizes); });
  tensor.owner =
      recyclers_[position].allocate(plan_->buffers[outputs_[position]].bytes.evaluate(sizes));
  tensor.data = tensor.owner.get();
  return tensor;
}

void Runner::run(std::span<const int64_t> sizes, std::span<void *const> inputs,
                 std::span<void *const> outputs) {
  require(std::ssize(sizes) >= plan_->symbols && inputs.size() == inputs_.size() &&
              outputs.size() == outputs_.size(),
          "expected ", plan_->symbols, " sizes, ", inputs_.size(), " inputs and ", outputs_.size(),
          " outputs, got ", sizes.size(), ", ", inputs.size(), " and ", outputs.size());
  std::unique_ptr<Workspace> workspace = workspaces_.take();
  if (!workspace)
    workspace = std::make_unique<Workspace>(*plan_, plan_->steps, addresses_);
  for (size_t index = 0; index < inputs.size(); ++index)
    workspace->addresses[inputs_[index]] = inputs[index];
  for (size_t index = 0; index < outputs.size(); ++index) {
    workspace->addresses[outputs_[index]] = outputs[index];
    adviseIfFresh(outputs[index], plan_->buffers[outputs_[index]].bytes.evaluate(sizes));
  }
  std::unique_ptr<Arena> arena = arenas_->take();
  if (!arena)
    arena = std::make_unique<Arena>();
  if (plan_->symbols > 0)
    arena->prepareForGrowth();

  const Team team;
  if (const auto recorder = Recorder::current()) {
    Timeline timeline(team.size());
    workspace->run(sizes, team, *arena, &timeline);
    recorder->add(plan_, sizes, timeline);
  } else {
    workspace->run(sizes, team, *arena);
  }
  arenas_->giveBack(std::move(arena));
  workspaces_.giveBack(std::move(workspace));
}

} // namespace tilewright
