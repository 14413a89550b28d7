#pragma once

#include "dialect/elementwise.h"
#include "dialect/shape_rules.h"
#include "dialect/type_rule.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include "dialect/ttnn/ops_dialect.h.inc"
#include "dialect/ttnn/ops_enums.h.inc"
#include "dialect/ttnn/ttcore_dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/ttnn/ttcore_types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/ttnn/ops_attributes.h.inc"
#define GET_OP_CLASSES
#include "dialect/ttnn/ops.h.inc"

namespace tilewright::ttnn {

TensorType inferReductionType(mlir::Operation *op);
Axes reducedAxes(mlir::Operation *op);

/// The geometry of a convolution or a pool. A transposed convolution is given as the ordinary one
/// over a dilated input, which takes its kernel reversed.
struct Image {
  Shape input; ///< NHWC.
  std::vector<Window> windows;

  /// The result, flattened as the ops give it.
  Shape flatOutput(const Size &channels) const;
};
Image imageOf(mlir::Operation *op);

} // namespace tilewright::ttnn
