#include "dialect/shape_rules.h"

#include <numeric>

namespace tilewright {
namespace {

/// The length of `count` elements with `step - 1` holes between neighbours.
Size dilated(const Size &count, int64_t step) {
  return count == 0 ? count : (count - 1) * step + 1;
}

} // namespace

Axes axisRange(int64_t count, int64_t first) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Axes otherAxes(int64_t rank, const Axes &axes) {
  Axes others = axisRange(rank);
  std::erase_if(others, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  return others;
}

Axes inversePermutation(const Axes &permutation) {
  Axes inverse(permutation.size());
  for (int64_t position = 0; position < std::ssize(permutation); ++position)
    inverse[permutation[position]] = position;
  return inverse;
}

void requireSameDType(DType a, DType b) {
  require(a == b, "element types must match, got ", a, " and ", b);
}

void requireRank(const char *what, const TensorType &type, int64_t rank) {
  require(type.rank() == rank, what, " must have rank ", rank, ", got ", type);
}

void requireLength(const char *what, size_t length, int64_t expected) {
  require(std::cmp_equal(length, expected), what, " must have ", expected, " entries, got ",
          length);
}

void requireAxes(const char *what, const Axes &axes, int64_t rank) {
  for (const int64_t axis : axes) {
    require(axis >= 0 && axis < rank, what, " must be in [0, ", rank, "), got ", axis);
    require(llvm::count(axes, axis) == 1, what, " must not repeat, got ", axis, " twice");
  }
}

void requirePermutation(const char *what, const Axes &axes, int64_t rank) {
  requireLength(what, axes.size(), rank);
  requireAxes(what, axes, rank);
}

void requireAtLeast(const char *what, const Size &size, int64_t least) {
  require(!size.isConstant() || size.offset() >= least, what, " must be at least ", least, ", got ",
          size);
}

Shape broadcastShape(const Shape &a, const Shape &b) {
  Shape result = a.size() >= b.size() ? a : b;
  for (auto [size, other] :
       llvm::zip(llvm::reverse(result), llvm::reverse(a.size() >= b.size() ? b : a))) {
    require(size == other || size == 1 || other == 1, "shapes must broadcast, got ", a, " and ", b);
    if (size == 1)
      size = other;
  }
  return result;
}

Shape reshapedShape(const Shape &from, const Shape &to) {
  require(product(from) == product(to), "element counts must match, got ", from, " and ", to);
  return to;
}

Shape transposedShape(const Shape &shape, const Axes &permutation) {
  requirePermutation("the permutation", permutation, std::ssize(shape));
  return pick(shape, permutation);
}

Shape slicedShape(const Shape &shape, const Shape &starts, const Shape &limits,
                  const Axes &strides) {
  requireLength("the starts", starts.size(), std::ssize(shape));
  requireLength("the limits", limits.size(), std::ssize(shape));
  requireLength("the strides", strides.size(), std::ssize(shape));
  Shape result;
  for (auto [size, start, limit, stride] : llvm::zip(shape, starts, limits, strides)) {
    requireAtLeast("a stride", stride, 1);
    for (const Size &gap : {start, limit - start, size - limit})
      require(!gap.isConstant() || gap.offset() >= 0, "0 <= start <= limit <= size must hold, got ",
              start, ", ", limit, " and ", size);
    result.push_back(ceilDivide(limit - start, stride));
  }
  return result;
}

Shape paddedShape(const Shape &shape, const Shape &low, const Shape &high, const Axes &interior) {
  requireLength("the low padding", low.size(), std::ssize(shape));
  requireLength("the high padding", high.size(), std::ssize(shape));
  requireLength("the interior padding", interior.size(), std::ssize(shape));
  Shape result;
  for (auto [size, before, after, between] : llvm::zip(shape, low, high, interior)) {
    requireAtLeast("interior padding", between, 0);
    result.push_back(before + dilated(size, (Size(between) + 1).offset()) + after);
    requireAtLeast("a padded size", result.back(), 0);
  }
  return result;
}

TensorType concatenatedType(mlir::ValueRange inputs, int64_t axis) {
  require(!inputs.empty(), "takes at least one operand, got none");
  TensorType result = typeOf(inputs.front());
  requireAxes("the dimension", {axis}, result.rank());
  const Axes others = otherAxes(result.rank(), {axis});
  for (const mlir::Value input : inputs.drop_front()) {
    const TensorType type = typeOf(input);
    requireSameDType(result.dtype, type.dtype);
    require(type.rank() == result.rank() && pick(type.shape, others) == pick(result.shape, others),
            "shapes must match outside dimension ", axis, ", got ", shapeOf(inputs.front()),
            " and ", type.shape);
    result.shape[axis] = result.shape[axis] + type.shape[axis];
  }
  return result;
}

Window Window::transposed(const Size &outputPadding) const {
  const Size reach = (size - 1) * dilation;
  return {size, inputDilation, reach - low, reach - high + outputPadding, dilation, stride};
}

Size Window::positions(const Size &input) const {
  requireAtLeast("a window's size", size, 0);
  requireAtLeast("a stride", stride, 1);
  requireAtLeast("a dilation", std::min(dilation, inputDilation), 1);
  const Size padded = low + dilated(input, inputDilation) + high;
  const Size room = padded - dilated(size, dilation);
  return padded == 0 || (room.isConstant() && room.offset() < 0) ? 0 : room / stride + 1;
}

} // namespace tilewright
