#pragma once

#include "runtime/plan.h"
#include "tilewright/profile.h"

#include <chrono>
#include <deque>
#include <map>

namespace tilewright {

using Clock = std::chrono::steady_clock;

/// What each worker did in one run.
class Timeline {
public:
  struct Event {
    const Step *step;
    size_t phase;
    Clock::time_point start, end;
  };
  struct alignas(cacheLine) Track {
    std::vector<Event> events;
  };

  explicit Timeline(int workers) : tracks(workers) {}

  std::vector<Track> tracks;
  Clock::time_point start = Clock::now();
};

/// Notes its own lifetime as time in `step`, if there is one and the run is being profiled.
class Span {
public:
  Span(const Frame &frame, const Step *step)
      : frame_(frame), step_(frame.timeline ? step : nullptr) {
    if (step_)
      start_ = Clock::now();
  }
  ~Span() {
    if (step_)
      frame_.timeline->tracks[frame_.worker].events.push_back(
          {step_, frame_.phase, start_, Clock::now()});
  }
  Span(const Span &) = delete;
  Span &operator=(const Span &) = delete;

private:
  const Frame &frame_;
  const Step *step_;
  Clock::time_point start_;
};

/// Gathers timelines into a profile.
class Recorder {
public:
  /// That of this thread's `Profiler`, or null.
  static std::shared_ptr<Recorder> current();

  void add(const std::shared_ptr<const Plan> &plan, std::span<const int64_t> sizes,
           const Timeline &timeline);
  Profile finish(const Limits &limits);

private:
  struct Kernel {
    std::shared_ptr<const Plan> plan; ///< Keeps the step's address its own.
    const Step *step;
    KernelProfile totals;
  };
  std::vector<Kernel> kernels_;
  std::map<const Step *, size_t> positions_;
  std::deque<Profile::Span> spans_;
  Clock::time_point start_ = Clock::now();
};

} // namespace tilewright
