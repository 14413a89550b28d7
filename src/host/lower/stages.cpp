#include "host/lower/stages.h"

namespace tilewright::host {

bool StageBuilder::isConstant(const Stage &stage) {
  // A scan reads itself, and is not there yet.
  auto known = [&](int64_t id) {
    return id == std::ssize(program_.stages) || program_.stages[id].constant;
  };
  if (!stage.elements().isConstant())
    return false;
  if (const auto &c = stage.contraction)
    return known(c->left.stage) && known(c->right.stage) &&
           llvm::none_of(join(c->left.index, c->left.conditions), hasSymbols);
  if (stage.place)
    return stage.place->kind != Buffer::Kind::Input;
  return !stage.body->symbolic && llvm::all_of(findAll(stage.body, Node::Kind::Load),
                                               [&](Expr load) { return known(load->payload); });
}

StageId StageBuilder::add(Stage stage) {
  if (stage.axes.empty())
    stage.axes = pool.variables(stage.type.shape);
  if (origin >= 0)
    stage.origins = {origin};
  stage.constant = isConstant(stage);
  for (const Size &size : stage.type.shape)
    requireNonNegative(size, "a dimension must not be negative");
  program_.stages.push_back(std::move(stage));
  return static_cast<StageId>(program_.stages.size()) - 1;
}

StageId StageBuilder::define(const Shape &shape, llvm::function_ref<Expr(const Shape &)> element) {
  const Shape axes = pool.variables(shape);
  Expr body = element(axes);
  if (product(shape) == 0) // Its variables have no value, so its formulas mean nothing.
    body = pool.zero(body->type);
  return add({.type = {body->type, shape}, .axes = axes, .body = body});
}

Expr StageBuilder::loadBroadcast(StageId id, const Shape &index) {
  Shape trailing(index.end() - std::ssize(shape(id)), index.end());
  for (auto [coordinate, size] : llvm::zip(trailing, shape(id)))
    if (size == 1)
      coordinate = 0;
  return load(id, trailing);
}

void StageBuilder::requireNonNegative(const Size &size, const std::string &rule) {
  if (size.isNonNegative() || !required_.insert(message(size)).second)
    return;
  pool.noteSymbols(size);
  program_.plan.requirements.push_back({size, message(place, rule, " (", size, " >= 0)")});
}

Size windowSource(const Window &window, const Size &size, const Size &position, const Size &tap,
                  Shape &conditions) {
  const Size at = position * window.stride + tap * window.dilation - window.low;
  if (!(0 - window.low).isNonNegative())
    conditions.push_back(at);
  if (!(0 - window.high).isNonNegative())
    conditions.push_back((size - 1) * window.inputDilation - at);
  if (window.inputDilation > 1)
    conditions.push_back(0 - at % window.inputDilation);
  return at / window.inputDilation;
}

} // namespace tilewright::host
