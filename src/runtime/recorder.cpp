#include "runtime/recorder.h"

#include "tilewright/error.h"

#include <set>
#include <utility>

namespace tilewright {
namespace {

/// Older spans are dropped. This many make a trace of about 20 MB.
constexpr size_t mostSpans = 30'000;

/// Weak, since a profiler may be destroyed on another thread.
thread_local std::weak_ptr<Recorder> active;

double secondsOf(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

std::string shapeText(const Shape &shape, std::span<const int64_t> sizes) {
  std::string text;
  for (const Size &size : shape)
    text += message(text.empty() ? "" : "x", size.evaluate(sizes));
  return text;
}

} // namespace

std::shared_ptr<Recorder> Recorder::current() { return active.lock(); }

void Recorder::add(const std::shared_ptr<const Plan> &plan, std::span<const int64_t> sizes,
                   const Timeline &timeline) {
  // The steps of a chain share its time as they shared its workers'.
  struct Phase {
    Clock::time_point end;
    double busy = 0, wall = 0;
  };
  std::map<size_t, Phase> phases;
  std::set<const Step *> steps;
  for (const Timeline::Track &track : timeline.tracks)
    for (const Timeline::Event &event : track.events) {
      Phase &phase = phases[event.phase];
      phase.busy += secondsOf(event.end - event.start);
      phase.end = std::max(phase.end, event.end);
      steps.insert(event.step);
    }
  for (Clock::time_point last = timeline.start; auto &[position, phase] : phases)
    phase.wall = secondsOf(phase.end - std::exchange(last, phase.end));

  for (const Step *step : steps) {
    const auto [entry, isNew] = positions_.try_emplace(step, kernels_.size());
    const Description &description = step->description;
    if (isNew) {
      KernelProfile kernel{description.name, shapeText(description.shape, sizes)};
      for (const int origin : description.origins)
        kernel.sources.push_back(plan->origins[origin].label);
      kernels_.push_back({plan, step, std::move(kernel)});
    }
    KernelProfile &totals = kernels_[entry->second].totals;
    ++totals.runs;
    totals.flops += static_cast<double>(description.flops.evaluate(sizes));
    totals.bytes += static_cast<double>(description.bytes.evaluate(sizes));
  }

  for (int worker = 0; worker < std::ssize(timeline.tracks); ++worker)
    for (const auto &[step, phase, start, end] : timeline.tracks[worker].events) {
      const double seconds = secondsOf(end - start);
      const double wall = phases[phase].wall, busy = phases[phase].busy;
      const size_t kernel = positions_.at(step);
      kernels_[kernel].totals.seconds += busy > 0 ? wall * seconds / busy : wall;
      spans_.push_back({kernel, worker, secondsOf(start - start_), seconds});
      if (spans_.size() > mostSpans)
        spans_.pop_front();
    }
}

Profile Recorder::finish(const Limits &limits) {
  Profile profile{.spans = {spans_.begin(), spans_.end()}, .limits = limits};
  for (const Kernel &kernel : kernels_) {
    KernelProfile mean = kernel.totals;
    for (double *total : {&mean.seconds, &mean.flops, &mean.bytes})
      *total /= static_cast<double>(mean.runs);
    const double peak =
        kernel.step->description.element == DType::BF16 ? limits.bfloat16 : limits.float32;
    mean.shareOfLimit = std::max(mean.flops / peak, mean.bytes / limits.bandwidth) / mean.seconds;
    profile.kernels.push_back(std::move(mean));
  }
  return profile;
}

Profiler::Profiler() : recorder_(std::make_shared<Recorder>()) {
  require(active.expired(), "this thread is already being profiled");
  active = recorder_;
}

Profile Profiler::finish() {
  require(recorder_ != nullptr, "the profiler has already finished");
  return std::exchange(recorder_, nullptr)->finish(measureLimits());
}

} // namespace tilewright
