#include "dialect/elementwise.h"

#include "dialect/shape_rules.h"
#include "dialect/stablehlo/ops.h"

#include <llvm/ADT/StringMap.h>

namespace tilewright {
namespace {

using Types = ElementwiseRow::Types;
using Result = ElementwiseRow::Result;

constexpr std::array rows{
#define ELEMENTWISE(name, stablehlo, ttnn, onBooleans, operands, types, result, code)              \
  ElementwiseRow{Opcode::name, stablehlo, ttnn, onBooleans, operands, Types::types, Result::result},
#include "dialect/elementwise.def"
};

void requireAccepted(Types types, DType type) {
  const bool integer = isSigned(type) || isUnsigned(type);
  switch (types) {
  case Types::Any:
    return;
  case Types::Number:
    return require(type != DType::Bool, "operands must be numbers, got ", type);
  case Types::Float:
    return require(isFloat(type), "operands must be floating-point, got ", type);
  case Types::Integer:
    return require(integer, "operands must be integers, got ", type);
  case Types::Bits:
    return require(!isFloat(type), "operands must be integers or booleans, got ", type);
  }
}

} // namespace

const ElementwiseRow &rowOf(Opcode opcode) { return rows[static_cast<int>(opcode)]; }

const ElementwiseRow *findRow(mlir::Operation *op) {
  static const auto byName = [] {
    llvm::StringMap<const ElementwiseRow *> map;
    for (const ElementwiseRow &row : rows)
      for (const std::string_view name : {row.stablehlo, row.ttnn, row.ttnnOnBooleans})
        map[name] = &row; // The logical ops come last, so they take the names that they share.
    return map;
  }();
  if (auto compare = mlir::dyn_cast<stablehlo::CompareOp>(op))
    return byName.lookup(
        ("stablehlo.compare " + stringifyEnum(compare.getComparisonDirection())).str());
  return byName.lookup(op->getName().getStringRef());
}

Identity identityOf(Opcode combiner, DType dtype) {
  const unsigned bits = 8 * byteWidth(dtype);
  switch (combiner) {
  case Opcode::Multiply:
    return {1, 1};
  case Opcode::Maximum:
    return {-HUGE_VAL, isSigned(dtype) ? llvm::minIntN(bits) : 0};
  case Opcode::Minimum:
  case Opcode::And:
    return {HUGE_VAL, isSigned(dtype) && combiner == Opcode::Minimum ? llvm::maxIntN(bits) : -1};
  default:
    return {0, 0};
  }
}

TensorType inferElementwiseType(mlir::Operation *op) {
  const ElementwiseRow &row = *findRow(op);
  require(std::cmp_equal(op->getNumOperands(), row.operands), "takes ", row.operands,
          " operands, got ", op->getNumOperands());
  const bool broadcasts = op->getName().getDialectNamespace() == "ttnn";
  TensorType type = typeOf(op->getOperands().back());
  requireAccepted(row.types, type.dtype);
  for (mlir::OpOperand &operand : op->getOpOperands()) {
    const TensorType other = typeOf(operand.get());
    const bool isPredicate = row.opcode == Opcode::Select && operand.getOperandNumber() == 0;
    if (isPredicate)
      require(other.dtype == DType::Bool, "the predicate must be boolean, got ", other.dtype);
    else
      requireSameDType(other.dtype, type.dtype);
    if (broadcasts)
      type.shape = broadcastShape(type.shape, other.shape);
    else if (!isPredicate || other.rank() != 0)
      require(other.shape == type.shape, "operand shapes must match, got ", other.shape, " and ",
              type.shape);
  }
  const DType declared = typeOf(op->getResult(0)).dtype;
  if (row.opcode == Opcode::Bitcast)
    require(declared != DType::Bool && byteWidth(declared) == byteWidth(type.dtype),
            "only types of one width are supported, got ", type.dtype, " and ", declared);
  if (row.result != Result::Same)
    type.dtype = row.result == Result::Bool ? DType::Bool : declared;
  return type;
}

} // namespace tilewright
