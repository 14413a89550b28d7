
#include "host/plan/schedule.h"
#include "host/plan/work.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace tilewright::host {
namespace {

using Kind = Node::Kind;

/// An epilogue that is written out for each of a tile's registers takes time to compile. Beyond
/// these, it saves little of a longer tile's time.
constexpr int mostFusedOperations = 16;
constexpr int mostFusedSteps = 512;

bool isCheap(Opcode opcode) {
  return llvm::is_contained({Opcode::Add, Opcode::Subtract, Opcode::Multiply, Opcode::Maximum,
                             Opcode::Minimum, Opcode::Convert},
                            opcode);
}

/// The value of each loop of `nest` at which `access` reads element `position` of `count`, if it
/// reads each element exactly once.
std::optional<Substitution> invert(const Nest &nest, Expr access, const Size &position,
                                   const Size &count) {
  Shape loops, extents;
  Size stride = byteWidth(access->type), offset = 0;
  while (loops.size() < nest.loops.size()) {
    auto next = llvm::find_if(nest.loops, [&](const Size &loop) {
      return strideOf(offsetOf(access), loop) == stride && !llvm::is_contained(loops, loop);
    });
    if (next == nest.loops.end())
      return std::nullopt;
    loops.insert(loops.begin(), *next);
    extents.insert(extents.begin(), extentOf(*next));
    offset = offset + *next * stride;
    stride = stride * extentOf(*next);
  }
  if (offset != offsetOf(access) || product(extents) != count)
    return std::nullopt;
  return Substitution(loops, delinearize(position, extents));
}

bool absorb(Pool &pool, Product &product, const Nest &nest, Expr access) {
  const ContractionStep &step = product.step;
  const Size position = offsetOf(product.epilogue.destination) / step.sumBytes;
  const auto inverse = invert(nest, access, position, step.batches * step.rows * step.columns);
  if (!inverse || access->type != product.sum->type)
    return false;

  Nest epilogue = product.epilogue;
  llvm::append_range(epilogue.origins, nest.origins);
  epilogue.destination = pool.substitute(nest.destination, *inverse);
  epilogue.value = pool.substitute(
      pool.transform(nest.value, [&](Expr node) { return node == access ? product.sum : node; }),
      *inverse);
  const bool alongColumns = isContiguous(epilogue.destination, product.column);
  const Size vector = alongColumns ? product.column : product.row;
  if (!isContiguous(epilogue.destination, vector) || (!alongColumns && vector.isConstant()))
    return false;
  // A tile is too short to transpose, so what would be gathered is better left to its own nest.
  const auto transposable = transposableLoads(epilogue.value, vector, product.column);
  for (const Expr other : findAll(epilogue.value, Kind::Access))
    if (other->uses(vector) && !isContiguous(other, vector) &&
        !llvm::is_contained(transposable, other))
      return false;

  if (!alongColumns) {
    epilogue.vector = product.row;
    epilogue.transposed = product.column;
    epilogue.rangesAreAligned = false;
    epilogue.ahead = 0;
    product.step.epilogueTakesBlocks = true;
  }
  product.epilogue = std::move(epilogue);
  return true;
}

void findDirectStore(Product &product) {
  const Nest &epilogue = product.epilogue;
  const Size &offset = offsetOf(epilogue.destination);
  const auto rowStride = strideOf(offset, product.row);
  if (epilogue.value != product.sum || product.step.epilogueTakesBlocks || !rowStride)
    return;
  const Substitution corner({product.batch, product.row, product.column},
                            {Size::variable(0, product.step.batches), 0, 0});
  product.step.direct = {static_cast<int32_t>(epilogue.destination->payload), corner(offset),
                         *rowStride};
}

void fuseWithTile(Product &product) {
  const ContractionStep &step = product.step;
  int operations = 0;
  bool isSimple = true;
  walk(product.epilogue.value, [&](Expr node) {
    operations += node->kind == Kind::Apply && node->uses(product.row) ? 1 : 0;
    isSimple &= node->kind == Kind::Apply ? isCheap(node->opcode) : node->operands.empty();
    return true;
  });
  if (!isSimple || operations == 0 || operations > mostFusedOperations ||
      step.epilogueTakesBlocks || product.sum->type != DType::F32 || product.column.isConstant() ||
      estimate(step.rows) < 4 * step.tileRows || estimate(step.taps * step.depth) > mostFusedSteps)
    return;
  Nest &fused = product.fused.emplace(product.epilogue);
  fused.tile = product.tile;
  fused.ahead = 0; // Its stores are spread out, and overlap the next tile.
}

bool isPointwise(const Nest &nest) {
  return !nest.limit && !nest.indirect && nest.serial.isConstant() &&
         findAll(nest.value, Kind::Reduce).empty();
}

} // namespace

void fuseEpilogues(Pool &pool, std::vector<Work> &work) {
  llvm::DenseMap<int64_t, int> reads;
  llvm::DenseMap<int64_t, Work *> producers;
  for (Work &item : work) {
    if (auto *nest = std::get_if<Nest>(&item.what)) {
      splitLoops(pool, *nest);
      for (const Expr access : findAll(nest->value, Kind::Access))
        ++reads[access->payload];
    } else if (const auto *product = std::get_if<Product>(&item.what)) {
      ++reads[product->step.left];
      ++reads[product->step.right];
      producers[product->epilogue.destination->payload] = &item;
    }
  }

  llvm::DenseSet<const Work *> moved;
  for (Work &item : work) {
    const auto *nest = std::get_if<Nest>(&item.what);
    if (!nest || !isPointwise(*nest))
      continue;
    auto accesses = findAll(nest->value, Kind::Access);
    std::ranges::sort(accesses, std::greater(), &Node::payload);
    for (const Expr access : accesses) {
      Work *producer = producers.lookup(access->payload);
      if (producer && reads[access->payload] == 1 && producer->constant == item.constant &&
          absorb(pool, std::get<Product>(producer->what), *nest, access)) {
        // The product runs in the nest's place, where all that the epilogue reads is ready.
        item.what = std::move(producer->what);
        moved.insert(producer);
        break;
      }
    }
  }
  std::vector<Work> kept;
  for (Work &item : work)
    if (!moved.contains(&item))
      kept.push_back(std::move(item));
  work = std::move(kept);
  for (Work &item : work)
    if (auto *product = std::get_if<Product>(&item.what)) {
      grantLicences(pool, product->epilogue);
      findDirectStore(*product);
      fuseWithTile(*product);
    }
}

} // namespace tilewright::host
