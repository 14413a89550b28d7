#include "dialect/ttnn/ops.h"

namespace tilewright::ttnn {
namespace {

TensorType floatType(mlir::Value value) {
  TensorType type = typeOf(value);
  require(isFloat(type.dtype), "operands must be floating-point, got ", type);
  return type;
}

TensorType inferNormType(mlir::Value input, mlir::ValueRange affine) {
  TensorType type = floatType(input);
  require(type.rank() > 0, "the input must not be a scalar");
  require(affine.size() <= 2, "takes at most a weight and a bias, got ", affine.size(),
          " operands");
  for (const mlir::Value operand : affine)
    require(floatType(operand).shape == Shape{type.shape.back()}, "a weight or bias must be [",
            type.shape.back(), "], got ", shapeOf(operand));
  return type;
}

} // namespace

TensorType GeluOp::inferType() { return floatType(getInput()); }

TensorType SiluOp::inferType() { return floatType(getInput()); }

TensorType SoftmaxOp::inferType() {
  TensorType type = floatType(getInput());
  requireAxes("the dimension", {getDimension() + (getDimension() < 0 ? type.rank() : 0)},
              type.rank());
  return type;
}

TensorType LayerNormOp::inferType() { return inferNormType(getInput(), getAffine()); }

TensorType RmsNormOp::inferType() { return inferNormType(getInput(), getAffine()); }

TensorType AttentionOp::inferType() {
  const TensorType query = floatType(getQuery()), key = typeOf(getKey()),
                   value = typeOf(getValue());
  for (const TensorType &type : {query, key, value}) {
    requireRank("the query, key and value", type, 4);
    requireSameDType(query.dtype, type.dtype);
  }
  require(pick(query.shape, {0, 1, 3}) == pick(key.shape, {0, 1, 3}),
          "the query and key must differ only in length, got ", query.shape, " and ", key.shape);
  require(pick(key.shape, {0, 1, 2}) == pick(value.shape, {0, 1, 2}),
          "the key and value must differ only in width, got ", key.shape, " and ", value.shape);
  Shape shape = query.shape;
  if (const mlir::Value mask = getAttentionMask()) {
    shape[3] = key.shape[2];
    require(broadcastShape(shape, floatType(mask).shape) == shape, "the mask must broadcast to ",
            shape, ", got ", shapeOf(mask));
  }
  shape[3] = value.shape[3];
  return {query.dtype, shape};
}

} // namespace tilewright::ttnn
