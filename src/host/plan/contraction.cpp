#include "host/plan/work.h"

namespace tilewright::host {
namespace {

/// With fewer rows, the bf16 dot product doesn't repay packing the right operand in every run.
constexpr double rowsWorthPairs = 32;

/// The widest tile that the registers hold, narrowed so that the panels come out even.
Tile tileFor(const Machine &machine, DType element, const Size &columns) {
  const int64_t lanes = machine.lanesOf(widened(element));
  int64_t vectors = machine.registers >= 32 ? maxTileVectors : 2;
  if (columns.isConstant()) {
    const Size needed = ceilDivide(columns, lanes);
    vectors = ceilDivide(needed, ceilDivide(needed, vectors)).offset();
  }
  // Besides the sums, a step holds its vectors and one broadcast value.
  const int64_t rows = std::min<int64_t>(maxTileRows, (machine.registers - vectors - 1) / vectors);
  return {.element = element, .rows = static_cast<int>(rows), .vectors = static_cast<int>(vectors)};
}

/// Whether the tile kernel can walk `right` where it lies.
bool runsAlongColumns(Expr right, const Contraction &c) {
  const auto stride = strideOf(offsetOf(right), c.depth);
  return isContiguous(right, c.column) && stride && c.tap.isConstant();
}

} // namespace

struct Planner::Operand {
  const Contraction::Operand *source;
  Expr element; ///< The access at its stage's axes.
  Expr access;  ///< The same at the contraction's variables.
};

Planner::Operand Planner::operandOf(const Contraction::Operand &operand) {
  const Stage &stage = program_.stages[operand.stage];
  Expr element = address(stage.body);
  if (element->kind != Node::Kind::Access) {
    store(operand.stage);
    element = elements_[operand.stage];
  }
  return {&operand, element, pool_.substitute(element, Substitution(stage.axes, operand.index))};
}

/// Lays `right` out as `[batch, panel, tap, depth, lane]`, the order in which the tile kernel
/// reads.
void Planner::pack(Product &product, const Contraction &c, Expr right) {
  ContractionStep &step = product.step;
  const int64_t width = int64_t{step.tileVectors} * step.lanes;
  const Size panel = pool_.variable(ceilDivide(step.columns, width)), lane = pool_.variable(width);
  const Size depth = pool_.variable(step.depth);
  auto at = [&](const Size &index) {
    return pool_.substitute(right,
                            Substitution({c.column, c.depth}, {panel * width + lane, index}));
  };

  Expr value = at(depth);
  if (product.tile.pairs && isContiguous(right, c.depth)) {
    value = pool_.access(DType::U32, static_cast<int>(right->payload), offsetOf(at(depth * 2)));
  } else if (product.tile.pairs) {
    auto bits = [&](const Size &index) {
      return pool_.convert(pool_.convert(at(index), DType::U16, Opcode::Bitcast), DType::U32);
    };
    const Expr high =
        pool_.apply(Opcode::ShiftLeft, {bits(depth * 2 + 1), pool_.integer(DType::U32, 16)});
    value = pool_.apply(Opcode::Or, {bits(depth * 2), high});
  }

  // Frozen weights that the whole batch shares are packed once.
  const Size batch = right->uses(c.batch) ? c.batch : 0;
  const Expr packed = copy("pack", {batch, panel, c.tap, depth, lane}, value);
  if (step.columns % width != 0) // The lanes past the last column feed sums that nothing reads.
    std::get<Nest>(work_.back().what).limit = step.columns - panel * width;
  step.packed = true;
  step.right = static_cast<int32_t>(packed->payload);
  step.rightElementBytes = byteWidth(packed->type);
  step.rightStride = width * step.rightElementBytes;
  step.panelStride = step.rightStride * step.depth * step.taps;
  step.rightOffset = batch * step.panelStride * extentOf(panel);
}

void Planner::contract(int id) {
  const Stage &stage = program_.stages[id];
  Contraction c = *stage.contraction; // NOLINT(bugprone-unchecked-optional-access)
  const Contraction given = c;
  Operand left = operandOf(given.left), right = operandOf(given.right);
  const DType element = left.access->type, sums = stage.type.dtype;

  // The right operand must run along the columns, so it may need packing. Frozen weights are packed
  // once. Otherwise the transposed product may have less to pack, and reads its weights in place.
  const bool swapped =
      c.tap.isConstant() && c.left.conditions.empty() && !isConstant(right.access) &&
      (isConstant(left.access) || (!runsAlongColumns(right.access, c) &&
                                   estimate(extentOf(c.row)) < estimate(extentOf(c.column))));
  if (swapped) {
    std::swap(left, right);
    std::swap(c.row, c.column);
  }

  Product product{.tile = tileFor(machine_, element, extentOf(c.column)),
                  .batch = c.batch,
                  .row = c.row,
                  .column = c.column};
  const int lanes = machine_.lanesOf(sums), width = product.tile.vectors * lanes;
  bool packs = swapped || isConstant(right.access) || !runsAlongColumns(right.access, c) ||
               estimate(extentOf(c.column)) < width;
  product.tile.pairs =
      element == DType::BF16 && machine_.bf16Dot && extentOf(c.depth) % 2 == 0 &&
      (packs || (extentOf(c.row).isConstant() && estimate(extentOf(c.row)) >= rowsWorthPairs));
  packs |= product.tile.pairs;
  const int64_t perStep = product.tile.pairs ? 2 : 1;

  // A strided left operand serves for a panel or two. After that, a copy is cheaper.
  if (!isContiguous(left.access, c.depth) &&
      (!strideOf(offsetOf(left.access), c.depth) || product.tile.pairs ||
       !c.left.conditions.empty() || estimate(extentOf(c.column)) > 2 * width)) {
    if (c.tap.isConstant() && c.left.conditions.empty()) {
      left.access = copy("rows", {c.batch, c.row, c.depth}, left.access);
    } else { // An image, whose channels are its last axis. A copy for each tap would be far larger.
      const Shape &axes = program_.stages[left.source->stage].axes;
      left.access = pool_.substitute(copy("image", axes, left.element),
                                     Substitution(axes, left.source->index));
    }
  }

  ContractionStep &step = product.step;
  step = {.batches = extentOf(c.batch),
          .rows = extentOf(c.row),
          .columns = extentOf(c.column),
          .taps = extentOf(c.tap),
          .depth = extentOf(c.depth) / perStep,
          .left = static_cast<int32_t>(left.access->payload),
          .leftStride = strideOf(offsetOf(left.access), c.depth).value_or(0) * perStep,
          .streamsLeft = swapped && !isConstant(right.access) && isContiguous(left.access, c.depth),
          .lanes = lanes,
          .tileRows = product.tile.rows,
          .tileVectors = product.tile.vectors,
          .sumBytes = byteWidth(sums)};
  if (packs) {
    pack(product, c, right.access);
  } else {
    step.right = static_cast<int32_t>(right.access->payload);
    step.rightElementBytes = byteWidth(element);
    step.rightStride = strideOf(offsetOf(right.access), c.depth).value_or(0);
    step.panelStride = int64_t{width} * step.rightElementBytes;
    step.rightOffset = Substitution({c.column, c.depth}, {0, 0})(offsetOf(right.access));
  }
  step.rightOffset = Substitution(c.batch, Size::variable(0, step.batches))(step.rightOffset);

  const Size rowOffset = Substitution(c.depth, Size(0))(offsetOf(left.access));
  product.locateRows = {.name = "locate",
                        .loops = {c.batch, c.row, c.tap},
                        .destination = pool_.access(DType::I64, scratchBuffer,
                                                    (c.row * step.taps + c.tap) * sizeof(int64_t)),
                        .value = pool_.guard(c.left.conditions, pool_.index(rowOffset),
                                             pool_.integer(DType::I64, -1)),
                        .ranged = 2};

  const Size position = (c.batch * step.rows + c.row) * step.columns + c.column;
  elements_[id] = pool_.access(sums, id, position * step.sumBytes);
  product.sum = pool_.access(sums, scratchBuffer, (c.row * width + c.column) * step.sumBytes);
  product.epilogue = {.name = stage.name,
                      .loops = {c.batch, c.row, c.column},
                      .destination = elements_[id],
                      .value = product.sum,
                      .ranged = 3,
                      .rangesAreAligned = width % machine_.lanes == 0,
                      .vector = c.column,
                      .aheadLoop = c.row,
                      .ahead = step.tileRows};
  work_.push_back({std::move(product), stage.constant});
}

} // namespace tilewright::host
