#include "dialect/module.h"
#include "dialect/stablehlo/fused.h"
#include "passes/passes.h"

namespace tilewright {

void expandFusedOps(mlir::ModuleOp module) {
  rewriteOps(module, [](mlir::Operation *op, stablehlo::Builder &builder) -> Replacement {
    const stablehlo::FusedOp *fused = stablehlo::findFusedOp(op->getName().getStringRef());
    if (!fused)
      return std::nullopt;
    return fused->formula(builder.wrap(op->getOperands()), op->getAttrDictionary());
  });
}

} // namespace tilewright
