#include "passes/lower_to_ttnn/lowerings.h"

namespace tilewright::ttnn {
namespace {

/// The operands in one element type, which the result's is if they differ.
std::pair<Array, Array> operandsOf(mlir::Operation *op, Builder &builder) {
  const Array lhs = builder.wrap(op->getOperand(0)), rhs = builder.wrap(op->getOperand(1));
  const DType dtype = lhs.dtype() == rhs.dtype() ? lhs.dtype() : typeOf(op->getResult(0)).dtype;
  return {typecast(lhs, dtype), typecast(rhs, dtype)};
}

struct Matrix {
  Array array;
  bool transposed;
};

/// Brings `x` to `[batch..., rows, columns]`, or to its transpose if that takes no permute.
Matrix asMatrix(Array x, Axes batch, Axes rows, Axes columns) {
  if (auto source = x.value().getDefiningOp<PermuteOp>()) {
    for (Axes *axes : {&batch, &rows, &columns})
      *axes = pick(Axes(source.getPermutation()), *axes);
    x = x.builder().wrap(source.getInput());
  }
  const Axes inOrder = axisRange(x.rank());
  const bool transposed =
      join(batch, rows, columns) != inOrder && join(batch, columns, rows) == inOrder;
  if (transposed)
    std::swap(rows, columns);
  const Shape shape = join(pick(x.shape(), batch), Shape{product(pick(x.shape(), rows)),
                                                         product(pick(x.shape(), columns))});
  return {reshapeTo(permute(x, join(batch, rows, columns)), shape), transposed};
}

/// From the kernel of a convolution over a dilated input to that of the transposed convolution.
Array transposedKernel(const Array &kernel, int64_t groups) {
  const Shape &shape = kernel.shape();
  const Array grouped =
      reshapeTo(kernel, {groups, shape[0] / groups, shape[1], shape[2], shape[3]});
  return reshapeTo(permute(grouped, {0, 2, 1, 3, 4}),
                   {shape[1] * groups, shape[0] / groups, shape[2], shape[3]});
}

} // namespace

Array flattenImage(const Array &image) {
  const Shape &shape = image.shape();
  return reshapeTo(image, {1, 1, shape[0] * shape[1] * shape[2], shape[3]});
}

Attributes windowAttributes(Builder &builder, llvm::ArrayRef<Window> windows) {
  const Window &height = windows[0], &width = windows[1];
  const bool even = height.low == height.high && width.low == width.high;
  return builder.attributes()
      .array32("kernel_size", {height.size, width.size})
      .array32("stride", {height.stride, width.stride})
      .array32("padding", even ? Shape{height.low, width.low}
                               : Shape{height.low, height.high, width.low, width.high})
      .array32("dilation", {height.dilation, width.dilation});
}

Replacement lower(stablehlo::DotGeneralOp op, Builder &builder) {
  const auto [lhs, rhs] = operandsOf(op, builder);
  const stablehlo::DotDimensionsAttr numbers = op.getDotDimensionNumbers();
  const Axes lhsBatch = numbers.getLhsBatchingDimensions(),
             rhsBatch = numbers.getRhsBatchingDimensions();
  const Axes lhsDepth = numbers.getLhsContractingDimensions();
  const Axes rhsDepth = numbers.getRhsContractingDimensions();
  const Matrix a =
      asMatrix(lhs, lhsBatch, otherAxes(lhs.rank(), join(lhsBatch, lhsDepth)), lhsDepth);
  const Matrix b =
      asMatrix(rhs, rhsBatch, rhsDepth, otherAxes(rhs.rank(), join(rhsBatch, rhsDepth)));
  const TensorType type = typeOf(op.getResult());
  return reshapeTo(builder.create("ttnn.matmul", {a.array, b.array}, type,
                                  builder.attributes()
                                      .flag("transpose_a", a.transposed)
                                      .flag("transpose_b", b.transposed)
                                      .list()),
                   type.shape);
}

Replacement lower(stablehlo::ConvolutionOp op, Builder &builder) {
  std::vector<Window> windows = op.windows();
  const int64_t spatial = std::ssize(windows), groups = op.getFeatureGroupCountAttr().getInt();
  if (spatial < 1 || spatial > 2 || op.getBatchGroupCount() != 1 ||
      llvm::is_contained(op.getWindowReversal().value_or(llvm::ArrayRef<bool>()), true))
    return std::nullopt;
  if (spatial == 1)
    windows.insert(windows.begin(), Window{});

  const bool transposed = windows[0].inputDilation != 1 || windows[1].inputDilation != 1;
  Shape outputPadding;
  for (Window &window : windows) {
    if (transposed) {
      if (window.stride != 1)
        return std::nullopt;
      outputPadding.push_back(window.high - window.low);
      window = window.transposed(outputPadding.back());
    }
    if (!window.low.isNonNegative() || !window.high.isNonNegative() ||
        (transposed &&
         !(outputPadding.back().isConstant() && outputPadding.back().isNonNegative())))
      return std::nullopt;
  }

  const stablehlo::ConvolutionDimensionsAttr numbers = op.getDimensionNumbers();
  const Axes channelsLast = join(Axes{0}, axisRange(spatial, 2), Axes{1});
  auto [input, kernel] = operandsOf(op, builder);
  input = permute(input, pick(Axes(numbers.getInput()), channelsLast));
  if (transposed)
    kernel = stablehlo::reverse(kernel, numbers.getKernel().drop_front(2));
  kernel = permute(kernel, numbers.getKernel());
  const Size outputs = kernel.shape()[0];
  kernel = reshapeTo(kernel, {outputs, kernel.shape()[1], windows[0].size, windows[1].size});

  const Shape &shape = input.shape();
  const Shape image{shape[0], spatial == 1 ? 1 : shape[1], shape[spatial], shape.back()};
  Attributes attributes = windowAttributes(builder, windows)
                              .integer("batch_size", image[0], DType::I32)
                              .integer("input_height", image[1], DType::I32)
                              .integer("input_width", image[2], DType::I32)
                              .integer("in_channels", image[3], DType::I32)
                              .integer("out_channels", outputs, DType::I32)
                              .integer("groups", groups, DType::I32);
  if (transposed) {
    attributes.array32("output_padding", outputPadding);
    kernel = transposedKernel(kernel, groups);
  }
  const TensorType type = typeOf(op.getResult());
  const Array flat =
      builder.create(transposed ? "ttnn.conv_transpose2d" : "ttnn.conv2d",
                     {flattenImage(reshapeTo(input, image)), kernel}, type, attributes.list());
  const Axes order = pick(Axes(numbers.getOutput()), channelsLast);
  return permute(reshapeTo(flat, pick(type.shape, order)), inversePermutation(order));
}

} // namespace tilewright::ttnn
