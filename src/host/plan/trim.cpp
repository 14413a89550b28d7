#include "host/plan/trim.h"

#include "runtime/footprint.h"

#include <llvm/ADT/STLExtras.h>

namespace tilewright::host {
namespace {

/// An axis is cut only to this share or less. A near-whole one is better left round.
constexpr double largestKept = 0.75;

/// Calls `visit(stage, index)` for each place where `stage` reads another.
void forEachRead(const Stage &stage, llvm::function_ref<void(int64_t, const Shape &)> visit) {
  if (const auto &c = stage.contraction) {
    visit(c->left.stage, c->left.index);
    visit(c->right.stage, c->right.index);
  } else if (stage.body) {
    for (const Expr load : findAll(stage.body, Node::Kind::Load))
      visit(load->payload, load->sizes);
  }
  if (stage.scatter)
    for (const Expr load : {stage.scatter->position, stage.scatter->update})
      visit(load->payload, load->sizes);
}

Interval valuesAlong(const Size &coordinate, const Size &size) {
  const bool isKnown = size.isConstant() && !hasSymbols(coordinate) &&
                       iterationsOf(variablesOf(coordinate)).isConstant();
  if (!isKnown)
    return {0, INT64_MAX};
  const Interval values = valuesOf(coordinate);
  return {std::max<int64_t>(values.begin, 0), std::min(values.end, size.offset())};
}

/// Gives the corner of the box that is kept, or nothing if that is the whole.
Shape cutDown(Pool &pool, Stage &stage, llvm::ArrayRef<Interval> box) {
  const Shape before = stage.axes;
  Shape corner, values;
  for (auto [axis, size, read] : llvm::zip(stage.axes, stage.type.shape, box)) {
    const bool cuts = size.isConstant() && read.length() > 0 &&
                      static_cast<double>(read.length()) <= largestKept * estimate(size);
    if (cuts) {
      size = read.length();
      axis = pool.variable(size);
    }
    corner.emplace_back(cuts ? read.begin : 0);
    values.push_back(axis + corner.back());
  }
  if (stage.axes == before)
    return {};
  const Substitution shifted(before, values);
  if (auto &c = stage.contraction) {
    std::tie(c->batch, c->row, c->column) = std::tie(stage.axes[0], stage.axes[1], stage.axes[2]);
    for (Shape *sizes : {&c->left.index, &c->left.conditions, &c->right.index})
      std::ranges::transform(*sizes, sizes->begin(), shifted);
  } else {
    stage.body = pool.substitute(stage.body, shifted);
  }
  return corner;
}

} // namespace

void trimStages(Program &program) {
  std::deque<Stage> &stages = program.stages;
  std::vector<std::optional<std::vector<Interval>>> boxes(stages.size());
  std::vector<Shape> corners(stages.size());
  for (size_t id = stages.size(); id-- > 0;) {
    Stage &stage = stages[id];
    const auto &box = boxes[id];
    if (!box && !stage.place && !stage.check)
      continue;
    if (box && !stage.place && !stage.check && (stage.contraction || stage.isFormula()))
      corners[id] = cutDown(program.pool, stage, *box);
    forEachRead(stage, [&](int64_t source, const Shape &index) {
      auto &known = boxes[source];
      for (auto [read, coordinate, size] : llvm::zip(known ? *known : known.emplace(index.size()),
                                                     index, stages[source].type.shape))
        read = hull(read, valuesAlong(coordinate, size));
    });
  }

  auto moved = [&](int64_t source, Shape index) {
    for (auto [coordinate, start] : llvm::zip(index, corners[source]))
      coordinate = coordinate - start;
    return index;
  };
  for (Stage &stage : stages) {
    bool readsCut = false;
    forEachRead(stage,
                [&](int64_t source, const Shape &) { readsCut |= !corners[source].empty(); });
    if (auto &c = stage.contraction)
      for (Contraction::Operand *operand : {&c->left, &c->right})
        operand->index = moved(operand->stage, operand->index);
    else if (readsCut)
      stage.body = program.pool.transform(stage.body, [&](Expr node) {
        return node->kind == Node::Kind::Load
                   ? program.pool.load(node->type, static_cast<int>(node->payload),
                                       moved(node->payload, node->sizes))
                   : node;
      });
  }
}

} // namespace tilewright::host
