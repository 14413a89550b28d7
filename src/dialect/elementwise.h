#pragma once

#include "tilewright/tensor.h"

#include <string_view>

namespace mlir {
class Operation;
}

namespace tilewright {

enum class Opcode : uint8_t {
#define ELEMENTWISE(name, ...) name,
#include "dialect/elementwise.def"
};

/// A row of elementwise.def, without its code.
struct ElementwiseRow {
  enum class Types : uint8_t { Any, Number, Float, Integer, Bits };
  enum class Result : uint8_t { Same, Bool, Free };

  Opcode opcode;
  std::string_view stablehlo, ttnn, ttnnOnBooleans;
  int operands;
  Types types;
  Result result;

  /// Empty if the op has no TT-NN form.
  std::string_view ttnnName(DType operand) const {
    return operand == DType::Bool ? ttnnOnBooleans : ttnn;
  }
};

const ElementwiseRow &rowOf(Opcode opcode);
/// The row of a StableHLO or TTNN op, or null.
const ElementwiseRow *findRow(mlir::Operation *op);

/// The value that a reduction's combiner leaves unchanged: `real` for a float, else `integer`.
struct Identity {
  double real;
  int64_t integer;
};
Identity identityOf(Opcode combiner, DType dtype);

/// The type rule of every op in the table. TTNN ops broadcast as NumPy does; StableHLO ops don't.
TensorType inferElementwiseType(mlir::Operation *op);

} // namespace tilewright
