#include "runtime/footprint.h"

namespace tilewright {
namespace {

/// Both ends are included.
struct Bounds {
  int64_t least, most;
};

/// Interval arithmetic, with the variables of some strips in a box.
struct Bounder {
  const Shape &variables;
  const int64_t *box;
  std::span<const int64_t> sizes;

  Bounds of(const Size &size) const {
    Bounds total{size.offset(), size.offset()};
    for (const Size::Term &term : size.terms()) {
      Bounds value{term.coefficient, term.coefficient};
      for (const Size::Factor &factor : term.factors) {
        const Bounds other = of(*factor);
        const auto [least, most] = std::minmax({value.least * other.least, value.least * other.most,
                                                value.most * other.least, value.most * other.most});
        value = {least, most};
      }
      total = {total.least + value.least, total.most + value.most};
    }
    return total;
  }

  Bounds of(const Size::Atom &atom) const {
    if (atom.kind == Size::Atom::Kind::Symbol)
      return {sizes[atom.id], sizes[atom.id]};
    if (atom.kind == Size::Atom::Kind::Quotient) {
      const Bounds numerator = of(atom.numerator);
      const int64_t divisor = atom.divisor.evaluate(sizes);
      return {(Size(numerator.least) / divisor).offset(),
              (Size(numerator.most) / divisor).offset()};
    }
    for (size_t index = 0; index < variables.size(); ++index)
      if (!variables[index].isConstant() && variables[index].atom()->id == atom.id)
        return {box[2 * index], box[2 * index + 1] - 1};
    return {0, atom.extent.evaluate(sizes) - 1};
  }
};

} // namespace

Interval valuesOf(const Size &index) {
  const Bounds bounds = Bounder{{}, nullptr, {}}.of(index);
  return {bounds.least, bounds.most + 1};
}

Interval footprintOf(const Strips &strips, const Strips::Read &read, Interval positions,
                     std::span<const int64_t> sizes) {
  std::array<int64_t, maxRangedLoops> extents{};
  std::ranges::transform(strips.variables, extents.begin(), [&](const Size &variable) {
    return variable.isConstant() ? 1 : variable.atom()->extent.evaluate(sizes);
  });
  std::array<int64_t, size_t{2} * maxRangedLoops> box{};
  Interval bytes;
  forEachBox(std::span(extents).first(strips.variables.size()), positions, box.data(), [&] {
    const Bounds offset = Bounder{strips.variables, box.data(), sizes}.of(read.offset);
    bytes = hull(bytes, {offset.least, offset.most + read.bytes});
  });
  return bytes;
}

} // namespace tilewright
