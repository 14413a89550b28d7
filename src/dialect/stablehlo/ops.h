#pragma once

#include "dialect/elementwise.h"
#include "dialect/shape_rules.h"
#include "dialect/type_rule.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include "dialect/stablehlo/chlo_dialect.h.inc"
#include "dialect/stablehlo/ops_dialect.h.inc"
#include "dialect/stablehlo/ops_enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/stablehlo/ops_attributes.h.inc"
#define GET_OP_CLASSES
#include "dialect/stablehlo/ops.h.inc"
#define GET_OP_CLASSES
#include "dialect/stablehlo/chlo.h.inc"

namespace tilewright::stablehlo {

/// The op that the body of a reduction applies. Throws `Error` for any other body.
Opcode combinerOf(mlir::Region &body);
/// A body that applies the op `name` to two scalars of type `element`.
std::unique_ptr<mlir::Region> combinerBody(mlir::Location location, llvm::StringRef name,
                                           mlir::Type element);

/// The axis along which `op` reduces every prefix, if that is what it does.
std::optional<int64_t> prefixAxis(ReduceWindowOp op);

/// Reads the windows of an op from attributes that may each be absent.
std::vector<Window> readWindows(mlir::Operation *op, const Shape &sizes,
                                llvm::StringRef inputDilations, llvm::StringRef dilations);

} // namespace tilewright::stablehlo
