#include "host/plan/schedule.h"
#include "host/plan/work.h"

#include <llvm/ADT/STLExtras.h>

namespace tilewright::host {
namespace {

Size denseOffset(const Shape &axes, DType type) {
  return linearize(axes, extentsOf(axes)) * byteWidth(type);
}

} // namespace

Planner::Planner(Program &program, const Machine &machine)
    : program_(program), pool_(program.pool), machine_(machine), elements_(program.stages.size()),
      widened_(program.stages.size()) {
  double weightBytes = 0;
  for (const Stage &stage : program.stages)
    if (stage.live && stage.contraction)
      weightBytes += estimate(program.stages[stage.contraction->right.stage].type.bytes());
  transient_ = machine.transientPrefetch && weightBytes > static_cast<double>(sharedCacheBytes());
  for (const Stage &stage : program.stages) {
    addBuffer(stage.type.bytes(), stage.constant);
    if (stage.place)
      program.plan.buffers.back() = *stage.place;
  }
}

void Planner::chooseWidened() {
  auto widen = [&](int64_t id) {
    const Stage &stage = program_.stages[id];
    if (stage.body && !stage.place && !stage.isUpdated() &&
        widened(stage.type.dtype) != stage.type.dtype)
      widened_[id] = true;
  };
  for (const Stage &stage : program_.stages) {
    if (!stage.live)
      continue;
    // Widening a value as it is broadcast would take nearly as long as its products do.
    if (const auto &c = stage.contraction) {
      const Stage &left = program_.stages[c->left.stage];
      if (!mayUseDot(*c, left.type.dtype))
        widen(left.body->kind == Node::Kind::Load ? left.body->payload : c->left.stage);
    } else if (stage.body) {
      // A window would widen each value once for each tap.
      for (const Expr window : findAll(stage.body, Node::Kind::Reduce))
        for (const Expr load : findAll(window, Node::Kind::Load))
          if (window->opcode == Opcode::Add &&
              estimate(iterationsOf(load->variables)) >=
                  2 * estimate(program_.stages[load->payload].elements()))
            widen(load->payload);
    }
  }
}

std::vector<Work> Planner::run() {
  chooseWidened();
  for (int id = 0; id < std::ssize(program_.stages); ++id) {
    const Stage &stage = program_.stages[id];
    if (!stage.live || stage.operand)
      continue;
    origins_ = stage.origins;
    if (stage.contraction)
      contract(id);
    else
      store(id);
    if (stage.scatter)
      scatter(id, *stage.scatter);
    if (stage.sortsRows)
      work_.push_back(
          {SortStep{id, product(std::span(stage.type.shape).first(stage.type.rank() - 1)),
                    stage.type.shape.back()},
           stage.constant});
    if (stage.check)
      work_.push_back({*stage.check});
  }
  readFromPanels();
  return std::move(work_);
}

int Planner::addBuffer(const Size &bytes, bool constant) {
  program_.plan.buffers.push_back({.kind = Buffer::Kind::Temporary, .bytes = bytes});
  constant_.push_back(constant);
  return static_cast<int>(constant_.size()) - 1;
}

bool Planner::isConstant(Expr value) const {
  return !value->symbolic &&
         llvm::all_of(value->variables, [](const Size &v) { return extentOf(v).isConstant(); }) &&
         llvm::all_of(findAll(value, Node::Kind::Access),
                      [&](Expr access) { return constant_[access->payload]; });
}

Expr Planner::address(Expr body) {
  return pool_.transform(body, [&](Expr node) {
    if (node->kind != Node::Kind::Load || !elements_[node->payload])
      return node;
    return pool_.substitute(elements_[node->payload],
                            Substitution(program_.stages[node->payload].axes, node->sizes));
  });
}

Shape Planner::naturalOrder(const Stage &stage, Expr body) const {
  // The main input spans the most of the stage. Among equals it is the latest that varies.
  Expr main = nullptr;
  std::tuple<size_t, bool, int64_t> best;
  for (const Expr access : findAll(withoutLets(pool_, body), Node::Kind::Access, Paths::Usual)) {
    const size_t spanned =
        llvm::count_if(stage.axes, [&](const Size &axis) { return access->uses(axis); });
    if (const std::tuple rank{spanned, !constant_[access->payload], access->payload};
        !main || rank > best)
      std::tie(main, best) = std::tie(access, rank);
  }
  Shape order = stage.axes;
  const size_t moving = llvm::count_if(order, [](const Size &axis) { return !axis.isConstant(); });
  if (main && std::get<0>(best) == moving)
    sortByStride(order, offsetOf(main));
  return order;
}

void Planner::store(int id) {
  const Stage &stage = program_.stages[id];
  const Expr body = stage.body ? address(stage.body) : nullptr;
  if (stage.lastAxisInnermost && body->kind == Node::Kind::Access &&
      isContiguous(body, stage.axes.back())) {
    elements_[id] = body;
    return;
  }
  const Shape order = !body || stage.rowMajor ? stage.axes : naturalOrder(stage, body);
  const DType stored = widened_[id] ? DType::F32 : stage.type.dtype;
  const Expr destination = elements_[id] = pool_.access(stored, id, denseOffset(order, stored));
  if (widened_[id]) {
    program_.plan.buffers[id].bytes = stage.elements() * byteWidth(stored);
    elements_[id] = pool_.unrounded(pool_.convert(destination, stage.type.dtype));
  }
  if (!body || stage.elements() == 0)
    return;
  const Expr value = stage.serial.isConstant() ? body : address(body); // A scan reads itself.
  work_.push_back({Nest{.origins = stage.origins,
                        .loops = order,
                        .destination = destination,
                        .value = pool_.convert(value, stored),
                        .rowVariables = stage.rowVariables,
                        .serial = stage.serial},
                   stage.constant});
}

void Planner::scatter(int id, const Scatter &scatter) {
  const Stage &stage = program_.stages[id];
  const DType type = stage.type.dtype;
  const Size position =
      pool_.variable(stage.elements() + 1); // With one value it would be constant.
  const Expr element = pool_.access(type, id, (position + scatter.offset) * byteWidth(type));
  const Expr update = address(scatter.update);
  work_.push_back(
      {Nest{.origins = stage.origins,
            .loops = scatter.loops,
            .destination = element,
            .value = scatter.combiner ? pool_.apply(*scatter.combiner, {element, update}) : update,
            .serial = scatter.serial,
            .indirect = Indirection{position, address(scatter.position)}},
       stage.constant});
}

Expr Planner::copy(const Shape &axes, Expr value) {
  const Size bytes = iterationsOf(axes) * byteWidth(value->type);
  const bool constant = isConstant(value) && bytes.isConstant();
  const Expr destination =
      pool_.access(value->type, addBuffer(bytes, constant), denseOffset(axes, value->type));
  work_.push_back(
      {Nest{.origins = origins_, .loops = axes, .destination = destination, .value = value},
       constant});
  return destination;
}

} // namespace tilewright::host
