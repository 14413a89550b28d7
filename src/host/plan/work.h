#pragma once

#include "host/codegen/machine.h"
#include "host/ir/kernel.h"
#include "host/ir/program.h"

namespace tilewright::host {

/// A contraction whose operands lie as the tile kernel wants them.
struct Product {
  ContractionStep step; ///< Without its code.
  Tile tile;            ///< The largest.
  Size batch, row, column;
  Nest locateRows;
  Nest epilogue;
  Expr sum; ///< How the epilogue reads the tile.
};

/// One step of the plan before it has code.
struct Work {
  std::variant<Nest, Product, CheckStep> what;
  bool constant = false;
};

/// Gives each live stage a layout, and turns it into work on buffers. Buffers are numbered as their
/// stages are; those that planning adds come after.
class Planner {
public:
  Planner(Program &program, const Machine &machine);
  std::vector<Work> run();

private:
  /// Turns the loads in `body` into accesses.
  Expr address(Expr body);
  /// The axes of `stage` from outermost to innermost, as its main input has them.
  Shape naturalOrder(const Stage &stage, Expr body) const;
  void store(int id);
  int addBuffer(const Size &bytes, bool constant);
  /// Stores `value` in a new buffer, with `axes` from outermost to innermost, and gives its access.
  Expr copy(const std::string &name, const Shape &axes, Expr value);
  bool isConstant(Expr value) const;

  // contraction.cpp
  struct Operand;
  void contract(int id);
  Operand operandOf(const Contraction::Operand &operand);
  void pack(Product &product, const Contraction &c, Expr right);

  Program &program_;
  Pool &pool_;
  const Machine &machine_;
  std::vector<Expr> elements_; ///< For each stage, the access at its own axes.
  std::vector<bool> constant_; ///< For each buffer.
  std::vector<Work> work_;
};

/// Moves each nest that is the only reader of a product, element for element, into its epilogue.
void fuseEpilogues(Pool &pool, std::vector<Work> &work);

} // namespace tilewright::host
