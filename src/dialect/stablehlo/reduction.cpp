#include "dialect/stablehlo/ops.h"

namespace tilewright::stablehlo {
namespace {

/// The rules that `reduce` and `reduce_window` share. Returns the result's element type.
template <typename Reduction> DType reducedDType(Reduction op) {
  const TensorType init = typeOf(op.getInitValue());
  requireRank("the initial value", init, 0);
  requireSameDType(typeOf(op.getInput()).dtype, init.dtype);
  combinerOf(op.getBody());
  return typeOf(op.getBody().getArgument(0)).dtype;
}

} // namespace

Opcode combinerOf(mlir::Region &body) {
  const char *rule = "the body must apply one of add, multiply, maximum, minimum, and, or and xor "
                     "to its two scalar arguments; other bodies are not supported";
  mlir::Block &block = body.front();
  require(block.getNumArguments() == 2 && llvm::hasNItems(block, 2), rule);
  mlir::Operation &op = block.front();
  const ElementwiseRow *row = findRow(&op);
  const std::array combiners{Opcode::Add, Opcode::Multiply, Opcode::Maximum, Opcode::Minimum,
                             Opcode::And, Opcode::Or,       Opcode::Xor};
  require(row && llvm::is_contained(combiners, row->opcode) && op.getNumOperands() == 2 &&
              op.getOperand(0) != op.getOperand(1) && typeOf(op.getOperand(0)).rank() == 0 &&
              mlir::isa<ReturnOp>(block.back()) &&
              llvm::equal(block.back().getOperands(), op.getResults()),
          rule);
  return row->opcode;
}

std::unique_ptr<mlir::Region> combinerBody(mlir::Location location, llvm::StringRef name,
                                           mlir::Type element) {
  auto body = std::make_unique<mlir::Region>();
  mlir::Block &block = body->emplaceBlock();
  const mlir::Type scalar = mlir::RankedTensorType::get({}, element);
  block.addArguments({scalar, scalar}, {location, location});
  mlir::OpBuilder builder(location.getContext());
  builder.setInsertionPointToEnd(&block);
  mlir::Operation *op =
      builder.create(location, builder.getStringAttr(name), block.getArguments(), scalar);
  ReturnOp::create(builder, location, op->getResults());
  return body;
}

std::vector<Window> readWindows(mlir::Operation *op, const Shape &sizes,
                                llvm::StringRef inputDilations, llvm::StringRef dilations) {
  const Axes ones(sizes.size(), 1);
  const Axes strides = readIntegers(op, "window_strides", ones);
  const Axes holes = readIntegers(op, inputDilations, ones);
  const Axes spacing = readIntegers(op, dilations, ones);
  const Shape padding = readSizes(op, "padding", Shape(2 * sizes.size()));
  requireLength("the strides", strides.size(), std::ssize(sizes));
  requireLength("the input's dilations", holes.size(), std::ssize(sizes));
  requireLength("the window's dilations", spacing.size(), std::ssize(sizes));
  requireLength("the padding", padding.size(), 2 * std::ssize(sizes));
  std::vector<Window> windows;
  for (auto [axis, size] : llvm::enumerate(sizes))
    windows.push_back({size, strides[axis], padding[2 * axis], padding[2 * axis + 1], spacing[axis],
                       holes[axis]});
  return windows;
}

TensorType ReduceOp::inferType() {
  const TensorType input = typeOf(getInput());
  requireAxes("the dimensions", getDimensions(), input.rank());
  return {reducedDType(*this), pick(input.shape, otherAxes(input.rank(), getDimensions()))};
}

std::vector<Window> ReduceWindowOp::windows() {
  return readWindows(*this, readSizes(*this, "window_dimensions"), "base_dilations",
                     "window_dilations");
}

TensorType ReduceWindowOp::inferType() {
  Shape shape = shapeOf(getInput());
  const std::vector<Window> all = windows();
  requireLength("window_dimensions", all.size(), std::ssize(shape));
  for (auto [size, window] : llvm::zip(shape, all)) {
    requireAtLeast("a window's size", window.size, 1);
    size = window.positions(size);
  }
  return {reducedDType(*this), shape};
}

std::optional<int64_t> prefixAxis(ReduceWindowOp op) {
  const Shape shape = shapeOf(op.getInput());
  std::optional<int64_t> found;
  int64_t axis = 0;
  for (const Window &window : op.windows()) {
    if (window.stride != 1 || window.dilation != 1 || window.inputDilation != 1 ||
        window.high != 0 || window.low != window.size - 1)
      return std::nullopt;
    if (window.size != 1) {
      if (found || window.size != shape[axis])
        return std::nullopt;
      found = axis;
    }
    ++axis;
  }
  return found;
}

} // namespace tilewright::stablehlo
