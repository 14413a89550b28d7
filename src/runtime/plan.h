#pragma once

#include "runtime/contraction_step.h"
#include "runtime/loop_step.h"
#include "runtime/sort_step.h"
#include "tilewright/tensor.h"

#include <string>
#include <variant>

namespace tilewright {

struct Buffer {
  enum class Kind : uint8_t {
    Input,     ///< The caller's, at position `index`.
    Weight,    ///< Frozen argument `index`. Copied to the snapshot if a run reads it.
    Output,    ///< The caller's, at position `index`.
    Literal,   ///< `Plan::literals[index]`.
    Prepared,  ///< Computed once, and kept in the snapshot.
    Temporary, ///< In the arena, from the first step that names it to the last.
  };
  Kind kind;
  int index = 0;
  Size bytes;
};

/// Fails the run unless a boolean in memory is true.
struct CheckStep {
  int32_t buffer;
  std::string message;
  bool isIndex; ///< Raises `IndexError`.
};

/// How to compute part of a step's result, and what that reads.
struct Strips {
  /// A position counts through the values of these, in row-major order.
  Shape variables;
  int64_t granule = 1; ///< A strip begins at a multiple of this.
  /// The buffer that it writes, if each position has an equal part of that, in order. Else -1.
  int32_t result = -1;

  struct Read {
    int32_t buffer;
    Size offset; ///< Variables other than the strips' take all their values.
    int bytes;
  };
  std::vector<Read> reads;
  /// What it reads in some other way. Each must be complete before the first strip.
  std::vector<int32_t> wholeReads;
};

/// What a profile says of a step.
struct Description {
  std::string name;
  std::vector<int> origins; ///< In `Plan::origins`.
  Shape shape;              ///< Its loops; for a contraction, batch, rows, columns and depth.
  DType element = DType::F32;
  Size flops, bytes;
};

struct Step {
  std::variant<LoopStep, ContractionStep, SortStep, CheckStep> work;
  std::vector<int32_t> buffers; ///< All that it reads or writes. A loop's result is the first.
  bool updates = false;         ///< It changes a result that an earlier step wrote.
  /// For a loop of the preparation: equal for those that make equal results of equal operands.
  std::string recipe;
  Strips strips;
  Description description;
};

/// An op of the source program.
struct Origin {
  std::string name;      ///< Such as `layer_norm`.
  std::string label;     ///< The op, its module, and its place in the source.
  bool computes = false; ///< It does more than move data.
};

/// A condition on the size symbols that the compiler could not prove.
struct Requirement {
  Size nonNegative;
  std::string message;
};

/// Everything that a run needs. It holds no state, and nothing of the compiler but machine code.
struct Plan {
  std::vector<TensorType> inputs, weights, outputs;
  int symbols = 0;
  std::vector<Requirement> requirements;
  std::vector<Origin> origins;
  std::vector<Buffer> buffers;
  std::vector<std::vector<std::byte>> literals;
  std::vector<Step> preparation; ///< What depends on weights and literals alone.
  std::vector<Step> steps;
  std::vector<std::shared_ptr<void>> code; ///< Keeps the kernels loaded.
};

} // namespace tilewright
