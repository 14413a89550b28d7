#pragma once

#include "host/codegen/function.h"
#include "host/codegen/machine.h"
#include "host/ir/kernel.h"

namespace tilewright::host {

/// Writes the loops of a tile into `f`, and gives its sums row by row. `arguments` points to
/// `TileArguments`.
Values multiplyTile(const Tile &tile, const Machine &machine, FunctionWriter &f,
                    llvm::Value *arguments);

} // namespace tilewright::host
