#include "host/plan/work.h"

// The tile kernel reads its right operand in panels. They are packed once if it is frozen. If not,
// it is read where it lies, or staged piece by piece, or packed in each run.

namespace tilewright::host {
namespace {

/// From so many rows on, 16-bit values are widened before the tile kernel reads them, and not by
/// it.
constexpr int64_t rowsWorthWidening = 40;
/// So many rows make several blocks, and each would stage the same pieces.
constexpr double rowsWorthPacking = 512;
/// A staged piece has every tap, so with more it would have too little depth.
constexpr int64_t mostStagedTaps = 25;

/// Two bf16 values as one lane.
Expr pairOf(Pool &pool, Expr low, Expr high) {
  if (low->kind == Node::Kind::Access && offsetOf(high) - offsetOf(low) == 2)
    return pool.access(DType::U32, static_cast<int>(low->payload), offsetOf(low));
  auto bits = [&](Expr x) {
    return pool.convert(pool.convert(x, DType::U16, Opcode::Bitcast), DType::U32);
  };
  return pool.apply(
      Opcode::Or,
      {bits(low), pool.apply(Opcode::ShiftLeft, {bits(high), pool.integer(DType::U32, 16)})});
}

/// A variable that counts the tile kernel's steps.
Size stepsOf(Pool &pool, const Product &product, const Contraction &c) {
  return pool.variable(extentOf(c.depth) / (product.tile.pairs ? 2 : 1));
}

/// What a lane holds in one step.
Expr stepOf(Pool &pool, const Product &product, Panels right, const Size &panel, const Size &lane,
            const Size &step) {
  return product.tile.pairs
             ? pairOf(pool, right(panel, lane, step * 2), right(panel, lane, step * 2 + 1))
             : right(panel, lane, step);
}

int64_t widthOf(const ContractionStep &step) { return int64_t{step.tileVectors} * step.lanes; }

/// Stops `nest`, whose last loop is the lane, at the last column.
void limitToColumns(Nest &nest, const ContractionStep &step, const Size &panel) {
  if (step.columns % widthOf(step) != 0)
    nest.limit = step.columns - panel * widthOf(step);
}

/// Points `step` at `access`, which is in these variables.
void aim(ContractionStep &step, Expr access, const Size &batch, const Size &tap,
         const Size &depth) {
  auto stride = [&](const Size &variable) {
    return strideOf(offsetOf(access), variable).value_or(0);
  };
  step.right = static_cast<int32_t>(access->payload);
  step.rightBytes = byteWidth(access->type);
  step.tapStride = stride(tap);
  step.depthStride = stride(depth);
  Shape values;
  for (const Size &variable : access->variables)
    values.push_back(variable == batch ? Size::variable(0, step.batches) : 0);
  step.rightOffset = Substitution(access->variables, values)(offsetOf(access));
}

} // namespace

bool runsAlongColumns(Expr right, const Contraction &c) {
  return isContiguous(right, c.column) && strideOf(offsetOf(right), c.depth) && c.tap.isConstant();
}

std::pair<Expr, Shape> Planner::pack(Product &product, const Contraction &c, Panels right,
                                     bool tapsInside) {
  ContractionStep &step = product.step;
  const Size panel = pool_.variable(ceilDivide(step.columns, widthOf(step)));
  const Size lane = pool_.variable(widthOf(step));
  const Size depth = stepsOf(pool_, product, c);
  const Expr value = stepOf(pool_, product, right, panel, lane, depth);
  // Weights that the whole batch shares are packed once.
  const Size batch = value->uses(c.batch) ? c.batch : 0;
  const Expr packed = copy(tapsInside ? Shape{batch, panel, depth, c.tap, lane}
                                      : Shape{batch, panel, c.tap, depth, lane},
                           value);
  limitToColumns(std::get<Nest>(work_.back().what), step, panel);

  if (batch.isConstant() && c.tap.isConstant() && work_.back().constant) {
    const Expr element = right(panel, lane, c.depth);
    const int64_t perStep = product.tile.pairs ? 2 : 1, width = widthOf(step);
    const Size offset = Substitution({panel, lane, depth}, {c.column / width, c.column % width,
                                                            c.depth / perStep})(offsetOf(packed));
    if (const auto accesses = findAll(element, Node::Kind::Access); accesses.size() == 1)
      notePacked(c, pool_.substitute(accesses.front(), Substitution({panel, lane}, {0, c.column})),
                 pool_.access(element->type, static_cast<int>(packed->payload),
                              offset + c.depth % perStep * 2));
  }
  aim(step, packed, c.batch, c.tap, depth);
  step.inPlace = step.padded = true;
  step.columnStride = step.rightBytes;
  step.panelStride = step.taps * extentOf(depth) * widthOf(step) * step.rightBytes;
  return {packed, {panel, lane, depth}};
}

void Planner::notePacked(const Contraction &c, Expr original, Expr packed) {
  const Buffer &buffer = program_.plan.buffers[original->payload];
  for (const Shape &axes : {Shape{c.column, c.depth}, Shape{c.depth, c.column}})
    if (buffer.kind == Buffer::Kind::Weight &&
        buffer.bytes == iterationsOf(axes) * byteWidth(original->type) &&
        offsetOf(original) == linearize(axes, extentsOf(axes)) * byteWidth(original->type))
      packed_[original->payload] = {axes, packed};
}

void Planner::readFromPanels() {
  for (Work &item : work_)
    if (auto *nest = std::get_if<Nest>(&item.what); nest && !item.constant && !packed_.empty())
      nest->value = pool_.transform(nest->value, [&](Expr node) {
        const auto found =
            node->kind == Node::Kind::Access ? packed_.find(node->payload) : packed_.end();
        if (found == packed_.end() ||
            byteWidth(node->type) != byteWidth(program_.stages[node->payload].type.dtype))
          return node;
        const auto &[axes, packed] = found->second;
        const Shape index = delinearize(offsetOf(node) / byteWidth(node->type), extentsOf(axes));
        return pool_.convert(pool_.substitute(packed, Substitution(axes, index)), node->type);
      });
}

void Planner::stage(Product &product, const Contraction &c, Panels right) {
  ContractionStep &step = product.step;
  const Size panel = pool_.variable(ceilDivide(step.columns, widthOf(step)));
  const Size lane = pool_.variable(widthOf(step));
  const Size depth = stepsOf(pool_, product, c);
  Expr value = stepOf(pool_, product, right, panel, lane, depth);
  if (!product.tile.pairs)
    value = pool_.convert(value, product.tile.right);
  const int64_t taps = step.taps.offset(), bytes = byteWidth(value->type);
  step.staging = {.depth = roundUp(chunkBytes / (taps * widthOf(step) * bytes), step.lanes),
                  .bytes = static_cast<int>(bytes)};
  if (extentOf(depth).isConstant())
    step.staging.depth = std::min(step.staging.depth, extentOf(depth).offset());

  Nest &nest = product.staging.emplace(
      Nest{.loops = {c.batch, panel, depth, c.tap, lane},
           .destination =
               pool_.access(value->type, scratchBuffer,
                            ((c.tap * step.staging.depth + depth) * widthOf(step) + lane) * bytes),
           .value = value,
           .ranged = 3,
           .rangesAreAligned = false,
           .vector = lane});
  // As in OIHW weights, whose taps and channels are one run for each output.
  if (taps > 1 && step.tapStride == step.rightBytes && step.depthStride == taps * step.rightBytes) {
    const Size run = pool_.variable(extentOf(depth) * taps);
    const Substitution joined({depth, c.tap}, {run / taps, run % taps});
    nest.loops = {c.batch, panel, run, lane};
    nest.destination = pool_.substitute(nest.destination, joined);
    nest.value = pool_.substitute(nest.value, joined);
    step.staging.depthFactor = taps;
  }
  if (!transposableLoads(nest.value, lane, nest.loops[2]).empty())
    nest.transposed = nest.loops[2];
  limitToColumns(nest, step, panel);
}

void Planner::supplyRight(Product &product, const Contraction &c, Expr right, bool mustPack) {
  ContractionStep &step = product.step;
  Tile &tile = product.tile;
  const bool usesDot = byteWidth(tile.left) == 2, frozen = isConstant(right);
  const bool isWeight = right->payload < std::ssize(program_.stages);
  const DType narrow =
      isWeight ? program_.stages[right->payload].exactType.value_or(right->type) : right->type;
  const DType wide = widened(right->type);
  const bool manyRows = step.rows.isConstant() && step.rows.offset() >= rowsWorthWidening;
  const bool isSmall = estimate(step.columns * step.taps * extentOf(c.depth)) * byteWidth(wide) <=
                       static_cast<double>(coreCacheBytes()) / 2;
  const bool canStage = step.taps.isConstant() && step.taps.offset() <= mostStagedTaps;

  DType type = right->type;
  auto source = [&](const Size &panel, const Size &lane, const Size &depth) {
    const Expr value =
        pool_.convert(pool_.substitute(right, Substitution({c.column, c.depth},
                                                           {panel * widthOf(step) + lane, depth})),
                      type);
    return value->kind == Node::Kind::Apply ? pool_.unrounded(value) : value;
  };
  if (frozen && !usesDot && manyRows && right->type != wide && !isSmall && canStage) {
    const auto [packed, variables] = pack(product, c, source, /*tapsInside=*/true);
    tile.right = wide;
    step.inPlace = false;
    stage(product, c, [&](const Size &panel, const Size &lane, const Size &depth) {
      return pool_.substitute(packed, Substitution(variables, {panel, lane, depth}));
    });
  } else if (frozen || (usesDot && step.taps != 1) || mustPack || !canStage ||
             (isSmall && estimate(step.rows) >= rowsWorthPacking)) {
    type = tile.right = usesDot ? DType::BF16 : frozen && !manyRows ? narrow : wide;
    // A pair widens with one instruction for each half, and a lone value with two.
    tile.pairs =
        usesDot || (type == DType::BF16 && extentOf(c.depth) % 2 == 0 && machine_.registers >= 32);
    pack(product, c, source, /*tapsInside=*/false);
  } else {
    tile.pairs = usesDot;
    tile.right = !usesDot && (manyRows || !runsAlongColumns(right, c)) ? wide : right->type;
    aim(step, right, c.batch, c.tap, c.depth);
    step.inPlace = !usesDot && runsAlongColumns(right, c) && tile.right == right->type;
    step.columnStride =
        c.column.isConstant() ? step.rightBytes : strideOf(offsetOf(right), c.column).value_or(0);
    step.panelStride = step.columnStride * widthOf(step);
    step.rowsPerStep = usesDot ? 2 : 1;
    step.depthStride = step.depthStride * step.rowsPerStep;
    step.rightBytes *= step.rowsPerStep;
    stage(product, c, source);
  }
}

} // namespace tilewright::host
