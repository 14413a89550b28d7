#pragma once

#include <mlir/IR/Operation.h>

namespace tilewright {

/// The op of the user's program that an op was made from.
struct SourceOp {
  std::string name;   ///< ATen's, or else the op's own.
  std::string module; ///< Its path in a PyTorch model, if any.
  std::string place;  ///< `file:line`, if known.

  /// `layer_norm` for `aten.native_layer_norm.default`.
  std::string shortName() const;
};

SourceOp sourceOf(mlir::Operation *op);
std::ostream &operator<<(std::ostream &stream, const SourceOp &source);

} // namespace tilewright
