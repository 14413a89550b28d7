#include "host/lower/stages.h"

// A product with a weight commutes with whatever is linear and treats each channel alike: a
// resize, a join, another product. Where those make a tensor larger, the product goes first.

namespace tilewright::host {
namespace {

using Kind = Node::Kind;

/// Bounds the search, and so keeps compile time linear.
constexpr int mostExpansions = 300;
/// In multiply-adds, what an output pays for each load of the formula that is left.
constexpr double costOfLoad = 8;
constexpr double leastGain = 1.5;

/// Some channels of a stage, times some rows of the weight.
struct Term {
  StageId stage;
  size_t axis;
  int64_t firstChannel, firstRow, length;
  bool folds; ///< The stage is a product, and its own weight is multiplied first.

  bool operator==(const Term &) const = default;
};

bool isPlain(const Contraction &c) {
  return c.batch.isConstant() && c.tap.isConstant() && c.left.conditions.empty() && !c.stridesLeft;
}

class Projector {
public:
  Projector(StageBuilder &stages, const Contraction &c)
      : stages_(stages), pool_(stages.pool), c_(c) {}

  std::optional<StageId> run() {
    const Expr formula = project(stages_.load(c_.left.stage, c_.left.index), c_.depth, 0);
    const double rows = estimate(extentOf(c_.row));
    if (!formula ||
        (costOf(formula) + rows * costOfLoad * static_cast<double>(termsIn(formula).size())) *
                leastGain >
            rows * estimate(extentOf(c_.depth)))
      return std::nullopt;
    llvm::DenseMap<int64_t, StageId> built;
    const Expr body = pool_.transform(formula, [&](Expr node) {
      if (!isTerm(node))
        return node;
      if (!built.contains(node->payload))
        built[node->payload] = build(termOf(node));
      return stages_.load(built[node->payload], node->sizes);
    });
    return stages_.define({1, extentOf(c_.row), extentOf(c_.column)}, [&](const Shape &at) {
      return pool_.substitute(body, Substitution({c_.row, c_.column}, {at[1], at[2]}));
    });
  }

private:
  // Until the terms are built, a load of one names it by a negative number.
  static bool isTerm(Expr node) { return node->kind == Kind::Load && node->payload < 0; }
  const Term &termOf(Expr load) const { return terms_[-1 - load->payload]; }
  static llvm::SmallVector<Expr> termsIn(Expr formula) {
    return llvm::filter_to_vector(findAll(formula, Kind::Load), isTerm);
  }

  Shape othersOf(const Term &term) {
    return pick(stages_.shape(term.stage), otherAxes(std::ssize(stages_.shape(term.stage)),
                                                     {static_cast<int64_t>(term.axis)}));
  }

  /// Multiply-adds for each column.
  double costOf(Expr formula) {
    std::set<int64_t> seen;
    double cost = 0;
    for (const Expr load : termsIn(formula)) {
      if (!seen.insert(load->payload).second)
        continue;
      const Term &term = termOf(load);
      const Size rows = product(othersOf(term)), inner = innerOf(term);
      cost += estimate(rows * inner + (term.folds ? inner * term.length : 0));
    }
    return cost;
  }

  Size innerOf(const Term &term) {
    const auto &inner = stages_[term.stage].contraction;
    return inner && term.folds ? extentOf(inner->depth) : term.length;
  }

  /// The sum over `channel` of `x` times the weight's row `firstRow + channel`, or null if `x` is
  /// not linear in what varies with the channel.
  Expr project(Expr x, const Size &channel, int64_t firstRow) {
    if (!x->uses(channel))
      return x == pool_.zero(x->type) ? x : nullptr;
    const auto [entry, isNew] = known_.try_emplace(x, nullptr);
    if (!isNew)
      return entry->second;
    const Expr result =
        x->kind == Kind::Load ? projectLoad(x, channel, firstRow) : projectOp(x, channel, firstRow);
    return known_[x] = result;
  }

  Expr projectOp(Expr x, const Size &channel, int64_t firstRow) {
    auto operand = [&](size_t position) {
      return project(x->operands[position], channel, firstRow);
    };
    auto apply = [&](Opcode opcode, Expr a, Expr b) {
      return a && b ? pool_.apply(opcode, {a, b}) : nullptr;
    };
    if (x->kind == Kind::Let && !x->operands[1]->uses(channel)) {
      const Expr body = operand(0);
      return body ? pool_.let(x->sizes.front(), x->operands[1], body) : nullptr;
    }
    if (x->kind == Kind::Guard && x->sizes.size() == 1 &&
        (channel - x->sizes.front()).isConstant()) {
      const int64_t cut = (channel - x->sizes.front()).offset();
      auto part = [&](int64_t first, const Size &length) {
        const Size own = pool_.variable(length);
        return project(pool_.substitute(x, Substitution(channel, own + first)), own,
                       firstRow + first);
      };
      return apply(Opcode::Add, part(0, cut), part(cut, extentOf(channel) - cut));
    }
    if (x->kind != Kind::Apply)
      return nullptr;
    if (x->opcode == Opcode::Add || x->opcode == Opcode::Subtract)
      return apply(x->opcode, operand(0), operand(1));
    for (const size_t position : {0, 1})
      if (x->opcode == Opcode::Multiply && !x->operands[position]->uses(channel))
        return apply(Opcode::Multiply, x->operands[position], operand(1 - position));
    return nullptr;
  }

