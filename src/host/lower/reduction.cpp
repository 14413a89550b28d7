#include "host/lower/stages.h"

namespace tilewright::host {
namespace {

/// A longer reduction is done in parts of this length, which threads can share.
constexpr int64_t partLength = 4096;
constexpr int64_t longestWhole = 16 * partLength;

/// Turns an f32's bits into an integer that orders as the float does, and back.
Expr flipIfNegative(Pool &pool, Expr bits) {
  const Expr sign = pool.apply(Opcode::ShiftSigned, {bits, pool.integer(DType::I32, 31)});
  return pool.apply(Opcode::Xor,
                    {bits, pool.apply(Opcode::And, {sign, pool.integer(DType::I32, INT32_MAX)})});
}

/// `pool.reduce`, but a float's extreme is found among integers. The maximum that minds NaN and
/// signed zeros takes several instructions, and each step would wait for them all.
Expr reduceQuickly(Pool &pool, Opcode combiner, const Size &variable, Expr element, Expr neutral) {
  if (widened(element->type) != DType::F32 ||
      (combiner != Opcode::Maximum && combiner != Opcode::Minimum))
    return pool.reduce(combiner, {variable}, element, neutral);
  auto keyOf = [&](Expr value) {
    return flipIfNegative(
        pool, pool.convert(pool.convert(value, DType::F32), DType::I32, Opcode::Bitcast));
  };
  const Expr winner =
      pool.integer(DType::I32, combiner == Opcode::Maximum ? INT32_MAX : INT32_MIN); // A NaN's.
  const Expr key = pool.apply(
      Opcode::Select, {pool.apply(Opcode::Equal, {element, element}), keyOf(element), winner});
  const Expr bits = flipIfNegative(pool, pool.reduce(combiner, {variable}, key, keyOf(neutral)));
  return pool.convert(pool.convert(bits, DType::F32, Opcode::Bitcast), element->type);
}

} // namespace

StageId StageBuilder::reduce(StageId x, Opcode combiner, const Axes &given, Expr initial) {
  Axes axes = given;
  llvm::sort(axes);
  const Axes kept = otherAxes(std::ssize(shape(x)), axes);
  const Shape keptShape = pick(shape(x), kept), reducedShape = pick(shape(x), axes);
  const Size length = product(reducedShape);
  const Expr neutral = identity(combiner, dtype(x));
  auto element = [&](const Shape &index, const Size &position) {
    return load(x, pick(join(index, delinearize(position, reducedShape)),
                        inversePermutation(join(kept, axes))));
  };

  if (length.isConstant() && length.offset() > longestWhole) {
    const StageId parts =
        define(join(keptShape, Shape{ceilDivide(length, partLength)}), [&](const Shape &index) {
          const Size step = pool.variable(partLength), position = index.back() * partLength + step;
          const Expr inside = element({index.begin(), index.end() - 1}, position);
          return reduceQuickly(pool, combiner, step,
                               pool.guard({length - 1 - position}, inside, neutral), neutral);
        });
    (*this)[parts].stored = true;
    return reduce(parts, combiner, {std::ssize(kept)}, initial);
  }
  return define(keptShape, [&](const Shape &index) {
    const Size position = pool.variable(length);
    const Expr total =
        length == 0 ? neutral
                    : reduceQuickly(pool, combiner, position, element(index, position), neutral);
    return initial ? pool.apply(combiner, {initial, total}) : total;
  });
}

StageId StageBuilder::reduceWindow(StageId x, Opcode combiner, llvm::ArrayRef<Window> windows,
                                   Expr initial) {
  Shape to;
  for (auto [window, size] : llvm::zip(windows, shape(x)))
    to.push_back(window.positions(size));
  const Expr neutral = identity(combiner, dtype(x));
  return define(to, [&](Shape index) {
    Shape taps, conditions;
    for (auto [coordinate, window, size] : llvm::zip(index, windows, shape(x))) {
      taps.push_back(pool.variable(window.size));
      coordinate = windowSource(window, size, coordinate, taps.back(), conditions);
    }
    const Expr element = pool.guard(conditions, load(x, index), initial ? initial : neutral);
    const Expr total = pool.reduce(combiner, taps, element, neutral);
    return initial ? pool.apply(combiner, {initial, total}) : total;
  });
}

StageId StageBuilder::scan(StageId x, Opcode combiner, int64_t axis) {
  const auto self = static_cast<StageId>(program_.stages.size());
  define(shape(x), [&](const Shape &index) {
    Shape before = index;
    before[axis] = index[axis] - 1;
    const Expr total =
        pool.guard({before[axis]}, pool.load(dtype(x), self, before), identity(combiner, dtype(x)));
    return pool.apply(combiner, {total, load(x, index)});
  });
  (*this)[self].stored = true;
  (*this)[self].serial = (*this)[self].axes[axis];
  return self;
}

Expr StageBuilder::identity(Opcode combiner, DType type) {
  const Identity value = identityOf(combiner, type);
  return isFloat(type) ? pool.real(type, value.real) : pool.integer(type, value.integer);
}

} // namespace tilewright::host
