#pragma once

#include "dialect/stablehlo/builder.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/BuiltinOps.h>

namespace tilewright {

/// `main`, or else the only public function. Throws `Error` if there is neither.
mlir::func::FuncOp entryFunction(mlir::ModuleOp module);

/// Calls `work`, and puts the place of `op` before any `Error` that it throws.
template <typename Work> void atPlaceOf(mlir::Operation *op, const Work &work) {
  try {
    work();
  } catch (const Error &error) {
    throw Error(placeOf(op) + error.what());
  }
}

using Replacement = std::optional<stablehlo::Array>;

/// Offers each op of each function to `rewrite`, in order, with a builder just before it. An op
/// for which it returns a value is replaced. New ops are not offered.
void rewriteOps(mlir::ModuleOp module,
                llvm::function_ref<Replacement(mlir::Operation *, stablehlo::Builder &)> rewrite);

} // namespace tilewright
