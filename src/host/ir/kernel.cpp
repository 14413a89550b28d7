#include "host/ir/kernel.h"

#include "tilewright/error.h"

#include <llvm/ADT/STLExtras.h>

#include <sstream>

namespace tilewright::host {

llvm::SmallVector<Expr> rootsOf(const Nest &nest) {
  llvm::SmallVector<Expr> roots;
  for (const Store &store : nest.stores())
    roots.append({store.destination, store.value});
  if (nest.indirect)
    roots.push_back(nest.indirect->value);
  return roots;
}

bool isContiguous(Expr access, const Size &variable) {
  return variable.isConstant() ||
         strideOf(offsetOf(access), variable) == Size(byteWidth(access->type));
}

std::optional<int> smallStrideOf(Expr access, const Size &variable) {
  const auto stride = strideOf(offsetOf(access), variable);
  for (const int elements : {2, 4})
    if (stride == Size(int64_t{elements} * byteWidth(access->type)))
      return elements;
  return std::nullopt;
}

llvm::SmallVector<Expr> transposableLoads(Expr value, const Size &vector, const Size &along) {
  llvm::SmallVector<Expr> loads;
  walk(value, [&](Expr node) {
    if (node->kind == Node::Kind::Access && node->uses(vector) && node->uses(along) &&
        !isContiguous(node, vector) && isContiguous(node, along))
      loads.push_back(node);
    return node->kind == Node::Kind::Apply;
  });
  return loads;
}

std::vector<int32_t> buffersOf(const Nest &nest) {
  std::vector<int32_t> buffers;
  walk(rootsOf(nest), [&](Expr node) {
    if (node->kind == Node::Kind::Access && node->payload != scratchBuffer &&
        !llvm::is_contained(buffers, node->payload))
      buffers.push_back(static_cast<int32_t>(node->payload));
    return true;
  });
  return buffers;
}

std::string signatureOf(const Tile &tile) {
  return message("tile_", tile.left, '_', tile.right, tile.pairs ? "_pairs_" : "_", tile.rows, 'x',
                 tile.vectors, "_p", tile.prefetch.lines, "s", tile.prefetch.streams,
                 tile.prefetch.transient ? "t" : "", tile.denseLeft ? "" : "_strided");
}

std::string signatureOf(const Nest &nest) {
  std::ostringstream text;
  if (nest.tile)
    text << signatureOf(*nest.tile);
  llvm::DenseMap<int, int> numbers;
  auto write = [&](const Size &size) {
    text << size.substitute([&](const Size::Atom &atom) -> std::optional<Size> {
      if (atom.kind != Size::Atom::Kind::Variable)
        return std::nullopt;
      const auto [entry, isNew] = numbers.try_emplace(atom.id, numbers.size());
      if (isNew)
        text << '<' << atom.extent << '>';
      return Size::variable(entry->second, atom.extent);
    }) << ',';
  };
  llvm::for_each(nest.loops, write);
  text << '|' << nest.interleaved << nest.ranged << nest.rangesAreAligned << nest.limit.has_value();
  llvm::for_each(std::array{nest.limit.value_or(0), nest.vector, nest.transposed, nest.aheadLoop,
                            Size(nest.ahead)},
                 write);

  if (nest.indirect)
    write(nest.indirect->variable);
  const std::vector<int32_t> buffers = buffersOf(nest);
  llvm::DenseMap<Expr, int> names;
  auto nameOf = [&](Expr node) { return names.try_emplace(node, names.size()).first->second; };
  const auto roots = rootsOf(nest);
  for (const Expr root : roots)
    text << '%' << nameOf(root);
  walk(roots, [&](Expr node) {
    const bool isBuffer = node->kind == Node::Kind::Access && node->payload != scratchBuffer;
    text << '\n'
         << nameOf(node) << '=' << static_cast<int>(node->kind) << node->type << ' '
         << static_cast<int>(node->opcode) << ' '
         << (isBuffer ? llvm::find(buffers, node->payload) - buffers.begin() : node->payload)
         << ' ';
    llvm::for_each(node->sizes, write);
    for (const Expr operand : node->operands)
      text << '%' << nameOf(operand);
    return true;
  });
  return text.str();
}

} // namespace tilewright::host
