#pragma once

#include "host/codegen/machine.h"
#include "host/ir/program.h"

#include <mlir/IR/BuiltinOps.h>

namespace tilewright::host {

/// Fills `program` with the stages of a module that has been through `prepareForHost`.
void lowerToStages(mlir::ModuleOp module, const Machine &machine, Program &program);

} // namespace tilewright::host
