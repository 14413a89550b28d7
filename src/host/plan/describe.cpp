#include "host/plan/describe.h"

#include "host/plan/schedule.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace tilewright::host {
namespace {

using Kind = Node::Kind;

/// The ops that a kernel's name lists.
constexpr size_t mostNamedOps = 4;

/// Whether each value of `variables`, in order, has an equal part of the destination's buffer.
bool tiles(const Plan &plan, const Shape &variables, Expr destination) {
  const Size part = plan.buffers[destination->payload].bytes / iterationsOf(variables);
  const Size rest = offsetOf(destination) - linearize(variables, extentsOf(variables)) * part;
  return llvm::none_of(variables, [&](const Size &variable) { return uses(rest, variable); });
}

void addReads(Strips &strips, Expr value) {
  for (const Expr access : findAll(value, Kind::Access)) {
    const auto buffer = static_cast<int32_t>(access->payload);
    if (llvm::any_of(strips.variables,
                     [&](const Size &variable) { return access->uses(variable); }))
      strips.reads.push_back({buffer, offsetOf(access), byteWidth(access->type)});
    else if (buffer != scratchBuffer)
      strips.wholeReads.push_back(buffer);
  }
  std::erase_if(strips.reads,
                [](const Strips::Read &read) { return read.buffer == scratchBuffer; });
}

/// Every buffer counts whole, but for a table that is only indexed.
Size bytesOf(const Plan &plan, const Nest &nest) {
  if (nest.indirect)
    return iterationsOf(nest.loops) * 2 * byteWidth(nest.value->type);
  llvm::MapVector<int64_t, Size> bytes;
  walk({nest.destination, nest.value}, [&](Expr node) {
    if (node->kind == Kind::Access && node->payload != scratchBuffer)
      bytes[node->payload] = plan.buffers[node->payload].bytes;
    return node->kind != Kind::Let;
  });
  for (const Expr access : findAll(nest.value, Kind::Access))
    if (access->payload != scratchBuffer)
      bytes.insert({access->payload, iterationsOf(nest.loops) * byteWidth(access->type)});
  Size total = 0;
  for (const auto &entry : bytes)
    total = total + entry.second;
  return total;
}

} // namespace

Strips stripsOf(const Plan &plan, const Nest &nest, int lanes) {
  Strips strips;
  if (nest.ranged == 0 || nest.indirect || !nest.serial.isConstant())
    return strips;
  auto inVectors = [&](const Size &loop) { return loop == nest.vector || loop == nest.transposed; };
  strips.variables = {nest.loops.front()};
  if (inVectors(nest.loops.front()))
    strips.granule = int64_t{lanes} * nest.interleaved;
  if (tiles(plan, strips.variables, nest.destination))
    strips.result = static_cast<int32_t>(nest.destination->payload);
  for (const Size &loop : llvm::ArrayRef(nest.loops).take_front(nest.ranged).drop_front()) {
    Shape longer = strips.variables;
    longer.push_back(loop);
    if (strips.granule > 1 || inVectors(loop) || !tiles(plan, longer, nest.destination))
      break;
    strips.variables = std::move(longer);
  }
  addReads(strips, nest.value);
  return strips;
}

Strips stripsOf(const Plan &plan, const Product &product) {
  Strips strips{.variables = {product.batch, product.row}, .wholeReads = {product.step.right}};
  if (product.step.rowsOutermost)
    strips.variables = {product.row};
  if (tiles(plan, strips.variables, product.epilogue.destination))
    strips.result = static_cast<int32_t>(product.epilogue.destination->payload);
  addReads(strips, product.left);
  addReads(strips, product.epilogue.value);
  return strips;
}

Description describe(const Plan &plan, const Nest &nest) {
  std::vector<int> origins = nest.origins;
  llvm::sort(origins);
  origins.erase(llvm::unique(origins), origins.end());
  auto computes = [&](int origin) { return plan.origins[origin].computes; };
  if (llvm::any_of(origins, computes))
    std::erase_if(origins, std::not_fn(computes));
  llvm::SmallSetVector<llvm::StringRef, mostNamedOps> names;
  for (const int origin : origins)
    if (names.size() < mostNamedOps)
      names.insert(plan.origins[origin].name);

  const Size flops = countOf(nest, [](Expr node) {
    return node->kind == Kind::Apply && isFloat(node->type) && node->opcode != Opcode::Convert;
  });
  const bool onlyMoves =
      !nest.indirect && nest.value->kind == Kind::Access && nest.value->payload != scratchBuffer;
  std::string name = llvm::join(names, "+");
  if (onlyMoves || name.empty())
    name = name.empty() ? "copy" : "copy_for_" + name;
  return {.name = name,
          .origins = std::move(origins),
          .shape = extentsOf(nest.loops),
          .flops = flops,
          .bytes = bytesOf(plan, nest)};
}

Description describe(const Plan &plan, const Product &product) {
  const ContractionStep &step = product.step;
  Description description = describe(plan, product.epilogue);
  description.shape = {step.batches, step.rows, step.columns,
                       step.taps * step.depth * (product.tile.pairs ? 2 : 1)};
  description.element = product.element;
  description.flops = tilewright::product(description.shape) * 2;
  description.bytes =
      description.bytes + plan.buffers[step.left].bytes + plan.buffers[step.right].bytes;
  return description;
}

} // namespace tilewright::host
