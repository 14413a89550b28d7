#include "host/plan/fuse.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace tilewright::host {
namespace {

using Kind = Node::Kind;

/// These bound a kernel's size, and so the time and the stack that its code generation takes.
constexpr int maxDepth = 300;
constexpr int maxInlinedStages = 400;
constexpr int64_t maxIndexWeight = 200;

/// A stage may be evaluated this many times its size, as under a little padding, and still be
/// inlined.
constexpr double toleratedRecomputation = 1.3;

/// With a single row there is a single thread, so a long one is better reduced apart.
constexpr double longestLoneRow = 1 << 16;

/// What is known of a stage from the stages before it.
struct Traits {
  bool trivial = false; ///< As cheap to compute as to load.
  bool readsMemory = false;
  /// If it holds one value for each row of a larger tensor: the length of those rows.
  std::optional<Size> rowLength;
  /// It is a row's elements combined with that row's statistic, such as `x - mean`.
  bool followsStatistic = false;
};

/// One place where a stage is read, in the variables of the stored stage that it ends up in.
struct Use {
  double evaluations = 0;
  bool guarded = false;
  bool reduced = false; ///< It is inside a reduction.
  int depth = 0;
};
using Uses = llvm::SmallMapVector<std::pair<int, Expr>, Use, 2>;

bool isTrivial(Expr body) {
  if (body->kind != Kind::Apply)
    return body->operands.empty();
  const Expr input = body->operands.front();
  return body->opcode == Opcode::Convert && input->operands.empty() &&
         (input->kind != Kind::Load || byteWidth(body->type) > byteWidth(input->type));
}

/// Unrolled loops can't be in a guard or a reduction, and can't transpose.
bool suitsUnrolling(const Stage &root, Expr load, const Use &use) {
  return !use.guarded && !use.reduced &&
         (!root.rowMajor || root.axes.empty() || uses(load->sizes.back(), root.axes.back()));
}

/// Goes through the stages from last to first, so that all of a stage's readers have found their
/// kernels by the time that it is decided.
class Fuser {
public:
  explicit Fuser(Program &program)
      : pool_(program.pool), stages_(program.stages), traits_(stages_.size()),
        uses_(stages_.size()), inlined_(stages_.size()) {}

  void run() {
    const int count = static_cast<int>(stages_.size());
    for (int id = 0; id < count; ++id)
      describe(id);
    for (int id = count - 1; id >= 0; --id)
      decide(id);
    for (Stage &stage : stages_)
      if (stage.live && stage.body)
        stage.body = resolve(stage.body);
  }

private:
  void describe(int id) {
    const Stage &stage = stages_[id];
    Traits &traits = traits_[id];
    if (!stage.body) {
      traits.readsMemory = true;
      return;
    }
    traits.trivial = isTrivial(stage.body);
    traits.readsMemory = stage.isUpdated();
    int inputs = 0;
    bool inherits = false;
    for (const Expr load : findAll(stage.body, Kind::Load)) {
      if (load->payload == id)
        continue;
      const Stage &input = stages_[load->payload];
      const Traits &known = traits_[load->payload];

      traits.readsMemory |= known.readsMemory;
      if (known.rowLength && input.elements() == stage.elements())
        traits.rowLength = known.rowLength;
      if (known.rowLength && input.elements() * *known.rowLength == stage.elements())
        traits.followsStatistic = true;
      inputs += known.readsMemory ? 1 : 0;
      inherits |= known.followsStatistic;
    }
    traits.followsStatistic |= inherits && inputs == 1;
    if (const auto reductions = findAll(stage.body, Kind::Reduce, Paths::Usual);
        !reductions.empty()) {
      traits.rowLength = iterationsOf(reductions.front()->sizes);
      traits.followsStatistic = false;
    }
  }

  void decide(int id) {
    Stage &stage = stages_[id];
    const Uses uses = std::move(uses_[id]);
    if (uses.empty() && !stage.live && !stage.place && !stage.check)
      return;
    if (!shouldInline(id, uses)) {
      stage.live = true;
      if (const auto &c = stage.contraction)
        stages_[c->left.stage].live = stages_[c->right.stage].live = true;
      if (const auto &s = stage.scatter)
        stages_[s->position->payload].live = stages_[s->update->payload].live = true;
      if (stage.body)
        noteUses(stage.body, id, {.evaluations = estimate(stage.elements())});
      return;
    }
    for (auto [where, use] : uses) {
      const auto [root, load] = where;
      if (!traits_[id].trivial) {
        // It has been found to run about once an element, whatever loops are around it.
        use.evaluations = std::min(use.evaluations, estimate(stage.elements()));
        ++inlined_[root];
      }
      ++use.depth;
      llvm::append_range(stages_[root].origins, stage.origins);
      const Expr body = pool_.substitute(stage.body, Substitution(stage.axes, load->sizes));
      replacements_[load] = body;
      noteUses(body, root, use);
    }
  }

