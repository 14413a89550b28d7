#include "dialect/context.h"
#include "passes/passes.h"
#include "tilewright/error.h"

#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassRegistry.h>

namespace tilewright {
namespace {

struct Entry {
  llvm::StringLiteral flag, description;
  void (*run)(mlir::ModuleOp);
};

constexpr std::array<Entry, 7> entries{{
    {"lower-composites", "Replace composites with fused TTNN ops", lowerComposites},
    {"inline-calls", "Inline calls and composites into the entry function", inlineCalls},
    {"fold-padding", "Fold zero padding into convolutions", foldPadding},
    {"simplify", "Cancel data movement, share equal ops, drop dead ones", simplify},
    {"lower-to-ttnn", "Rewrite StableHLO ops as TTNN ops", lowerToTtnn},
    {"assign-layouts", "Give every tensor its layout on a card", assignLayouts},
    {"expand-fused-ops", "Replace fused TTNN ops with their formulas", expandFusedOps},
}};

class FunctionAsPass : public mlir::OperationPass<mlir::ModuleOp> {
public:
  explicit FunctionAsPass(const Entry &entry)
      : OperationPass(mlir::TypeID::getFromOpaquePointer(&entry)), entry_(entry) {}

  llvm::StringRef getName() const override { return entry_.flag; }
  llvm::StringRef getArgument() const override { return entry_.flag; }
  llvm::StringRef getDescription() const override { return entry_.description; }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registerDialects(registry);
  }
  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<FunctionAsPass>(entry_);
  }

  void runOnOperation() override {
    try {
      entry_.run(getOperation());
    } catch (const Error &error) {
      mlir::emitError(mlir::UnknownLoc::get(&getContext()), error.what());
      signalPassFailure();
    }
  }

private:
  const Entry &entry_;
};

} // namespace

void registerPasses() {
  for (const Entry &entry : entries)
    mlir::registerPass([&entry] { return std::make_unique<FunctionAsPass>(entry); });
}

} // namespace tilewright
