#pragma once

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/MLIRContext.h>
#include <mlir/IR/OwningOpRef.h>

#include <string_view>

namespace tilewright {

void registerDialects(mlir::DialectRegistry &registry);

/// An MLIR context that has our dialects and keeps its first error, to be thrown once MLIR has
/// returned.
class Context {
public:
  Context();
  mlir::MLIRContext *get() { return &context_; }

  /// Throws the first error since the last call if `result` is a failure.
  void check(mlir::LogicalResult result);
  /// Parses and verifies. `name` stands for the text in errors.
  mlir::OwningOpRef<mlir::ModuleOp> parse(std::string_view text, std::string_view name);

private:
  mlir::MLIRContext context_;
  std::string error_;
};

} // namespace tilewright
