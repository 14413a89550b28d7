#pragma once

#include "dialect/types.h"

// The shape arithmetic that both dialects and the host share. Each throws `Error` on a broken rule.

namespace tilewright {

/// `0, 1, ..., count - 1`, from `first`.
Axes axisRange(int64_t count, int64_t first = 0);
/// The axes below `rank` that are not in `axes`, in order.
Axes otherAxes(int64_t rank, const Axes &axes);
Axes inversePermutation(const Axes &permutation);

template <typename T> std::vector<T> pick(const std::vector<T> &values, const Axes &axes) {
  std::vector<T> picked;
  picked.reserve(axes.size());
  for (const int64_t axis : axes)
    picked.push_back(values[axis]);
  return picked;
}

template <typename T, typename... Rest>
std::vector<T> join(std::vector<T> first, const Rest &...rest) {
  (first.insert(first.end(), rest.begin(), rest.end()), ...);
  return first;
}

void requireSameDType(DType a, DType b);
void requireRank(const char *what, const TensorType &type, int64_t rank);
void requireLength(const char *what, size_t length, int64_t expected);
/// In range, and none twice.
void requireAxes(const char *what, const Axes &axes, int64_t rank);
void requirePermutation(const char *what, const Axes &axes, int64_t rank);
/// Passes what can't be decided until the symbols are bound, which the host checks then.
void requireAtLeast(const char *what, const Size &size, int64_t least);

Shape broadcastShape(const Shape &a, const Shape &b);
Shape reshapedShape(const Shape &from, const Shape &to);
Shape transposedShape(const Shape &shape, const Axes &permutation);
Shape slicedShape(const Shape &shape, const Shape &starts, const Shape &limits,
                  const Axes &strides);
Shape paddedShape(const Shape &shape, const Shape &low, const Shape &high, const Axes &interior);
TensorType concatenatedType(mlir::ValueRange inputs, int64_t axis);

/// How a window slides along one dimension.
struct Window {
  Size size = 1;
  int64_t stride = 1;
  Size low = 0, high = 0;    ///< Padding.
  int64_t dilation = 1;      ///< Of the window.
  int64_t inputDilation = 1; ///< Holes between the input's elements.

  /// The number of places where it fits over `input` elements.
  Size positions(const Size &input) const;
  /// Taking this as a transposed convolution's, the window of the ordinary convolution that does
  /// the same over a dilated input, with its kernel reversed.
  Window transposed(const Size &outputPadding) const;
};

} // namespace tilewright
