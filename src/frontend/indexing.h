// What the lowerings that read or write by index share.
#pragma once

#include "frontend/call.h"

namespace tilewright::aten {

enum class Negative : uint8_t { Fails, Wraps };

/// An index into `size` elements, as i64. One out of range fails the run, where a gather would
/// clamp it and a scatter would skip it.
Array checked(const Array &given, const Size &size, Negative negative);

/// An index array for each of some axes.
struct Subscript {
  /// The indices' common shape goes at axis `place` of what is picked.
  Subscript(const Axes &axes, Arrays indices, int64_t place);
  /// `x[:, i, j]`, from a list with a gap for each `:`.
  static Subscript of(const Array &x, const std::vector<std::optional<Array>> &list);
  /// Each element of `index` picks along `axis`, at its own coordinates on the other axes.
  static Subscript along(const Array &x, int64_t axis, const Array &index);

  /// Of what it picks from `x`.
  Shape shapeIn(const Array &x) const;
  Array read(const Array &x) const;
  /// `updates` are broadcast.
  Array write(const Array &x, const Array &updates, std::optional<Opcode> combiner = {}) const;

  stablehlo::Picks picks;
  Array coordinates;
};

inline Array takeAlong(const Array &x, int64_t axis, const Array &index) {
  return Subscript::along(x, axis, index).read(x);
}
inline Array flatten(const Array &x) { return reshape(x, {product(x.shape())}); }
/// The corner of `x` that has `shape`.
Array cornerOf(Array x, const Shape &shape);
/// For each element of a mask, in row-major order, how many before it are true.
Array ranksOf(const Array &mask);

} // namespace tilewright::aten
