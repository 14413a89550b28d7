#include "dialect/stablehlo/ops.h"

namespace tilewright::stablehlo {

TensorType ClampOp::inferType() {
  require(getInputs().size() == 3, "takes 3 operands, got ", getInputs().size());
  TensorType type = typeOf(getInputs()[1]);
  for (const mlir::Value operand : getInputs()) {
    const TensorType bound = typeOf(operand);
    requireSameDType(bound.dtype, type.dtype);
    require(bound.rank() == 0 || bound.shape == type.shape, "a bound must be a scalar or ",
            type.shape, ", got ", bound.shape);
  }
  return type;
}

TensorType CompareOp::inferType() {
  const DType dtype = typeOf(getLhs()).dtype;
  const ComparisonType natural = isFloat(dtype)    ? ComparisonType::FLOAT
                                 : isSigned(dtype) ? ComparisonType::SIGNED
                                                   : ComparisonType::UNSIGNED;
  const ComparisonType given = getCompareType().value_or(natural);
  require(given == natural || given == ComparisonType::NOTYPE, "only ",
          stringifyEnum(natural).str(), " comparison is supported for ", dtype, ", got ",
          stringifyEnum(given).str());
  return inferElementwiseType(*this);
}

} // namespace tilewright::stablehlo
