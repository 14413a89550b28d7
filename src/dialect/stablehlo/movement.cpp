#include "dialect/stablehlo/ops.h"

namespace tilewright::stablehlo {

TensorType ConstantOp::inferType() {
  require(mlir::isa<mlir::DenseElementsAttr>(getValue()),
          "the value must be written as dense<...>");
  return typeOf(getValue().getType());
}

TensorType IotaOp::inferType() {
  TensorType type = typeOf(getResult());
  require(type.dtype != DType::Bool, "the result must hold numbers, got ", type);
  requireAxes("the dimension", readIntegers(*this, "iota_dimension"), type.rank());
  return type;
}

TensorType BroadcastInDimOp::inferType() {
  const TensorType input = typeOf(getInput());
  const Shape shape = shapeOf(getResult());
  requireLength("dims", getBroadcastDimensions().size(), input.rank());
  requireAxes("dims", getBroadcastDimensions(), std::ssize(shape));
  for (auto [size, axis] : llvm::zip(input.shape, getBroadcastDimensions()))
    require(size == 1 || size == shape[axis], "a size must be 1 or match the result's, got ", size,
            " and ", shape[axis]);
  return {input.dtype, shape};
}

TensorType ReshapeOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, reshapedShape(input.shape, shapeOf(getResult()))};
}

TensorType TransposeOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, transposedShape(input.shape, getPermutation())};
}

TensorType ReverseOp::inferType() {
  TensorType input = typeOf(getInput());
  requireAxes("dims", getDimensions(), input.rank());
  return input;
}

TensorType SliceOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, slicedShape(input.shape, readSizes(*this, "start_indices"),
                                   readSizes(*this, "limit_indices"), getStrides())};
}

TensorType ConcatenateOp::inferType() {
  return concatenatedType(getInputs(), getDimensionAttr().getInt());
}

TensorType PadOp::inferType() {
  const TensorType input = typeOf(getInput()), value = typeOf(getPaddingValue());
  requireRank("the padding value", value, 0);
  requireSameDType(input.dtype, value.dtype);
  return {input.dtype, paddedShape(input.shape, readSizes(*this, "edge_padding_low"),
                                   readSizes(*this, "edge_padding_high"), getInteriorPadding())};
}

} // namespace tilewright::stablehlo
