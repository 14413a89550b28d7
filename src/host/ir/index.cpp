#include "host/ir/index.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace tilewright::host {
namespace {

using Kind = Size::Atom::Kind;

constexpr double typicalSize = 64;

} // namespace

Shape extentsOf(const Shape &variables) {
  Shape extents;
  std::ranges::transform(variables, std::back_inserter(extents), extentOf);
  return extents;
}

Shape variablesOf(const Size &size) {
  Shape variables;
  size.forEachAtom([&](const Size::Atom &atom) {
    if (atom.kind == Kind::Variable &&
        llvm::none_of(variables, [&](const Size &known) { return idOf(known) == atom.id; }))
      variables.push_back(Size::variable(atom.id, atom.extent));
  });
  std::ranges::sort(variables, {}, idOf);
  return variables;
}

bool uses(const Size &size, const Size &variable) {
  bool found = false;
  const int id = idOf(variable);
  size.forEachAtom(
      [&](const Size::Atom &atom) { found |= atom.kind == Kind::Variable && atom.id == id; });
  return found;
}

bool hasSymbols(const Size &size) {
  bool found = false;
  size.forEachAtom([&](const Size::Atom &atom) { found |= atom.kind == Kind::Symbol; });
  return found;
}

std::optional<Size> strideOf(const Size &offset, const Size &variable) {
  Size stride = 0;
  for (const Size::Term &term : offset.terms()) {
    Size others = term.coefficient;
    bool found = false;
    for (const Size::Factor &factor : term.factors) {
      if (!found && factor->kind == Kind::Variable && factor->id == idOf(variable))
        found = true;
      else
        others = others * Size(factor);
    }
    if (found ? !variablesOf(others).empty() : uses(others, variable))
      return std::nullopt;
    if (found)
      stride = stride + others;
  }
  return stride;
}

double estimate(const Size &size) {
  auto total = static_cast<double>(size.offset());
  for (const Size::Term &term : size.terms()) {
    auto value = static_cast<double>(term.coefficient);
    for (const Size::Factor &factor : term.factors)
      value *=
          factor->kind == Kind::Symbol ? typicalSize
          : factor->kind == Kind::Variable
              ? 0
              : std::floor(estimate(factor->numerator) / std::max(estimate(factor->divisor), 1.0));
    total += value;
  }
  return total;
}

Size linearize(llvm::ArrayRef<Size> index, llvm::ArrayRef<Size> shape) {
  Size position = 0;
  for (auto [coordinate, size] : llvm::zip_equal(index, shape))
    position = position * size + coordinate;
  return position;
}

Shape delinearize(const Size &position, llvm::ArrayRef<Size> shape) {
  Shape index(shape.size());
  const auto outermost =
      llvm::find_if(shape, [](const Size &size) { return size != 1; }) - shape.begin();
  Size rest = position;
  for (auto axis = std::ssize(shape) - 1; axis >= outermost; --axis) {
    const Size outer = axis == outermost ? 0 : rest / shape[axis];
    index[axis] = rest - outer * shape[axis];
    rest = outer;
  }
  return index;
}

Substitution::Substitution(llvm::ArrayRef<Size> variables, llvm::ArrayRef<Size> values) {
  for (auto [variable, value] : llvm::zip_equal(variables, values))
    if (!variable.isConstant())
      values_[idOf(variable)] = value;
}

Size Substitution::operator()(const Size &size) const {
  return size.substitute([&](const Size::Atom &atom) -> std::optional<Size> {
    auto found = atom.kind == Kind::Variable ? values_.find(atom.id) : values_.end();
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  });
}

} // namespace tilewright::host
