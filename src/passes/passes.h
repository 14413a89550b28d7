#pragma once

#include "tilewright/executable.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/BuiltinOps.h>

// A pass is a function of a verified module. It sweeps each block once, so its time is linear, and
// it throws `Error` on a program that it must refuse.

namespace tilewright {

/// Replaces each composite that TT-NN has whole with that op.
void lowerComposites(mlir::ModuleOp module);
/// Inlines every call and remaining composite, and leaves only the entry function.
void inlineCalls(mlir::ModuleOp module);
/// Makes zeros that are padded around an image the padding of the convolution that reads it.
void foldPadding(mlir::ModuleOp module);
/// Merges and cancels data movement, shares equal ops and drops dead ones, in either dialect.
void simplify(mlir::ModuleOp module);
/// Rewrites each StableHLO op that has a TT-NN form. The rest stay, as host ops.
void lowerToTtnn(mlir::ModuleOp module);
/// Gives every tensor the layout that it has on a card.
void assignLayouts(mlir::ModuleOp module);
/// Replaces each fused TTNN op with its formula in StableHLO.
void expandFusedOps(mlir::ModuleOp module);

/// StableHLO to the TTNN program for `options.target`.
void runPipeline(mlir::ModuleOp module, const Options &options);
/// The TTNN program to the smaller set of ops that the host back end reads.
void prepareForHost(mlir::ModuleOp module);

/// Makes each pass a flag of `tilewright-opt`.
void registerPasses();

} // namespace tilewright