  Expr projectLoad(Expr load, const Size &channel, int64_t firstRow) {
    const auto id = static_cast<StageId>(load->payload);
    const Stage &stage = stages_[id];
    Expr best = nullptr;
    auto consider = [&](Expr formula) {
      if (formula && (!best || costOf(formula) < costOf(best)))
        best = formula;
    };

    auto usesChannel = [&](const Size &size) { return uses(size, channel); };
    const auto along = llvm::find_if(load->sizes, usesChannel);
    if (llvm::count_if(load->sizes, usesChannel) == 1 && (*along - channel).isConstant()) {
      const size_t axis = along - load->sizes.begin();
      Shape index = load->sizes;
      index.erase(index.begin() + static_cast<int64_t>(axis));
      index.push_back(c_.column);
      const bool canFold = stage.contraction && isPlain(*stage.contraction) && axis == 2 &&
                           stages_.dtype(stage.contraction->left.stage) == load->type;
      for (const bool folds : {false, true}) {
        if (folds && !canFold)
          continue;
        const Term term{
            id, axis, (*along - channel).offset(), firstRow, extentOf(channel).offset(), folds};
        if (!llvm::is_contained(terms_, term))
          terms_.push_back(term);
        consider(pool_.load(
            load->type, static_cast<int>(terms_.begin() - llvm::find(terms_, term) - 1), index));
      }
    }
    if (stage.isFormula() && !stage.constant && ++expansions_ <= mostExpansions)
      consider(project(pool_.substitute(stage.body, Substitution(stage.axes, load->sizes)), channel,
                       firstRow));
    return best;
  }

  /// `operand` of a plain contraction as a matrix, whose corner is at `(row, column)`.
  StageId matrixOf(const Contraction::Operand &operand, const Shape &variables, const Shape &shape,
                   const Shape &corner) {
    return stages_.define(shape, [&](const Shape &at) {
      const Stage &stage = stages_[operand.stage];
      const Expr element =
          stage.operand ? pool_.substitute(stage.body, Substitution(stage.axes, operand.index))
                        : stages_.load(operand.stage, operand.index);
      return pool_.substitute(element,
                              Substitution(variables, {at[0] + corner[0], at[1] + corner[1]}));
    });
  }

  StageId build(const Term &term) {
    const DType type = stages_.dtype(term.stage);
    const Shape others = othersOf(term);
    const Size rows = product(others), columns = extentOf(c_.column);
    StageId weight =
        matrixOf(c_.right, {c_.depth, c_.column}, {term.length, columns}, {term.firstRow, 0});
    StageId left = -1;
    if (const auto &inner = stages_[term.stage].contraction; inner && term.folds) {
      const Size depth = extentOf(inner->depth);
      weight = stages_.matmul(matrixOf(inner->right, {inner->depth, inner->column},
                                       {depth, term.length}, {0, term.firstChannel}),
                              weight, type);
      left = matrixOf(inner->left, {inner->row, inner->depth}, {rows, depth}, {0, 0});
    } else {
      left = stages_.define({rows, term.length}, [&](const Shape &at) {
        Shape index = delinearize(at[0], others);
        index.insert(index.begin() + static_cast<int64_t>(term.axis), at[1] + term.firstChannel);
        return stages_.load(term.stage, index);
      });
    }
    return stages_.reshape(stages_.matmul(left, weight, type), join(others, Shape{columns}));
  }

  StageBuilder &stages_;
  Pool &pool_;
  const Contraction &c_;
  std::vector<Term> terms_;
  llvm::DenseMap<Expr, Expr> known_;
  int expansions_ = 0;
};

} // namespace

std::optional<StageId> StageBuilder::projectEarly(const Contraction &c, DType element) {
  // A 16-bit program rounds between its ops, which is not linear.
  if (widened(element) != element || !isPlain(c) || c.depth.isConstant() ||
      !extentOf(c.depth).isConstant())
    return std::nullopt;
  return Projector(*this, c).run();
}

} // namespace tilewright::host
