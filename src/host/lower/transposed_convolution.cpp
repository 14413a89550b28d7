#include "host/lower/stages.h"

// Over a dilated input, most taps meet holes. The outputs whose coordinates have the same
// remainders, a phase, use the same few taps, and are an ordinary convolution with those alone.

namespace tilewright::host {
namespace {

/// Each phase is a step of its own.
constexpr int64_t mostPhases = 64;

} // namespace

std::optional<StageId> StageBuilder::convolveByPhases(StageId image, StageId kernel,
                                                      llvm::ArrayRef<Window> windows,
                                                      int64_t groups, DType result,
                                                      const Shape &to) {
  Shape periods, grid{to.front()};
  for (const Window &window : windows) {
    if (window.stride != 1 || window.dilation != 1 || !window.low.isConstant() ||
        !(window.size - window.inputDilation).isNonNegative())
      return std::nullopt;
    periods.emplace_back(window.inputDilation);
    grid.push_back(ceilDivide(to[grid.size()], window.inputDilation));
  }
  const int64_t count = product(periods).offset();
  if (count == 1 || count > mostPhases)
    return std::nullopt;

  std::vector<StageId> phases;
  for (int64_t number = 0; number < count; ++number) {
    Shape firstTaps{0, 0}, taps{shape(kernel)[0], shape(kernel)[1]};
    Axes steps{1, 1};
    std::vector<Window> plain;
    for (auto [axis, window, phase] : llvm::enumerate(windows, delinearize(number, periods))) {
      firstTaps.push_back((window.low - phase) % window.inputDilation);
      steps.push_back(window.inputDilation);
      taps.push_back(ceilDivide(window.size - firstTaps.back(), window.inputDilation));
      const Size low = (window.low - phase) / window.inputDilation;
      plain.push_back({.size = taps.back(),
                       .low = low,
                       .high = grid[axis + 1] + taps.back() - 1 - low - shape(image)[axis + 1]});
    }
    phases.push_back(convolve(image, slice(kernel, firstTaps, steps, taps), plain, groups, result));
  }

  // Each spatial axis is followed by its phase.
  Shape split{to.front()}, whole{to.front()};
  for (auto [period, positions] : llvm::zip(periods, llvm::drop_begin(grid))) {
    split.insert(split.end(), {positions, period});
    whole.push_back(positions * period);
  }
  const StageId interleaved = define(join(split, Shape{to.back()}), [&](const Shape &at) {
    Shape index{at.front()};
    for (size_t axis = 0; axis < periods.size(); ++axis)
      index.push_back(at[1 + 2 * axis]);
    index.push_back(at.back());
    auto choose = [&](auto &self, size_t axis, int64_t number) -> Expr {
      if (axis == periods.size())
        return load(phases[number], index);
      const int64_t period = periods[axis].offset();
      Expr chosen = self(self, axis + 1, number * period);
      for (int64_t phase = 1; phase < period; ++phase)
        chosen = pool.guard({at[2 + 2 * axis] - phase},
                            self(self, axis + 1, number * period + phase), chosen);
      return chosen;
    };
    return choose(choose, 0, 0);
  });
  // No CPU scatters narrow values, so those are interleaved first and transposed afterward.
  (*this)[interleaved].unrolls = byteWidth(result) < 4;
  return slice(reshape(interleaved, join(whole, Shape{to.back()})), Shape(to.size(), 0),
               Axes(to.size(), 1), to);
}

} // namespace tilewright::host
