#pragma once

#include "dialect/stablehlo/builder.h"
#include "tilewright/aten.h"

#include <llvm/ADT/StringMap.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace tilewright::aten {

using stablehlo::Array;
using stablehlo::concatenate;
using stablehlo::elementwise;
using stablehlo::Keep;
using Arrays = std::vector<Array>;
/// The functions of a module's composites, by name, operand types and attributes.
using Decompositions = llvm::DenseMap<mlir::Attribute, mlir::func::FuncOp>;

/// One ATen node as its lowering sees it. Arguments go by their position in the op's schema. Asking
/// for one in a form that it doesn't have throws `Error`, which refuses the node.
class Call {
public:
  Call(const Node &node, const std::vector<mlir::Value> &values, stablehlo::Builder &builder,
       Decompositions &decompositions)
      : builder(builder), node_(node), values_(values), decompositions_(decompositions) {}

  /// False for `None`, and for an argument that this overload lacks.
  bool has(int position) const;
  bool isTensor(int position) const;
  /// Whether it is a Python number that is known only in a run, and is no size.
  bool isVariable(int position) const { return std::holds_alternative<Number>(at(position).value); }
  /// Whether it is a Python number that is the same in every run.
  bool isConstant(int position) const;
  Array tensor(int position) const;
  /// The same, but a scalar has one dimension, as it does for an op that works along one.
  Array line(int position) const;
  /// With a gap for each `None`.
  std::vector<std::optional<Array>> tensors(int position) const;
  /// A tensor or a Python number, as `dtype`.
  Array operand(int position, DType dtype) const;
  /// A tensor or a Python number as arithmetic sees it: promoted to the result's type, and widened.
  Array operand(int position) const;
  /// The type that PyTorch promotes these arguments to.
  DType promoted(std::initializer_list<int> positions) const;

  bool flag(int position) const;
  double real(int position) const;
  /// Whether the argument is the Python number `value`.
  bool equals(int position, double value) const;
  std::string text(int position) const;
  Size size(int position) const;
  Shape sizes(int position) const;
  int64_t integer(int position) const;
  Axes integers(int position) const;
  /// A list with one entry for each spatial dimension, which may be given as one for all.
  Axes perDimension(int position, int64_t count) const;
  /// A dimension of `x`, which may count from the end.
  int64_t axis(int position, const Array &x) const;
  /// One or several. An empty list or `None` means all.
  Axes axes(int position, const Array &x) const;

  /// Whether anything reads result `index`.
  bool wants(size_t index) const { return index < node_.results.size() && node_.results[index]; }
  const TensorType &result(size_t index = 0) const;

  /// A `stablehlo.composite` for the fused op `name`, with its formula as the decomposition.
  Array fused(llvm::StringRef name, const Arrays &operands, const Attributes &attributes) const;
  /// A float attribute that is as precise as arithmetic on `dtype`.
  mlir::Attribute floatAttribute(double value, DType dtype) const;

  stablehlo::Builder &builder;

private:
  const Argument &at(int position) const;
  DType numberType(int position) const;

  const Node &node_;
  const std::vector<mlir::Value> &values_;
  Decompositions &decompositions_;
};

/// The lowering of each ATen op. One may give its results in a wider type, to be rounded after it,
/// and may leave out the last ones if nothing wants them. A scalar may have a dimension of 1.
class Lowerings {
public:
  using Lowering = std::function<Arrays(const Call &)>;

  /// `names` are overloads without `aten.`, separated by spaces. `.default` may be left out.
  void addMany(llvm::StringRef names, const Lowering &lowering);
  void add(llvm::StringRef names, const std::function<Array(const Call &)> &lowering);

  llvm::StringMap<Lowering> byName;
};

void addElementwise(Lowerings &table);
void addFloats(Lowerings &table);
void addSpecialFunctions(Lowerings &table);
void addCreation(Lowerings &table);
void addMovement(Lowerings &table);
void addIndexing(Lowerings &table);
void addScatters(Lowerings &table);
void addOrdering(Lowerings &table);
void addReductions(Lowerings &table);
void addContractions(Lowerings &table);
void addConvolutions(Lowerings &table);
void addAttention(Lowerings &table);
void addPooling(Lowerings &table);
void addNormalization(Lowerings &table);

} // namespace tilewright::aten
