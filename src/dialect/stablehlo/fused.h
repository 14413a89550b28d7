#pragma once

#include "dialect/stablehlo/builder.h"

namespace tilewright::stablehlo {

/// An op that TT-NN has whole. It is a `stablehlo.composite` in StableHLO, with the same operands
/// and attributes as its TTNN op. Its formula is both the composite's decomposition and what the
/// host runs.
struct FusedOp {
  llvm::StringLiteral composite, ttnn;
  Array (*formula)(llvm::ArrayRef<Array> operands, mlir::DictionaryAttr attributes);
};

/// By either of its names. Null if there is none.
const FusedOp *findFusedOp(llvm::StringRef name);

/// `x - mean` and `1 / sqrt(variance + epsilon)` over `axes`, and the mean. The variance is taken
/// around the mean, so a large mean loses nothing.
struct Moments {
  Array mean, centered, inverseDeviation;
};
Moments moments(const Array &x, const Axes &axes, double epsilon);

/// A scalar of the widened type.
Array attentionScale(const Array &query, mlir::DictionaryAttr attributes);

/// The scaled and masked `query * key^T` of attention, in the widened type. `operands` are the
/// query, key, value and perhaps an additive mask.
Array attentionScores(llvm::ArrayRef<Array> operands, mlir::DictionaryAttr attributes);

} // namespace tilewright::stablehlo
