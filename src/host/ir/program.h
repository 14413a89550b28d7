#pragma once

#include "host/ir/expression.h"
#include "runtime/plan.h"

#include <deque>

namespace tilewright::host {

/// `result[batch, row, column] = sum over tap and depth of left * right`.
struct Contraction {
  struct Operand {
    int stage;
    Shape index;
    Shape conditions; ///< Where one is negative, the operand is zero.
  };
  Size batch, row, column, tap, depth; ///< Variables.
  Operand left, right;
  bool stridesLeft =
      false; ///< The left operand was laid out for this, though its depth is strided.
  bool rowsOutermost = false; ///< The result lies as `[row, batch, column]`.
};

/// For each value of `loops`, `tensor[position + offset] = combiner(that element, update)`.
struct Scatter {
  Shape loops;
  Size serial; ///< The one of `loops` whose steps may meet the same element, and keep their order.
  Expr position; ///< A load, in `serial` alone. The update is skipped where it is negative.
  Size offset;   ///< In elements, in the other loops.
  Expr update;   ///< A load.
  std::optional<Opcode> combiner;
};

/// One tensor of the program, defined element by element. Every op becomes one or a few.
struct Stage {
  TensorType type;
  Shape axes; ///< A variable for each dimension.
  /// The element at `axes`. Null for a contraction, and for what is in memory already.
  Expr body = nullptr;
  std::optional<Contraction> contraction;
  /// These change the tensor in place, once `body` is stored.
  std::optional<Scatter> scatter;
  bool sortsRows = false;
  /// For an argument, a literal or an output: where it lies.
  std::optional<Buffer> place;
  /// Fails the run unless its one element is true.
  std::optional<CheckStep> check;
  /// The op that made it, then those of the stages inlined into it. They are in `Plan::origins`.
  std::vector<int> origins;
  /// For a weight: a narrower type that holds each of its values exactly.
  std::optional<DType> exactType;

  bool constant = false; ///< Depends on weights and literals alone.
  /// It is cheap only in loops that can be unrolled, so it stays out of guards and reductions.
  bool unrolls = false;
  bool stored = false;   ///< Never inlined into its readers.
  bool rowMajor = false; ///< Its layout is not the planner's to choose.
  /// Stored with its last axis innermost, unless it is a view that lies so already.
  bool lastAxisInnermost = false;
  /// An operand of a contraction. It is stored unless it turns out to be a view that will serve.
  bool operand = false;
  /// A scan: the body reads this same stage, one step back along this variable.
  Size serial = 0;

  // Set by fusion.
  bool live = false;
  /// If the body holds a statistic of each row: the variables that tell rows apart. Their loops go
  /// outside the others, so that it is computed once a row.
  std::optional<Shape> rowVariables;

  Size elements() const { return product(type.shape); }
  bool isUpdated() const { return scatter || sortsRows; }
  /// Whether `body` gives any element without the others.
  bool isFormula() const { return body && serial.isConstant() && !isUpdated(); }
};

/// Stages in an order in which each reads only earlier ones.
struct Program {
  bool dotTakesPairs = false; ///< As `Machine::bf16Dot`.
  Pool pool;
  std::deque<Stage> stages;
  Plan plan; ///< Its signature, literals and requirements. The planner adds the steps.
};

} // namespace tilewright::host
