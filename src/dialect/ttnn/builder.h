#pragma once

#include "dialect/stablehlo/builder.h"
#include "dialect/ttnn/ops.h"

// TT-NN's data movement. Each gives its operand back if it would change nothing.

namespace tilewright::ttnn {

using stablehlo::Array;

Array reshapeTo(const Array &x, const Shape &shape);
Array permute(const Array &x, const Axes &permutation);
/// Stretches the dimensions of size 1.
Array repeatTo(const Array &x, const Shape &shape);
Array typecast(const Array &x, DType dtype);

/// Whether the initial value of a StableHLO reduction is a TTNN constant that changes nothing.
/// TT-NN's reductions take no other.
bool startsFromIdentity(mlir::Operation *reduction);

} // namespace tilewright::ttnn
