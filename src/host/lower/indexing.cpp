#include "host/lower/stages.h"

namespace tilewright::host {
namespace {

/// Where one element of a gather's result, or of a scatter's updates, lies in the operand.
struct Picked {
  Shape offsets;
  std::vector<Expr> starts; ///< Null for an axis that is not indexed.
};

Axes windowAxesOf(stablehlo::GatherDimensionsAttr numbers, size_t rank) {
  return otherAxes(static_cast<int64_t>(rank),
                   join(Axes(numbers.getCollapsedSliceDims()), numbers.getOperandBatchingDims()));
}

Picked pickedAt(StageBuilder &stages, StageId indices, stablehlo::GatherDimensionsAttr numbers,
                size_t rank, const Shape &index) {
  const int64_t vectorAxis = numbers.getIndexVectorDim();
  const bool hasVector = vectorAxis < std::ssize(stages.shape(indices));
  Shape where = pick(index, otherAxes(std::ssize(index), numbers.getOffsetDims()));
  if (hasVector)
    where.insert(where.begin() + vectorAxis, 0);

  Picked picked{Shape(rank, 0), std::vector<Expr>(rank)};
  for (auto [axis, from] : llvm::zip(windowAxesOf(numbers, rank), numbers.getOffsetDims()))
    picked.offsets[axis] = index[from];
  for (auto [axis, from] :
       llvm::zip(numbers.getOperandBatchingDims(), numbers.getStartIndicesBatchingDims()))
    picked.offsets[axis] = where[from];
  for (auto [component, axis] : llvm::enumerate(numbers.getStartIndexMap())) {
    if (hasVector)
      where[vectorAxis] = static_cast<int64_t>(component);
    picked.starts[axis] = stages.load(indices, where);
  }
  return picked;
}

/// The row-major position of `picked` in `shape`, or -1 if it lies outside.
Expr positionOf(Pool &pool, const Picked &picked, const Shape &shape) {
  Expr position = pool.zero(DType::I64), inside = pool.integer(DType::Bool, 1);
  for (auto [offset, start, size] : llvm::zip(picked.offsets, picked.starts, shape)) {
    Expr coordinate = pool.index(offset);
    if (start) {
      coordinate = pool.apply(Opcode::Add, {coordinate, pool.convert(start, DType::I64)});
      const Expr fits = pool.apply(Opcode::Less, {pool.convert(coordinate, DType::U64),
                                                  pool.convert(pool.index(size), DType::U64)});
      inside = pool.apply(Opcode::And, {inside, fits});
    }
    position = pool.apply(Opcode::Add,
                          {pool.apply(Opcode::Multiply, {position, pool.index(size)}), coordinate});
  }
  return pool.apply(Opcode::Select, {inside, position, pool.integer(DType::I64, -1)});
}

} // namespace

Expr StageBuilder::withStarts(StageId x, const Shape &sizes, llvm::ArrayRef<Expr> values,
                              llvm::function_ref<Expr(const Shape &)> body) {
  Shape starts;
  for (auto [value, size, whole] : llvm::zip(values, sizes, shape(x))) {
    requireNonNegative(whole - size, "a slice must fit in its input");
    starts.push_back(value ? pool.variable(whole - size + 1) : 0);
  }
  Expr result = body(starts);
  for (auto [value, start] : llvm::zip(values, starts)) {
    if (start.isConstant())
      continue;
    const DType wide = isSigned(value->type) ? DType::I64 : DType::U64;
    const Expr last = pool.convert(pool.index(extentOf(start) - 1), wide);
    const Expr floored = pool.apply(Opcode::Maximum, {pool.convert(value, wide), pool.zero(wide)});
    result = pool.let(start, pool.convert(pool.apply(Opcode::Minimum, {floored, last}), DType::I64),
                      result);
  }
  return result;
}

Expr StageBuilder::loadPast(StageId x, const Shape &sizes, llvm::ArrayRef<Expr> starts,
                            Shape offsets) {
  return withStarts(x, sizes, starts, [&](const Shape &clamped) {
    for (auto [offset, start] : llvm::zip(offsets, clamped))
      offset = offset + start;
    return load(x, offsets);
  });
}

StageId StageBuilder::gather(StageId x, StageId indices, stablehlo::GatherDimensionsAttr numbers,
                             const Shape &sizes, const Shape &to) {
  return define(to, [&](const Shape &index) {
    const Picked picked = pickedAt(*this, indices, numbers, sizes.size(), index);
    return loadPast(x, sizes, picked.starts, picked.offsets);
  });
}

StageId StageBuilder::scatter(StageId x, StageId indices, stablehlo::GatherDimensionsAttr numbers,
                              StageId updates, std::optional<Opcode> combiner) {
  const Shape to = shape(x), from = shape(updates);
  if (product(to) * product(from) == 0)
    return x;

  // Along a window that no index moves, updates never meet, so threads and vectors can share it.
  Scatter work{.combiner = combiner};
  Shape index(from.size()), offsets(to.size(), 0), inner;
  Axes free;
  for (auto [axis, own] : llvm::zip(windowAxesOf(numbers, to.size()), numbers.getOffsetDims())) {
    if (llvm::is_contained(numbers.getStartIndexMap(), axis))
      continue;
    free.push_back(own);
    const bool isOuter =
        llvm::any_of(numbers.getStartIndexMap(), [&](int64_t other) { return other > axis; });
    (isOuter ? work.loops : inner).push_back(index[own] = offsets[axis] = pool.variable(from[own]));
  }
  const Axes ordered = otherAxes(std::ssize(from), free);
  auto at = [&](Shape whole, const Size &step) {
    for (auto [axis, coordinate] : llvm::zip(ordered, delinearize(step, pick(from, ordered))))
      whole[axis] = coordinate;
    return whole;
  };
  const StageId positions = define({product(pick(from, ordered))}, [&](const Shape &step) {
    return positionOf(
        pool, pickedAt(*this, indices, numbers, to.size(), at(Shape(from.size(), 0), step[0])), to);
  });
  (*this)[positions].stored = true;
  updates = copy(updates);

  work.serial = pool.variable(shape(positions)[0]);
  work.loops = join(work.loops, Shape{work.serial}, inner);
  work.position = load(positions, {work.serial});
  work.offset = linearize(offsets, to);
  work.update = load(updates, at(index, work.serial));
  const StageId result = copy(x);
  (*this)[result].scatter = std::move(work);
  (*this)[result].constant &= (*this)[positions].constant && (*this)[updates].constant;
  return result;
}

StageId StageBuilder::sort(StageId x, int64_t axis) {
  const Axes order = join(otherAxes(std::ssize(shape(x)), {axis}), Axes{axis});
  const StageId rows = copy(transpose(x, order));
  (*this)[rows].sortsRows = true;
  return transpose(rows, inversePermutation(order));
}

} // namespace tilewright::host
