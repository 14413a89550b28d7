#include "dialect/module.h"
#include "passes/passes.h"

#include <mlir/IR/IRMapping.h>

namespace tilewright {
namespace {

using mlir::func::FuncOp;

constexpr int maxCallDepth = 100;
constexpr int64_t maxInlinedOps = 2'000'000;

class Inliner {
public:
  explicit Inliner(mlir::ModuleOp module) : symbols_(module) {}

  void inlineInto(FuncOp function) {
    measure(function, 0);
    for (mlir::Operation &op : llvm::make_early_inc_range(function.front())) {
      if (const FuncOp callee = calleeOf(&op)) {
        mlir::OpBuilder builder(&op);
        op.replaceAllUsesWith(expand(builder, callee, op.getOperands()));
        op.erase();
      }
    }
  }

private:
  FuncOp calleeOf(mlir::Operation *op) {
    if (auto call = mlir::dyn_cast<mlir::func::CallOp>(op))
      return symbols_.lookup<FuncOp>(call.getCallee());
    if (auto composite = mlir::dyn_cast<stablehlo::CompositeOp>(op))
      return symbols_.lookup<FuncOp>(composite.getDecomposition());
    return {};
  }

  /// The number of ops in `function` once inlined. Refuses a runaway before anything is copied.
  int64_t measure(FuncOp function, int depth) {
    if (auto known = sizes_.find(function); known != sizes_.end())
      return known->second;
    const std::string subject = message(placeOf(function.getLoc()), '@', function.getName().str());
    require(!function.isExternal(), subject, " is called but has no body");
    require(depth <= maxCallDepth, subject, " is recursive, or its calls nest more than ",
            maxCallDepth, " deep");
    require(mlir::isa<mlir::func::ReturnOp>(function.front().back()), subject,
            " must end with func.return");
    int64_t size = 0;
    for (mlir::Operation &op : function.front()) {
      const FuncOp callee = calleeOf(&op);
      size += callee ? measure(callee, depth + 1) : 1;
      require(size <= maxInlinedOps, subject, " has more than ", maxInlinedOps,
              " ops once inlined");
    }
    return sizes_[function] = size;
  }

  llvm::SmallVector<mlir::Value> expand(mlir::OpBuilder &builder, FuncOp function,
                                        mlir::ValueRange arguments) {
    mlir::IRMapping values;
    values.map(function.getArguments(), arguments);
    auto operandsOf = [&](mlir::Operation &op) {
      return llvm::map_to_vector(op.getOperands(), [&](mlir::Value v) { return values.lookup(v); });
    };
    for (mlir::Operation &op : function.front().without_terminator()) {
      if (const FuncOp callee = calleeOf(&op))
        values.map(op.getResults(), expand(builder, callee, operandsOf(op)));
      else
        builder.clone(op, values);
    }
    return operandsOf(function.front().back());
  }

  mlir::SymbolTable symbols_;
  llvm::DenseMap<mlir::Operation *, int64_t> sizes_;
};

} // namespace

void inlineCalls(mlir::ModuleOp module) {
  FuncOp entry = entryFunction(module);
  Inliner(module).inlineInto(entry);
  entry.getBody().getBlocks().erase(std::next(entry.begin()), entry.end()); // Unreachable.
  for (FuncOp function : llvm::make_early_inc_range(module.getOps<FuncOp>()))
    if (function != entry)
      function.erase();
}

} // namespace tilewright
