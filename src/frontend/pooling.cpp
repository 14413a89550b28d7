#include "frontend/call.h"

namespace tilewright::aten {
namespace {

/// The windows of a pool over the last `spatial` dimensions. With `ceil_mode` the last window may
/// hang over the padding, and the high padding grows to hold it.
std::vector<Window> poolWindows(const Call &call, int64_t spatial, const Axes &dilations,
                                bool ceilMode) {
  const Shape input = call.tensor(0).shape();
  const Axes sizes = call.perDimension(1, spatial), padding = call.perDimension(3, spatial);
  const Axes strides = call.sizes(2).empty() ? sizes : call.perDimension(2, spatial);
  std::vector<Window> windows(input.size() - spatial);
  for (auto [size, stride, edge, dilation] : llvm::zip(sizes, strides, padding, dilations)) {
    const size_t axis = windows.size();
    const Size reach = (call.result().shape[axis] - 1) * stride + (size - 1) * dilation + 1;
    windows.push_back({size, stride, edge, ceilMode ? reach - edge - input[axis] : edge, dilation});
    if (Size &high = windows.back().high; high.isConstant())
      high = std::max(high.offset(), edge);
  }
  return windows;
}

Array maxPool(const Call &call, int64_t spatial) {
  return reduceWindow(call.tensor(0), Opcode::Maximum,
                      poolWindows(call, spatial, call.perDimension(4, spatial), call.flag(5)));
}

Array averagePool(const Call &call, int64_t spatial) {
  const Array x = call.operand(0);
  std::vector<Window> windows = poolWindows(call, spatial, Axes(spatial, 1), call.flag(4));
  const Array sums = reduceWindow(x, Opcode::Add, windows);
  if (call.has(6))
    return sums / call.operand(6);

  // The divisor is the same pool over ones: those of the input, and of the padding if it counts.
  windows.erase(windows.begin(), windows.end() - spatial);
  Shape counted(x.shape().end() - spatial, x.shape().end());
  if (call.flag(5))
    for (auto [size, window] : llvm::zip(counted, windows)) {
      size = size + window.low * 2;
      window.high = window.high - std::exchange(window.low, 0);
    }
  return sums / reduceWindow(broadcast(x.like(1), counted), Opcode::Add, windows);
}

Array adaptiveAveragePool(const Call &call) {
  const Array x = call.operand(0);
  std::vector<Window> windows;
  Size count = 1;
  for (auto [from, to] : llvm::zip(x.shape(), call.result().shape)) {
    const Size ratio = from / to;
    require(ratio * to == from && ratio.isConstant(),
            "the output's size must divide the input's, got ", to, " and ", from);
    windows.push_back({.size = ratio, .stride = ratio.offset()});
    count = count * ratio;
  }
  return reduceWindow(x, Opcode::Add, windows) / call.builder.integer(x.dtype(), count);
}

} // namespace

void addPooling(Lowerings &table) {
  for (const int64_t spatial : {2, 3}) {
    table.add(message("max_pool", spatial, "d_with_indices"),
              [spatial](const Call &call) { return maxPool(call, spatial); });
    table.add(message("avg_pool", spatial, 'd'),
              [spatial](const Call &call) { return averagePool(call, spatial); });
    table.add(message("_adaptive_avg_pool", spatial, 'd'), adaptiveAveragePool);
  }
}

} // namespace tilewright::aten
