#pragma once

#include "dialect/types.h"

#include <mlir/IR/OpDefinition.h>

namespace tilewright {
mlir::LogicalResult verifyTypeRule(mlir::Operation *op);
}

#include "dialect/type_rule.h.inc"

namespace tilewright {

/// Runs `rule`, and turns an `Error` into a diagnostic on `op`. Code that MLIR calls goes through
/// this, because an exception must not cross MLIR's frames.
mlir::LogicalResult diagnose(mlir::Operation *op, llvm::function_ref<void()> rule);

/// Creates an op that has a type rule, or throws the rule's `Error`. `declared` supplies what the
/// rule leaves free, such as a reshape's shape or a conversion's element type.
mlir::Value createOp(mlir::OpBuilder &builder, mlir::Location location, llvm::StringRef name,
                     mlir::ValueRange operands, const TensorType &declared,
                     const mlir::NamedAttrList &attributes = {},
                     std::unique_ptr<mlir::Region> body = nullptr);

/// `file:line:column: op: `, or as much of it as is known, to open a message about `op`.
std::string placeOf(mlir::Operation *op);
std::string placeOf(mlir::Location location);

} // namespace tilewright