  bool shouldInline(int id, const Uses &uses) {
    const Stage &stage = stages_[id];
    const Traits &traits = traits_[id];
    if (!stage.body || stage.stored || stage.operand)
      return false;
    if (stage.body->kind == Kind::Constant)
      return true;
    const int root = uses.front().first.first;
    bool oneRoot = true, crossesIntoRun = false;
    for (const auto &[where, use] : uses) {
      int64_t weight = 0;
      for (const Size &size : where.second->sizes)
        weight += size.weight();
      if (use.depth > maxDepth || weight > maxIndexWeight ||
          (stage.unrolls && !suitsUnrolling(stages_[where.first], where.second, use)))
        return false;
      oneRoot &= where.first == root;
      crossesIntoRun |= stage.constant && !stages_[where.first].constant;
    }
    if (traits.trivial)
      return true;
    if (crossesIntoRun && traits.readsMemory)
      return false;
    if (!oneRoot || inlined_[root] > maxInlinedStages)
      return false;
    // Computing it again in each pass over a row keeps the row in one kernel.
    if (uses.size() > (traits.followsStatistic && stages_[root].rowVariables ? 2 : 1))
      return false;
    return llvm::all_of(uses, [&](const auto &entry) {
      return runsOnce(id, root, entry.first.second, entry.second);
    });
  }

  /// Whether the stage, inlined at `load`, is evaluated about once an element. It may order the
  /// root's loops to make it so.
  bool runsOnce(int id, int rootId, Expr load, const Use &use) {
    const Stage &stage = stages_[id];
    Stage &root = stages_[rootId];
    if (use.evaluations <= estimate(stage.elements()) * toleratedRecomputation)
      return true;
    // What is left must be hoisted out of loops, and nothing leaves a guard.
    if (use.guarded || iterationsOf(load->variables) != stage.elements() ||
        !llvm::all_of(load->variables,
                      [&](const Size &v) { return llvm::is_contained(root.axes, v); }))
      return false;
    const std::optional<Size> &rowLength = traits_[id].rowLength;
    if (stage.elements() == root.elements() || (load->variables.empty() && !rowLength))
      return true;
    if (!rowLength || stage.elements() * *rowLength != root.elements() ||
        !root.serial.isConstant() ||
        (load->variables.empty() && estimate(*rowLength) > longestLoneRow))
      return false;
    if (!root.rowVariables)
      root.rowVariables = load->variables;
    return root.rowVariables == load->variables;
  }

  void noteUses(Expr node, int root, Use use) {
    if (node->kind == Kind::Load && node->payload != root) {
      Use &known = uses_[node->payload][{root, node}];
      known = {std::max(known.evaluations, use.evaluations), known.guarded || use.guarded,
               known.reduced || use.reduced, std::max(known.depth, use.depth)};
    }
    if (node->kind == Kind::Reduce)
      use.evaluations *= estimate(iterationsOf(node->sizes));
    use.guarded |= node->kind == Kind::Guard;
    use.reduced |= node->kind == Kind::Reduce;
    for (const Expr operand : node->operands)
      noteUses(operand, root, use);
  }

  Expr resolve(Expr body) {
    return pool_.transform(body, [&](Expr node) {
      const Expr replacement = replacements_.lookup(node);
      if (!replacement)
        return node;
      if (const Expr known = resolved_.lookup(node))
        return known;
      const Expr result = resolve(replacement);
      return resolved_[node] = result;
    });
  }

  Pool &pool_;
  std::deque<Stage> &stages_;
  std::vector<Traits> traits_;
  std::vector<Uses> uses_;
  std::vector<int> inlined_; ///< Into each stored stage.
  llvm::DenseMap<Expr, Expr> replacements_, resolved_;
};

} // namespace

void fuseStages(Program &program) { Fuser(program).run(); }

} // namespace tilewright::host
