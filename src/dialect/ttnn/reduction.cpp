#include "dialect/ttnn/ops.h"

namespace tilewright::ttnn {

Axes reducedAxes(mlir::Operation *op) {
  return readIntegers(op, "dim_arg", axisRange(typeOf(op->getOperand(0)).rank()));
}

TensorType inferReductionType(mlir::Operation *op) {
  TensorType type = typeOf(op->getOperand(0));
  const Axes axes = reducedAxes(op);
  requireAxes("dim_arg", axes, type.rank());
  for (const int64_t axis : axes)
    type.shape[axis] = 1;
  if (!op->getAttrOfType<mlir::BoolAttr>("keep_dim").getValue())
    type.shape = pick(type.shape, otherAxes(type.rank(), axes));
  return type;
}

TensorType CumsumOp::inferType() {
  TensorType type = typeOf(getInput());
  requireAxes("dim", readIntegers(*this, "dim"), type.rank());
  return type;
}

TensorType MaxPool2dOp::inferType() {
  require(!getCeilMode(), "ceil_mode must be written as padding, got true");
  const Image image = imageOf(*this);
  return {typeOf(getInput()).dtype, image.flatOutput(image.input[3])};
}

} // namespace tilewright::ttnn
