#include "dialect/module.h"
#include "dialect/ttnn/builder.h"
#include "passes/passes.h"

#include <mlir/IR/Dominance.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Transforms/CSE.h>

namespace tilewright {
namespace {

using stablehlo::Array;
using stablehlo::Builder;

template <typename Reshape>
Replacement mergeReshapes(Reshape op, Builder &builder,
                          Array (*reshape)(const Array &, const Shape &)) {
  auto inner = op.getInput().template getDefiningOp<Reshape>();
  return reshape(builder.wrap((inner ? inner : op).getInput()), shapeOf(op));
}

template <typename Transpose>
Replacement mergeTransposes(Transpose op, Builder &builder,
                            Array (*transpose)(const Array &, const Axes &)) {
  if (auto inner = op.getInput().template getDefiningOp<Transpose>())
    return transpose(builder.wrap(inner.getInput()),
                     pick(Axes(inner.getPermutation()), op.getPermutation()));
  return transpose(builder.wrap(op.getInput()), op.getPermutation());
}

Replacement cancelReverses(stablehlo::ReverseOp op, Builder &builder) {
  auto inner = op.getInput().getDefiningOp<stablehlo::ReverseOp>();
  if (!inner || inner.getDimensions() != op.getDimensions())
    return std::nullopt;
  return builder.wrap(inner.getInput());
}

/// An elementwise TTNN op broadcasts by itself, so its operands need no repeat. The repeat that is
/// still needed moves after it, where the op has less to compute.
Replacement sinkRepeats(mlir::Operation *op, Builder &builder) {
  std::vector<Array> operands = builder.wrap(op->getOperands());
  bool changed = false;
  for (Array &operand : operands) {
    auto repeat = operand.value().getDefiningOp<ttnn::RepeatOp>();
    if (repeat &&
        llvm::all_of(llvm::zip(shapeOf(repeat.getInput()), operand.shape()), [](auto pair) {
          return std::get<0>(pair) == 1 || std::get<0>(pair) == std::get<1>(pair);
        })) {
      operand = builder.wrap(repeat.getInput());
      changed = true;
    }
  }
  if (!changed)
    return std::nullopt;
  const TensorType type = typeOf(op->getResult(0));
  return ttnn::repeatTo(builder.create(op->getName().getStringRef(), operands, type), type.shape);
}

Replacement simplifyOp(mlir::Operation *op, Builder &builder) {
  return llvm::TypeSwitch<mlir::Operation *, Replacement>(op)
      .Case([&](stablehlo::ReshapeOp x) { return mergeReshapes(x, builder, stablehlo::reshape); })
      .Case([&](ttnn::ReshapeOp x) { return mergeReshapes(x, builder, ttnn::reshapeTo); })
      .Case([&](stablehlo::TransposeOp x) {
        return mergeTransposes(x, builder, stablehlo::transpose);
      })
      .Case([&](ttnn::PermuteOp x) { return mergeTransposes(x, builder, ttnn::permute); })
      .Case([&](stablehlo::ReverseOp x) { return cancelReverses(x, builder); })
      .Case([&](stablehlo::ConvertOp x) {
        return stablehlo::convert(builder.wrap(x.getOperand(0)), typeOf(x.getResult()).dtype);
      })
      .Default([&](mlir::Operation *) {
        const bool broadcasts = mlir::isa<ttnn::TtnnDialect>(op->getDialect()) && findRow(op);
        return broadcasts ? sinkRepeats(op, builder) : std::nullopt;
      });
}

} // namespace

void simplify(mlir::ModuleOp module) {
  rewriteOps(module, simplifyOp);
  for (auto function : module.getOps<mlir::func::FuncOp>())
    for (mlir::Block &block : function)
      for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
        if (mlir::isOpTriviallyDead(&op))
          op.erase();
  mlir::IRRewriter rewriter(module.getContext());
  mlir::DominanceInfo dominance;
  mlir::eliminateCommonSubExpressions(rewriter, dominance, module);
}

} // namespace tilewright
