#include "host/plan/work.h"

namespace tilewright::host {
namespace {

/// With fewer rows, the bf16 dot product doesn't repay packing the right operand in every run.
constexpr double rowsWorthPairs = 32;
/// With more, transposing the right operand piece by piece costs less than the transposed product.
constexpr double rowsWorthSwap = 40;
/// Fewer rows than this would waste too many lanes as columns.
constexpr double rowsWorthVectors = 128;
/// A product with up to so many rows waits on memory.
constexpr double streamingRows = 24;

/// The widest tile that the registers hold, narrowed so that the panels come out even.
/// With few rows it is the one that takes them in the fewest passes.
Tile tileFor(const Machine &machine, DType sums, const Size &rows, const Size &columns) {
  // Besides the sums, a step holds its vectors and one broadcast value.
  auto rowsWith = [&](int64_t vectors) {
    return std::min<int64_t>(maxTileRows, (machine.registers - vectors - 1) / vectors);
  };
  const int64_t lanes = machine.lanesOf(sums);
  int64_t vectors = machine.registers >= 32 ? maxTileVectors : 2;
  if (vectors > 2 && rows.isConstant() && estimate(rows) <= streamingRows &&
      divideUp(rows.offset(), rowsWith(vectors - 1)) < divideUp(rows.offset(), rowsWith(vectors)))
    --vectors;
  if (columns.isConstant()) {
    const Size needed = ceilDivide(columns, lanes);
    vectors = ceilDivide(needed, ceilDivide(needed, vectors)).offset();
  }
  return {.left = sums,
          .rows = static_cast<int>(rowsWith(vectors)),
          .vectors = static_cast<int>(vectors)};
}

} // namespace

struct Planner::Operand {
  const Contraction::Operand *source;
  Expr element; ///< The access at its stage's axes.
  Expr access;  ///< The same at the contraction's variables.
};

bool Planner::mayUseDot(const Contraction &c, DType element) const {
  return machine_.bf16Dot && element == DType::BF16 && extentOf(c.depth) % 2 == 0 && !c.stridesLeft;
}

Planner::Operand Planner::operandOf(const Contraction::Operand &operand) {
  const Stage &stage = program_.stages[operand.stage];
  auto inMemory = [](Expr x) {
    const bool isExact = x->kind == Node::Kind::Apply && x->opcode == Opcode::Convert &&
                         x->payload == Node::mayNotRound;
    return isExact ? x->operands.front() : x;
  };
  Expr element = inMemory(address(stage.body));
  if (element->kind != Node::Kind::Access) {
    store(operand.stage);
    element = inMemory(elements_[operand.stage]);
  }
  return {&operand, element, pool_.substitute(element, Substitution(stage.axes, operand.index))};
}

/// The right operand must run along the columns, so it may need packing. The transposed product may
/// have less to pack.
bool Planner::shouldSwap(const Contraction &c, Expr left, Expr right, bool usesDot) const {
  if (!c.tap.isConstant() || !c.left.conditions.empty())
    return false;
  const double rows = estimate(extentOf(c.row));
  if (isConstant(left) && !isConstant(right))
    return true;
  // As in a 1x1 convolution of an NCHW image.
  if (!usesDot && rows >= rowsWorthVectors && isContiguous(left, c.row) &&
      !isContiguous(left, c.depth) && strideOf(offsetOf(left), c.depth) &&
      isContiguous(right, c.depth))
    return true;
  return !isConstant(right) && !runsAlongColumns(right, c) && rows < estimate(extentOf(c.column)) &&
         rows <= rowsWorthSwap;
}

/// Gives the access through which the tile kernel reads the left operand.
Expr Planner::supplyLeft(const Product &product, const Contraction &c, const Operand &left) {
  const DType type = product.tile.left;
  // A strided one serves if it was laid out for this, or for a panel or two.
  const bool canStride =
      strideOf(offsetOf(left.access), c.depth) && byteWidth(type) > 2 && c.left.conditions.empty();
  const bool isBrief =
      estimate(extentOf(c.column)) <= 2 * product.tile.vectors * product.step.lanes;
  if (left.access->type == type &&
      (isContiguous(left.access, c.depth) || (canStride && (c.stridesLeft || isBrief))))
    return left.access;
  if (c.tap.isConstant() && c.left.conditions.empty())
    return copy({c.batch, c.row, c.depth}, pool_.convert(left.access, type));
  // An image, whose channels are its last axis. A copy for each tap would be far larger.
  const Shape &axes = program_.stages[left.source->stage].axes;
  return pool_.substitute(copy(axes, pool_.convert(left.element, type)),
                          Substitution(axes, left.source->index));
}

void Planner::contract(int id) {
  const Stage &stage = program_.stages[id];
  Contraction c = *stage.contraction; // NOLINT(bugprone-unchecked-optional-access)
  const Contraction given = c;
  Operand left = operandOf(given.left), right = operandOf(given.right);
  if (contractThinly(id, c, left.access, right.access))
    return;
  const DType element = program_.stages[c.left.stage].type.dtype, sums = stage.type.dtype;

  const bool swapped = shouldSwap(c, left.access, right.access, mayUseDot(c, element));
  if (swapped) {
    std::swap(left, right);
    std::swap(c.row, c.column);
    c.rowsOutermost = false;
  }
  const Size rows = extentOf(c.row);
  const bool alongColumns = runsAlongColumns(right.access, c);
  const bool usesDot =
      mayUseDot(c, element) && (swapped || isConstant(right.access) || !alongColumns ||
                                (rows.isConstant() && estimate(rows) >= rowsWorthPairs));

  Product product{.tile = tileFor(machine_, sums, rows, extentOf(c.column)),
                  .batch = c.batch,
                  .row = c.row,
                  .column = c.column};
  if (usesDot)
    product.tile.left = element;
  ContractionStep &step = product.step;
  step = {.batches = extentOf(c.batch),
          .rows = rows,
          .columns = extentOf(c.column),
          .taps = extentOf(c.tap),
          .rowsOutermost = c.rowsOutermost,
          .lanes = machine_.lanesOf(sums),
          .tileRows = product.tile.rows,
          .tileVectors = product.tile.vectors,
          .sumBytes = byteWidth(sums)};

  // The transposed product's right operand is the small one, unless it was chosen for its layout.
  const bool readsWeights = swapped && !isConstant(right.access) &&
                            (!alongColumns || estimate(step.columns) < rowsWorthVectors);
  supplyRight(product, c, right.access, readsWeights);
  product.left = supplyLeft(product, c, left);
  const int64_t perStep = product.tile.pairs ? 2 : 1;
  step.depth = extentOf(c.depth) / perStep;
  step.left = static_cast<int32_t>(product.left->payload);
  step.leftStride = strideOf(offsetOf(product.left), c.depth).value_or(0) * perStep;
  product.tile.denseLeft = isContiguous(product.left, c.depth);
  step.streamsLeft =
      readsWeights && product.left == left.access && isContiguous(left.access, c.depth);

  const bool waitsOnMemory = !swapped && (!rows.isConstant() || estimate(rows) <= streamingRows);
  const bool isOneRun = step.padded && (!step.streamsLeft || estimate(step.depth) <= maxPieceDepth);
  step.prefetch = product.tile.prefetch = {
      .lines = waitsOnMemory ? mostPrefetches : 1,
      .streams = machine_.prefersOneStream && isOneRun ? 1 : mostPrefetches,
      .transient = transient_};

  const Size rowOffset = Substitution(c.depth, Size(0))(offsetOf(product.left));
  product.locateRows = {.loops = {c.batch, c.row, c.tap},
                        .destination = pool_.access(DType::I64, scratchBuffer,
                                                    (c.row * step.taps + c.tap) * sizeof(int64_t)),
                        .value = pool_.guard(c.left.conditions, pool_.index(rowOffset),
                                             pool_.integer(DType::I64, -1)),
                        .ranged = 2};

  const int width = step.tileVectors * step.lanes;
  const Shape axes =
      c.rowsOutermost ? Shape{c.row, c.batch, c.column} : Shape{c.batch, c.row, c.column};
  elements_[id] = pool_.access(sums, id, linearize(axes, extentsOf(axes)) * step.sumBytes);
  product.sum = pool_.access(sums, scratchBuffer, (c.row * width + c.column) * step.sumBytes);
  product.epilogue = {.origins = stage.origins,
                      .loops = {c.batch, c.row, c.column},
                      .destination = elements_[id],
                      .value = product.sum,
                      .ranged = 3,
                      .rangesAreAligned = width % machine_.lanes == 0,
                      .vector = c.column,
                      .aheadLoop = c.row,
                      .ahead = step.tileRows};
  product.element = element;
  work_.push_back({std::move(product), stage.constant});
}

} // namespace tilewright::host
