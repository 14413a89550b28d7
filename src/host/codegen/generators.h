#pragma once

#include "host/codegen/machine.h"
#include "host/ir/kernel.h"

namespace llvm {
class Module;
}

namespace tilewright::host {

/// Adds a `LoopFunction` to `module`.
void generate(const Nest &nest, const Machine &machine, const std::string &name,
              llvm::Module &module);
/// Adds a `TileFunction` to `module`.
void generate(const Tile &tile, const Machine &machine, const std::string &name,
              llvm::Module &module);

} // namespace tilewright::host
