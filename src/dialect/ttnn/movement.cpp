#include "dialect/ttnn/ops.h"

namespace tilewright::ttnn {

TensorType ConstantOp::inferType() {
  require(mlir::isa<mlir::DenseElementsAttr>(getValue()),
          "the value must be written as dense<...>");
  return typeOf(getValue().getType());
}

TensorType FullOp::inferType() {
  TensorType type = typeOf(getResult());
  require(getShape().getShape() == getType().getShape(), "the shape must be the result's, ",
          type.shape, ", got ", toShape(getShape().getShape()));
  return type;
}

TensorType ArangeOp::inferType() {
  const int64_t step = getStepAttr().getInt();
  requireAtLeast("the step", step, 1);
  const Shape end = readSizes(*this, "end");
  requireLength("the end", end.size(), 1);
  return {typeOf(getResult()).dtype, {ceilDivide(end[0] - getStartAttr().getInt(), step)}};
}

TensorType ReshapeOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, reshapedShape(input.shape, readSizes(*this, "shape"))};
}

TensorType PermuteOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, transposedShape(input.shape, getPermutation())};
}

TensorType RepeatOp::inferType() {
  TensorType type = typeOf(getInput());
  requireLength("repeat_dims", getRepeatDims().getShape().size(), type.rank());
  requireRank("the result", typeOf(getResult()), type.rank());
  for (auto [size, count, declared] :
       llvm::zip(type.shape, getRepeatDims().getShape(), shapeOf(getResult())))
    size = size * (mlir::ShapedType::isDynamic(count) ? declared / size : count);
  return type;
}

TensorType SliceStaticOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, slicedShape(input.shape, readSizes(*this, "begins"),
                                   readSizes(*this, "ends"), readIntegers(*this, "step"))};
}

TensorType ConcatOp::inferType() { return concatenatedType(getInputs(), getDim()); }

std::pair<Shape, Shape> PadOp::edges() {
  Shape low, high;
  for (const Size &size : readSizes(*this, "padding")) {
    requireAtLeast("padding", size, 0);
    (low.size() == high.size() ? low : high).push_back(size);
  }
  return {low, high};
}

TensorType PadOp::inferType() {
  const TensorType input = typeOf(getInput());
  const auto [low, high] = edges();
  return {input.dtype, paddedShape(input.shape, low, high, Axes(input.rank()))};
}

TensorType EmbeddingOp::inferType() {
  const TensorType indices = typeOf(getInput()), weight = typeOf(getWeight());
  require(isSigned(indices.dtype) || isUnsigned(indices.dtype), "indices must be integers, got ",
          indices);
  requireRank("the weight", weight, 2);
  requireAtLeast("the weight's row count", weight.shape[0], 1);
  return {weight.dtype, join(indices.shape, Shape{weight.shape[1]})};
}

TensorType ToLayoutOp::inferType() { return typeOf(getInput()); }

} // namespace tilewright::ttnn
