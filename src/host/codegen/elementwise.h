#pragma once

#include "dialect/elementwise.h"
#include "host/codegen/lanes.h"

namespace tilewright::host {

/// The code of one row of the elementwise table, rounded to the result's type `to`.
Lanes emitElementwise(Opcode opcode, llvm::ArrayRef<Lanes> operands, DType to);

} // namespace tilewright::host
