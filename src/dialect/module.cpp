#include "dialect/module.h"

namespace tilewright {

mlir::func::FuncOp entryFunction(mlir::ModuleOp module) {
  llvm::SmallVector<mlir::func::FuncOp> candidates;
  for (auto function : module.getOps<mlir::func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == "main")
      return function;
    if (function.isPublic())
      candidates.push_back(function);
  }
  require(candidates.size() == 1, placeOf(module.getLoc()),
          "the program must have a function named main, or exactly one public function, got ",
          candidates.size());
  return candidates.front();
}

void rewriteOps(mlir::ModuleOp module,
                llvm::function_ref<Replacement(mlir::Operation *, stablehlo::Builder &)> rewrite) {
  for (auto function : module.getOps<mlir::func::FuncOp>())
    for (mlir::Operation &op : llvm::make_early_inc_range(function.getOps()))
      atPlaceOf(&op, [&] {
        mlir::OpBuilder ops(&op);
        stablehlo::Builder builder(ops, op.getLoc());
        if (const Replacement replacement = rewrite(&op, builder)) {
          op.getResult(0).replaceAllUsesWith(replacement->value());
          op.erase();
        }
      });
}

} // namespace tilewright
