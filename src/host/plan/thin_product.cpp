// A product of very few rows with weights that are read in place does almost no arithmetic. Tiles
// would waste their lanes and walk memory in short pieces, so it is a loop nest that streams the
// weights in the order in which they lie.
#include "host/plan/work.h"

#include <cmath>

namespace tilewright::host {
namespace {

/// With more rows, the arithmetic no longer keeps up with memory.
constexpr int64_t mostRows = 4;
/// How far ahead a single stream prefetches. Nearer is too late; farther is wasted at each task's
/// end.
constexpr double aheadBytes = 4096;
/// `[in, out]` weights are cut into so many parts for the threads, and each is read so many rows at
/// a time. More rows are more streams than the hardware follows.
constexpr int64_t depthParts = 8;
constexpr int64_t bandRows = 8;

} // namespace

bool Planner::contractThinly(int id, const Contraction &c, Expr left, Expr right) {
  const Stage &stage = program_.stages[id];
  const DType sums = stage.type.dtype;
  const Size depth = extentOf(c.depth);
  const bool alongDepth = isContiguous(right, c.depth) && estimate(depth) >= 2 * machine_.lanes;
  const bool alongColumns = runsAlongColumns(right, c) && depth % (depthParts * bandRows) == 0 &&
                            estimate(depth * extentOf(c.column)) * byteWidth(right->type) >
                                static_cast<double>(chunkBytes);
  if (!(alongDepth || alongColumns) || !(mostRows - extentOf(c.row)).isNonNegative() ||
      isConstant(left) || isConstant(right) || !c.tap.isConstant() || !c.left.conditions.empty() ||
      c.rowsOutermost)
    return false;

  if (left->type != sums || !isContiguous(left, c.depth))
    left = copy({c.batch, c.row, c.depth}, pool_.convert(left, sums));
  const Expr term = pool_.apply(Opcode::Multiply, {left, pool_.convert(right, sums)}),
             zero = pool_.zero(sums);
  const Size position = linearize(stage.axes, stage.type.shape);
  Nest nest{.origins = stage.origins};
  if (alongDepth) {
    nest.loops = {c.batch, c.column, c.row};
    nest.destination = elements_[id] = pool_.access(sums, id, position * byteWidth(sums));
    nest.value = pool_.reduce(Opcode::Add, {c.depth}, term, zero);
    nest.aheadLoop = c.column;
    nest.ahead =
        static_cast<int64_t>(std::ceil(aheadBytes / estimate(depth * byteWidth(right->type))));
  } else {
    // Each part adds band after band to its own sums, and the readers add up the parts.
    const Size part = pool_.variable(depthParts), within = pool_.variable(bandRows);
    const Size band = nest.serial = nest.aheadLoop =
        pool_.variable(depth / (depthParts * bandRows));
    nest.ahead = 1;
    auto sumsOf = [&](const Size &which) {
      return pool_.access(sums, id, (which * stage.elements() + position) * byteWidth(sums));
    };
    const Substitution banded(c.depth, (part * extentOf(band) + band) * bandRows + within);
    nest.loops = {c.batch, part, band, c.row, c.column};
    nest.destination = sumsOf(part);
    nest.value = pool_.apply(
        Opcode::Add, {pool_.guard({band - 1}, nest.destination, zero),
                      pool_.reduce(Opcode::Add, {within}, pool_.substitute(term, banded), zero)});
    program_.plan.buffers[id].bytes = stage.type.bytes() * depthParts;
    elements_[id] = sumsOf(0);
    for (int64_t which = 1; which < depthParts; ++which)
      elements_[id] = pool_.apply(Opcode::Add, {elements_[id], sumsOf(which)});
  }
  work_.push_back({std::move(nest), stage.constant});
  return true;
}

} // namespace tilewright::host
