#pragma once

#include "tilewright/size.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

// Sizes as indices: formulas in loop variables. A "variable" here is a `Size` that is one variable,
// or the constant 0 that stands for a loop of one iteration.

namespace tilewright::host {

/// -1 for the constant.
inline int idOf(const Size &variable) { return variable.atom() ? variable.atom()->id : -1; }
inline Size extentOf(const Size &variable) { return variable.atom() ? variable.atom()->extent : 1; }
Shape extentsOf(const Shape &variables);
inline Size iterationsOf(const Shape &variables) { return product(extentsOf(variables)); }

/// The variables in `size`, by id.
Shape variablesOf(const Size &size);
bool uses(const Size &size, const Size &variable);
bool hasSymbols(const Size &size);

/// How much `offset` grows with each step of `variable`, if that is the same everywhere.
std::optional<Size> strideOf(const Size &offset, const Size &variable);

/// A value to base choices on, with each symbol taken as a typical size and each variable as 0.
double estimate(const Size &size);

/// Row-major.
Size linearize(llvm::ArrayRef<Size> index, llvm::ArrayRef<Size> shape);
Shape delinearize(const Size &position, llvm::ArrayRef<Size> shape);

class Substitution {
public:
  Substitution(llvm::ArrayRef<Size> variables, llvm::ArrayRef<Size> values);

  Size operator()(const Size &size) const;

private:
  llvm::SmallDenseMap<int, Size, 8> values_;
};

} // namespace tilewright::host
