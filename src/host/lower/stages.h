#pragma once

#include "dialect/shape_rules.h"

#include "dialect/stablehlo/ops.h"
#include "host/ir/program.h"

#include <set>

namespace tilewright::host {

/// A stage, by its position in the program.
using StageId = int;

/// Defines the tensor ops of both dialects as stages. Their operands are already verified.
class StageBuilder {
public:
  explicit StageBuilder(Program &program) : pool(program.pool), program_(program) {}

  Stage &operator[](StageId id) { return program_.stages[id]; }
  const Shape &shape(StageId id) { return (*this)[id].type.shape; }
  DType dtype(StageId id) { return (*this)[id].type.dtype; }

  StageId add(Stage stage);
  /// The tensor of `shape` whose element at an index is `element(index)`.
  StageId define(const Shape &shape, llvm::function_ref<Expr(const Shape &)> element);
  Expr load(StageId id, const Shape &index) { return pool.load(dtype(id), id, index); }
  /// `id` at the trailing part of `index`, with dimensions of size 1 stretched.
  Expr loadBroadcast(StageId id, const Shape &index);
  Expr identity(Opcode combiner, DType type);
  /// Has each run check that `size` is not negative, unless that is known.
  void requireNonNegative(const Size &size, const std::string &rule);

  // movement.cpp
  /// Stored, and row-major.
  StageId copy(StageId x);
  StageId convert(StageId x, DType type);
  StageId reshape(StageId x, const Shape &to);
  StageId transpose(StageId x, const Axes &permutation);
  StageId repeat(StageId x, const Shape &to);
  StageId reverse(StageId x, const Axes &axes);
  StageId slice(StageId x, const Shape &starts, const Axes &strides, const Shape &to);
  StageId concatenate(std::vector<StageId> parts, int64_t axis, const Shape &to);
  StageId pad(StageId x, Expr value, const Shape &low, const Shape &high, const Axes &interior);
  // indexing.cpp
  /// `body(starts)`, where each start is the run-time value clamped so that `sizes` fit in `x`.
  /// A null value is 0.
  Expr withStarts(StageId x, const Shape &sizes, llvm::ArrayRef<Expr> values,
                  llvm::function_ref<Expr(const Shape &)> body);
  /// `x` at `offsets` past such starts.
  Expr loadPast(StageId x, const Shape &sizes, llvm::ArrayRef<Expr> starts, Shape offsets);
  StageId gather(StageId x, StageId indices, stablehlo::GatherDimensionsAttr numbers,
                 const Shape &sizes, const Shape &to);
  StageId scatter(StageId x, StageId indices, stablehlo::GatherDimensionsAttr numbers,
                  StageId updates, std::optional<Opcode> combiner);
  StageId sort(StageId x, int64_t axis);

  // reduction.cpp. Without `initial`, they start from the combiner's identity.
  StageId reduce(StageId x, Opcode combiner, const Axes &axes, Expr initial = nullptr);
  StageId reduceWindow(StageId x, Opcode combiner, llvm::ArrayRef<Window> windows,
                       Expr initial = nullptr);
  StageId scan(StageId x, Opcode combiner, int64_t axis);

  // contraction.cpp
  /// `[batch..., M, K]` by `[batch..., K, N]`.
  StageId matmul(StageId a, StageId b, DType result);
  /// The image and the result have channels last, and the kernel is OIHW.
  StageId convolve(StageId image, StageId kernel, llvm::ArrayRef<Window> windows, int64_t groups,
                   DType result);

  Pool &pool;
  int origin = -1;   ///< Of new stages, unless they are arguments.
  std::string place; ///< Opens the messages of new requirements.

private:
  bool isConstant(const Stage &stage);
  StageId asOperand(StageId x);
  StageId roundSums(StageId sums, DType type);
  StageId contract(Contraction contraction, DType element);
  StageId convolveInLoops(StageId image, StageId kernel, llvm::ArrayRef<Window> windows,
                          int64_t groups, const Shape &to);
  StageId convolvePatches(StageId image, StageId kernel, llvm::ArrayRef<Window> windows,
                          const Shape &positions, DType result);
  StageId convolveWideRows(StageId image, StageId kernel, llvm::ArrayRef<Window> windows,
                           size_t wide);

  /// projection.cpp. The same sum with less arithmetic, if there is such a form.
  std::optional<StageId> projectEarly(const Contraction &c, DType element);

  /// transposed_convolution.cpp. Nothing unless the input is dilated and the window is plain.
  std::optional<StageId> convolveByPhases(StageId image, StageId kernel,
                                          llvm::ArrayRef<Window> windows, int64_t groups,
                                          DType result, const Shape &to);

  /// winograd.cpp. Nothing if it doesn't apply, or wouldn't pay.
  std::optional<StageId> convolveByWinograd(StageId image, StageId kernel,
                                            llvm::ArrayRef<Window> windows, const Shape &to);

  Program &program_;

  std::set<std::string> required_;
  double winogradBytes_ = 0; ///< Of transformed weights, in the snapshot.
};

/// The place in an input of `size` elements that tap `tap` of the window at `position` reads.
/// Appends to `conditions` what must not be negative for it to be no padding and no hole.
Size windowSource(const Window &window, const Size &size, const Size &position, const Size &tap,
                  Shape &conditions);

} // namespace tilewright::host
