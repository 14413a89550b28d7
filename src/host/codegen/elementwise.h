#pragma once

#include "dialect/elementwise.h"
#include "host/codegen/lanes.h"

namespace tilewright::host {

enum class Rounding : uint8_t { AsWritten, Optional };

/// The code of one row of the elementwise table, rounded to the result's type `to`.
Lanes emitElementwise(Opcode opcode, llvm::ArrayRef<Lanes> operands, DType to,
                      Rounding rounding = Rounding::AsWritten);

} // namespace tilewright::host
