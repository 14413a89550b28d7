#include "passes/passes.h"

#include "device/card.h"

namespace tilewright {

void runPipeline(mlir::ModuleOp module, const Options &options) {
  const bool onCard = isCard(options.target);

  // Before inlining, which would dissolve the composites.
  lowerComposites(module);
  inlineCalls(module);
  // Before `simplify`, which drops the pads that this leaves unread.
  foldPadding(module);
  // Brings each transpose next to the product that can absorb it.
  simplify(module);
  lowerToTtnn(module);
  // Each op was lowered alone, between reshapes, permutes and repeats. Most of them cancel.
  simplify(module);
  // Last, since a layout follows from a tensor's final shape and its readers.
  if (onCard)
    assignLayouts(module);
}

void prepareForHost(mlir::ModuleOp module) {
  // The host fuses for itself, and finds more to fuse across a formula than around an op.
  expandFusedOps(module);
  lowerToTtnn(module);
  simplify(module);
}

} // namespace tilewright
