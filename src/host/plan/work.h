#pragma once

#include "host/codegen/machine.h"
#include "host/ir/kernel.h"
#include "host/ir/program.h"

namespace tilewright::host {

/// A contraction whose operands lie as the tile kernel wants them.
struct Product {
  ContractionStep step; ///< Without its code.
  Tile tile;            ///< The largest.
  DType element;        ///< Of the operands, as the program has them.
  Size batch, row, column;
  Expr left; ///< Its access.
  Nest locateRows;
  std::optional<Nest> staging;
  Nest epilogue;
  std::optional<Nest> fused; ///< The largest tile and its epilogue in one.
  Expr sum;                  ///< How the epilogue reads the tile.
};

/// Gives the right operand at a panel, a lane and a depth.
using Panels = llvm::function_ref<Expr(const Size &, const Size &, const Size &)>;

/// One step of the plan before it has code.
struct Work {
  std::variant<Nest, Product, SortStep, CheckStep> what;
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
  /// Marks the 16-bit stages that their readers will want as f32.
  void chooseWidened();
  void store(int id);
  void scatter(int id, const Scatter &scatter);
  int addBuffer(const Size &bytes, bool constant);
  /// Stores `value` in a new buffer, with `axes` from outermost to innermost, and gives its access.
  Expr copy(const Shape &axes, Expr value);
  bool isConstant(Expr value) const;

  // contraction.cpp
  struct Operand;
  void contract(int id);
  Operand operandOf(const Contraction::Operand &operand);

  bool mayUseDot(const Contraction &c, DType element) const;
  bool shouldSwap(const Contraction &c, Expr left, Expr right, bool usesDot) const;
  Expr supplyLeft(const Product &product, const Contraction &c, const Operand &left);

  // thin_product.cpp
  /// Does nothing, and returns false, unless the product has very few rows.
  bool contractThinly(int id, const Contraction &c, Expr left, Expr right);

  // right_operand.cpp
  /// Decides where the tile kernel finds the right operand, and in what form.
  void supplyRight(Product &product, const Contraction &c, Expr right, bool mustPack);
  /// Gives the access at the variables that it adds: batch, panel, tap, depth, lane.
  std::pair<Expr, Shape> pack(Product &product, const Contraction &c, Panels right,
                              bool tapsInside);
  void stage(Product &product, const Contraction &c, Panels right);
  /// Both are accesses at the contraction's column and depth.
  void notePacked(const Contraction &c, Expr original, Expr packed);
  /// Has whatever else reads a packed weight, such as a tied embedding, read the panels. The
  /// snapshot then needs no second copy.
  void readFromPanels();

  Program &program_;
  Pool &pool_;
  const Machine &machine_;
  std::vector<Expr> elements_; ///< For each stage, the access at its own axes.
  std::vector<bool> widened_; ///< For each stage: it is stored as f32, though its type is narrower.
  std::vector<int> origins_;  ///< Of the stage in hand.
  std::vector<bool> constant_; ///< For each buffer.
  /// For a weight that is packed whole: its axes as it lies, and its element in the panels.
  llvm::DenseMap<int64_t, std::pair<Shape, Expr>> packed_;
  std::vector<Work> work_;
  bool transient_ = false; ///< The weights would flush the last-level cache in every run.
};

/// Whether the tile kernel can walk `right` where it lies.
bool runsAlongColumns(Expr right, const Contraction &c);

/// Moves each nest that is the only reader of a product, element for element, into its epilogue.
void fuseEpilogues(Pool &pool, std::vector<Work> &work);

} // namespace tilewright::host
