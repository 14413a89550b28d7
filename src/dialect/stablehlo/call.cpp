#include "dialect/stablehlo/ops.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Support/DebugStringHelper.h>

namespace tilewright::stablehlo {

mlir::LogicalResult CompositeOp::verifySymbolUses(mlir::SymbolTableCollection &symbols) {
  auto function =
      symbols.lookupNearestSymbolFrom<mlir::func::FuncOp>(*this, getDecompositionAttr());
  return diagnose(*this, [&] {
    require(function != nullptr, "the decomposition must be a function, got @",
            getDecomposition().str());
    const auto type = mlir::FunctionType::get(getContext(), getOperandTypes(), getResultTypes());
    require(function.getFunctionType() == type, "the decomposition must have type ",
            mlir::debugString(type), ", got ", mlir::debugString(function.getFunctionType()));
  });
}

mlir::LogicalResult CustomCallOp::verify() {
  return diagnose(*this, [&] {
    auto isScalar = [](mlir::ValueRange values, DType dtype) {
      return values.size() == 1 && typeOf(values.front()) == TensorType{dtype, {}};
    };
    if (getCallTargetName() == size)
      require(getInputs().empty() && isScalar(getResults(), DType::I64) &&
                  readSizes(*this, "value").size() == 1,
              "@tilewright.size takes one `value` and gives an i64 scalar");
    else if (getCallTargetName() == assertion)
      require(isScalar(getInputs(), DType::Bool) && getResults().empty() &&
                  (*this)->hasAttrOfType<mlir::StringAttr>("message"),
              "@tilewright.assert takes a boolean scalar and a `message`");
    else
      throw Error(message("the target @", getCallTargetName().str(), " is not supported"));
  });
}

} // namespace tilewright::stablehlo
