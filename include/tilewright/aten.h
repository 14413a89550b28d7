#pragma once

#include "tilewright/executable.h"

#include <variant>

/// A functional graph of PyTorch's ATen ops, as plain data.
namespace tilewright::aten {

/// Values are numbered in order: the graph's inputs, then each node's results.
struct Value {
  int id;
};

/// A Python number that is known only in a run. Its value is a scalar bool, i64 or f64.
struct Number {
  Value value;
};

struct Argument {
  using List = std::vector<Argument>;
  std::variant<std::monostate, bool, Size, double, std::string, Value, Number, List> value;
};

struct Node {
  std::string op;                  ///< Such as `aten.add.Tensor`.
  std::vector<Argument> arguments; ///< In the schema's order, with defaults filled in.
  std::vector<std::optional<TensorType>> results; ///< Empty where nothing reads the result.
  std::string module;
  std::string file;
  int line = 0;
};

struct Input {
  TensorType type;
  /// The dimensions from outermost to innermost in memory. The executable's argument has them in
  /// this order.
  std::vector<int64_t> order;
  bool frozen = false;
};

struct Output {
  Value value;
  std::vector<int64_t> order; ///< As for an input.
};

struct Graph {
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<Output> outputs;
};

/// The ops that have a lowering. One may still refuse some arguments.
std::vector<std::string> loweredOps();

/// The position of each node that can't be lowered, with the reason.
std::vector<std::pair<int, std::string>> refusals(const Graph &graph);

Executable compile(const Graph &graph, const Options &options = {});

} // namespace tilewright::aten
