#pragma once

#include "tilewright/aten.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

namespace tilewright::aten {

struct Import {
  mlir::OwningOpRef<mlir::ModuleOp> module; ///< Usable only if nothing was refused.
  std::vector<std::pair<int, std::string>> refusals;
};

/// Writes `graph` as StableHLO. It goes on past a node that it refuses, to find them all.
Import importGraph(const Graph &graph, mlir::MLIRContext *context);

} // namespace tilewright::aten
