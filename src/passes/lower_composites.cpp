#include "dialect/module.h"
#include "dialect/stablehlo/fused.h"
#include "passes/passes.h"

#include <mlir/IR/Verifier.h>

namespace tilewright {
namespace {

/// TT-NN's norms work on the last dimension alone.
bool normalisesLastAxis(mlir::Attribute shape) {
  if (auto list = mlir::dyn_cast<mlir::ArrayAttr>(shape))
    return list.size() == 1;
  if (auto array = mlir::dyn_cast<mlir::DenseArrayAttr>(shape))
    return array.size() == 1;
  auto dense = mlir::dyn_cast<mlir::ElementsAttr>(shape);
  return dense && dense.size() == 1;
}

/// A composite's name is only a claim. One that has an attribute which the op lacks, or that breaks
/// the op's rules, is left to its decomposition.
Replacement lowerComposite(mlir::Operation *op, stablehlo::Builder &builder) {
  auto composite = mlir::dyn_cast<stablehlo::CompositeOp>(op);
  const stablehlo::FusedOp *fused =
      composite ? stablehlo::findFusedOp(composite.getName()) : nullptr;
  if (!fused || op->getNumResults() != 1)
    return std::nullopt;
  mlir::NamedAttrList attributes(composite.getCompositeAttributesAttr());
  if (const mlir::Attribute shape = attributes.erase("normalized_shape");
      shape && !normalisesLastAxis(shape))
    return std::nullopt;

  mlir::OwningOpRef<mlir::Operation *> candidate = mlir::Operation::create(
      mlir::OperationState(op->getLoc(), fused->ttnn, op->getOperands(), op->getResultTypes()));
  for (const mlir::NamedAttribute &attribute : attributes) {
    candidate->setAttr(attribute.getName(), attribute.getValue());
    if (!llvm::is_contained(candidate->getName().getAttributeNames(), attribute.getName()) ||
        candidate->getAttr(attribute.getName()) != attribute.getValue())
      return std::nullopt;
  }
  const mlir::ScopedDiagnosticHandler silence(op->getContext(), [](mlir::Diagnostic &) {});
  if (failed(mlir::verify(*candidate)))
    return std::nullopt;
  return builder.wrap(builder.ops.insert(candidate.release())->getResult(0));
}

} // namespace

void lowerComposites(mlir::ModuleOp module) { rewriteOps(module, lowerComposite); }

} // namespace tilewright
