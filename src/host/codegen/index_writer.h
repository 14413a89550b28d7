#pragma once

#include "host/codegen/function.h"
#include "host/codegen/machine.h"
#include "host/ir/kernel.h"

namespace tilewright::host {

/// The function of a nest as it is being written: the values of its loop variables, and formulas in
/// them.
class IndexWriter {
protected:
  IndexWriter(const Nest &nest, const Machine &machine, const std::string &name,
              llvm::Module &module);

  /// What varies from lane to lane.
  struct Vector {
    Size loop = 0; ///< Its entry in `variables_` is its first lane.
    llvm::SmallDenseMap<int, Lanes, 2> values;
    llvm::Value *mask = nullptr; ///< Null if all lanes count.
  };

  enum class Lane : uint8_t { First, Each };

  Lanes index(const Size &size, Lane lane = Lane::First);
  /// Where none of `conditions` is negative.
  Lanes allHold(const Shape &conditions);
  Lanes laneNumbers(DType type);
  llvm::Value *firstLanes(const Lanes &count);
  bool varies(Expr node) const;
  /// Whether the lanes of `access` lie side by side.
  bool isDense(Expr access) const;

  const Nest &nest_;
  const int lanes_;
  FunctionWriter f_;
  llvm::IRBuilder<> &ir_;
  llvm::SmallDenseMap<int, Lanes> variables_;
  Vector vector_;

private:
  Lanes atom(const Size::Atom &atom, Lane lane);
  Lanes isNonNegative(const Size &size);

  llvm::BasicBlock *entry_;
};

} // namespace tilewright::host
