#include "host/ir/expression.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace tilewright::host {
namespace {

using Kind = Node::Kind;

void deriveFacts(Node &node) {
  node.variables.clear();
  node.symbolic = false;
  for (const Expr operand : node.operands) {
    llvm::append_range(node.variables, operand->variables);
    node.symbolic |= operand->symbolic;
  }
  for (const Size &size : node.sizes) {
    node.symbolic |= hasSymbols(node.binds() ? extentOf(size) : size);
    if (node.binds())
      std::erase(node.variables, size);
    else
      llvm::append_range(node.variables, variablesOf(size));
  }
  std::ranges::sort(node.variables, {}, idOf);
  node.variables.erase(std::ranges::unique(node.variables, {}, idOf).begin(), node.variables.end());
}

} // namespace

bool Node::uses(const Size &variable) const {
  return std::ranges::binary_search(variables, idOf(variable), {}, idOf);
}

void walk(llvm::ArrayRef<Expr> roots, llvm::function_ref<bool(Expr)> visit, Paths paths) {
  llvm::SmallDenseSet<Expr, 16> seen;
  for (llvm::SmallVector<Expr> stack(llvm::reverse(roots)); !stack.empty();)
    if (const Expr node = stack.pop_back_val(); seen.insert(node).second && visit(node))
      stack.append(node->operands.rbegin() +
                       (paths == Paths::Usual && node->kind == Kind::Fallback ? 1 : 0),
                   node->operands.rend());
}

llvm::SmallVector<Expr> findAll(Expr root, Node::Kind kind, Paths paths) {
  llvm::SmallVector<Expr> found;
  walk(
      root,
      [&](Expr node) {
        if (node->kind == kind)
          found.push_back(node);
        return true;
      },
      paths);
  return found;
}

size_t Pool::Hash::operator()(const Node &node) const {
  llvm::hash_code hash = llvm::hash_combine(node.kind, node.type, node.opcode, node.payload,
                                            llvm::hash_combine_range(node.operands));
  for (const Size &size : node.sizes)
    hash = llvm::hash_combine(hash, size.hash());
  return hash;
}

bool Pool::Equal::operator()(const Node &a, const Node &b) const {
  return std::tie(a.kind, a.type, a.opcode, a.payload, a.operands, a.sizes) ==
         std::tie(b.kind, b.type, b.opcode, b.payload, b.operands, b.sizes);
}

Expr Pool::make(Node node) {
  if (node.kind == Kind::Guard) {
    if (llvm::any_of(node.sizes, [](const Size &size) { return (-1 - size).isNonNegative(); }))
      return node.operands[1];
    std::erase_if(node.sizes, [](const Size &size) { return size.isNonNegative(); });
  } else if (node.binds()) {
    Shape bound;
    for (const Size &size : node.sizes)
      llvm::append_range(bound, variablesOf(size));
    node.sizes = std::move(bound);
  }
  if ((node.kind == Kind::Guard || node.binds()) && node.sizes.empty())
    return node.operands[0];
  if (auto known = nodes_.find(node); known != nodes_.end())
    return &*known;
  deriveFacts(node);
  for (const Size &size : node.sizes)
    noteSymbols(size);
  return &*nodes_.insert(std::move(node)).first;
}

void Pool::noteSymbols(const Size &size) {
  size.forEachAtom([&](const Size::Atom &atom) {
    if (atom.kind == Size::Atom::Kind::Symbol)
      symbols_ = std::max(symbols_, atom.id + 1);
    noteSymbols(atom.extent);
  });
}

Size Pool::variable(const Size &extent) {
  noteSymbols(extent);
  return Size::variable(variables_++, extent);
}

Shape Pool::variables(llvm::ArrayRef<Size> extents) {
  Shape fresh;
  for (const Size &extent : extents)
    fresh.push_back(variable(extent));
  return fresh;
}

Expr Pool::real(DType type, double value) {
  return make({.kind = Kind::Constant, .type = type, .payload = std::bit_cast<int64_t>(value)});
}

Expr Pool::integer(DType type, int64_t value) {
  return isFloat(type) ? real(type, static_cast<double>(value))
                       : make({.kind = Kind::Constant, .type = type, .payload = value});
}

Expr Pool::index(const Size &value) {
  return make({.kind = Kind::Index, .type = DType::I64, .sizes = {value}});
}

Expr Pool::load(DType type, int stage, Shape index) {
  return make({.kind = Kind::Load, .type = type, .payload = stage, .sizes = std::move(index)});
}

Expr Pool::access(DType type, int buffer, const Size &offset) {
  return make({.kind = Kind::Access, .type = type, .payload = buffer, .sizes = {offset}});
}

Expr Pool::apply(Opcode opcode, llvm::ArrayRef<Expr> operands) {
  const bool compares = rowOf(opcode).result == ElementwiseRow::Result::Bool;
  return make({.kind = Kind::Apply,
               .type = compares ? DType::Bool : operands.back()->type,
               .opcode = opcode,
               .operands = {operands.begin(), operands.end()}});
}

Expr Pool::convert(Expr value, DType type, Opcode opcode) {
  if (value->type == type)
    return value;
  return make({.kind = Kind::Apply, .type = type, .opcode = opcode, .operands = {value}});
}

Expr Pool::licensed(Expr applied, int64_t licence) {
  Node copy = *applied;
  copy.payload = licence;
  return make(std::move(copy));
}

Expr Pool::guard(Shape conditions, Expr inside, Expr outside) {
  return make({.kind = Kind::Guard,
               .type = inside->type,
               .sizes = std::move(conditions),
               .operands = {inside, outside}});
}

Expr Pool::reduce(Opcode combiner, Shape variables, Expr element, Expr identity) {
  return make({.kind = Kind::Reduce,
               .type = element->type,
               .opcode = combiner,
               .sizes = std::move(variables),
               .operands = {element, identity}});
}

Expr Pool::let(const Size &variable, Expr value, Expr body) {
  return make(
      {.kind = Kind::Let, .type = body->type, .sizes = {variable}, .operands = {body, value}});
}

Expr Pool::fallback(Expr quick, Expr careful) {
  return make({.kind = Kind::Fallback, .type = quick->type, .operands = {quick, careful}});
}

Expr Pool::transform(Expr root, llvm::function_ref<Expr(Expr)> change) {
  llvm::SmallDenseMap<Expr, Expr, 16> done;
  auto visit = [&](auto &self, Expr node) -> Expr {
    if (const Expr known = done.lookup(node))
      return known;
    llvm::SmallVector<Expr, 3> operands;
    for (const Expr operand : node->operands)
      operands.push_back(self(self, operand));
    Expr rebuilt = node;
    if (operands != node->operands) {
      Node copy = *node;
      copy.operands = std::move(operands);
      rebuilt = make(std::move(copy));
    }
    const Expr changed = change(rebuilt);
    return done[node] = changed;
  };
  return visit(visit, root);
}

Expr Pool::substitute(Expr root, const Substitution &substitution) {
  llvm::SmallDenseMap<Expr, Expr, 16> done;
  auto visit = [&](auto &self, Expr node) -> Expr {
    if (const Expr known = done.lookup(node))
      return known;
    Node copy = *node;
    for (Expr &operand : copy.operands)
      operand = self(self, operand);
    for (Size &size : copy.sizes)
      size = substitution(size);
    const Expr rebuilt = Equal()(copy, *node) ? node : make(std::move(copy));
    return done[node] = rebuilt;
  };
  return visit(visit, root);
}

} // namespace tilewright::host
