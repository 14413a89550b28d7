#include "frontend/indexing.h"

namespace tilewright::aten {
namespace {

/// From a transposed convolution's `[I, O / groups, ...]` to the kernel of the ordinary convolution
/// that does the same over a dilated input.
Array forwardKernel(const Array &weight, int64_t groups) {
  const Shape &shape = weight.shape();
  const Axes spatial = axisRange(weight.rank() - 2, 2);
  const Shape window = pick(shape, spatial);
  const Array grouped = reshape(weight, join(Shape{groups, shape[0] / groups, shape[1]}, window));
  const Array swapped = transpose(grouped, join(Axes{0, 2, 1}, axisRange(std::ssize(window), 3)));
  return reverse(reshape(swapped, join(Shape{shape[1] * groups, shape[0] / groups}, window)),
                 spatial);
}

/// The strides, the padding and the dilations are at `position` and after it.
std::vector<Window> windowsOf(const Call &call, const Array &weight, int position) {
  const int64_t spatial = weight.rank() - 2;
  std::vector<Window> windows;
  for (const int64_t axis : axisRange(spatial)) {
    const int64_t padding = call.perDimension(position + 1, spatial)[axis];
    windows.push_back({weight.shape()[axis + 2], call.perDimension(position, spatial)[axis],
                       padding, padding, call.perDimension(position + 2, spatial)[axis]});
  }
  return windows;
}

/// The adjoint of the convolution with `windows`, which gives an image of `shape`.
Array convolveTransposed(const Array &x, const Array &weight, std::vector<Window> windows,
                         int64_t groups, const Shape &shape, DType result) {
  for (auto [axis, window] : llvm::enumerate(windows)) {
    const Size reach =
        (x.shape()[axis + 2] - 1) * window.stride + (window.size - 1) * window.dilation + 1;
    window = window.transposed(shape[axis + 2] + window.low * 2 - reach);
  }
  return convolution(x, forwardKernel(weight, groups), windows, groups, result);
}

Array convolve(const Call &call) {
  const Array input = call.tensor(0), weight = call.tensor(1);
  const std::vector<Window> windows = windowsOf(call, weight, 3);
  const int64_t groups = call.integer(8);
  const DType dtype = call.has(2) ? widened(call.result().dtype) : call.result().dtype;
  Array result =
      call.flag(6) ? convolveTransposed(input, weight, windows, groups, call.result().shape, dtype)
                   : convolution(input, weight, windows, groups, dtype);
  return call.has(2) ? result + broadcast(call.operand(2), result.shape(), {1}) : result;
}

/// The gradient of the kernel is a convolution too. Its channels are the batch, its kernel is the
/// result's gradient, and its strides and dilations have changed places.
Array kernelGradient(const Array &image, const Array &gradient, std::vector<Window> windows,
                     int64_t groups, const TensorType &type) {
  const Axes spatial = axisRange(std::ssize(windows), 2), swapped = join(Axes{1, 0}, spatial);
  const Shape &shape = image.shape(), map = pick(shape, spatial);
  const Array grouped = reshape(image, join(Shape{shape[0], groups, type.shape[1]}, map));
  const Array samples =
      reshape(transpose(grouped, join(Axes{2, 1, 0}, axisRange(std::ssize(windows), 3))),
              join(Shape{type.shape[1], shape[0] * groups}, map));
  for (auto [axis, window] : llvm::enumerate(windows)) {
    const Size reach =
        (gradient.shape()[axis + 2] - 1) * window.stride + (window.size - 1) * window.dilation + 1;
    window = {gradient.shape()[axis + 2], window.dilation, window.low,
              reach - window.low - map[axis], window.stride};
  }
  return transpose(convolution(samples, transpose(gradient, swapped), windows, groups, type.dtype),
                   swapped);
}

Arrays convolveBackward(const Call &call) {
  const Array gradient = call.tensor(0), input = call.tensor(1), weight = call.tensor(2);
  const std::vector<Window> windows = windowsOf(call, weight, 4);
  const int64_t groups = call.integer(9);
  const bool transposed = call.flag(7);
  return {
      transposed
          ? cornerOf(convolution(gradient, weight, windows, groups, input.dtype()), input.shape())
          : convolveTransposed(gradient, weight, windows, groups, input.shape(), input.dtype()),
      kernelGradient(transposed ? gradient : input, transposed ? input : gradient, windows, groups,
                     weight.type()),
      reduce(widen(gradient), Opcode::Add, otherAxes(gradient.rank(), {1}))};
}

} // namespace

void addConvolutions(Lowerings &table) {
  table.add("convolution", convolve);
  table.addMany("convolution_backward", convolveBackward);
}

} // namespace tilewright::aten
