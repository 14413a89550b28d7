#pragma once

#include "host/ir/program.h"

#include <mlir/IR/BuiltinOps.h>

namespace tilewright::host {

/// Fills `program` with the stages of a module that has been through `prepareForHost`.
void lowerToStages(mlir::ModuleOp module, Program &program);

} // namespace tilewright::host
