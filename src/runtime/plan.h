#pragma once

#include "runtime/contraction_step.h"
#include "runtime/loop_step.h"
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

struct Step {
  std::variant<LoopStep, ContractionStep, CheckStep> work;
  std::vector<int32_t> buffers; ///< All that it reads or writes.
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
  std::vector<Buffer> buffers;
  std::vector<std::vector<std::byte>> literals;
  std::vector<Step> preparation; ///< What depends on weights and literals alone.
  std::vector<Step> steps;
  std::vector<std::shared_ptr<void>> code; ///< Keeps the kernels loaded.
};

} // namespace tilewright
