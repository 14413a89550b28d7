#include "device/layout.h"
#include "dialect/module.h"
#include "passes/passes.h"

namespace tilewright {
namespace {

using ttnn::PageLayout;

mlir::RankedTensorType withLayout(mlir::Value value, PageLayout page) {
  mlir::RankedTensorType type = mlirType(value.getContext(), typeOf(value));
  return type.cloneWithEncoding(layoutFor(type, page));
}

/// The library's kernels for these ops read rows and not tiles.
bool takesRows(mlir::Operation *op) {
  return mlir::isa<ttnn::Conv2dOp, ttnn::ConvTranspose2dOp, ttnn::MaxPool2dOp, ttnn::EmbeddingOp>(
      op);
}

void assignLayouts(mlir::func::FuncOp function) {
  atPlaceOf(function, [&] {
    for (mlir::Value argument : function.getArguments())
      argument.setType(withLayout(argument, PageLayout::Tile));
  });
  llvm::DenseMap<mlir::Value, mlir::Value> inRows;
  auto convertToRows = [&](mlir::OpOperand &operand) {
    const mlir::Value value = operand.get();
    const mlir::Type type = withLayout(value, PageLayout::RowMajor);
    if (type == value.getType())
      return;
    mlir::OpBuilder builder(operand.getOwner());
    mlir::Value &converted = inRows[value];
    if (!converted)
      converted = ttnn::ToLayoutOp::create(builder, operand.getOwner()->getLoc(), type, value,
                                           PageLayout::RowMajor);
    operand.set(converted);
  };
  for (mlir::Operation &op : function.front())
    atPlaceOf(&op, [&] {
      if (takesRows(&op))
        llvm::for_each(op.getOpOperands(), convertToRows);
      auto conversion = mlir::dyn_cast<ttnn::ToLayoutOp>(op);
      for (mlir::Value result : op.getResults())
        result.setType(withLayout(result, conversion ? conversion.getLayout() : PageLayout::Tile));
    });
  function.setType(mlir::FunctionType::get(function.getContext(),
                                           function.front().getArgumentTypes(),
                                           function.front().back().getOperandTypes()));
}

} // namespace

void assignLayouts(mlir::ModuleOp module) { assignLayouts(entryFunction(module)); }

} // namespace tilewright
