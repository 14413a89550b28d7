#include "host/plan/schedule.h"

#include "runtime/loop_step.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace tilewright::host {
namespace {

using Kind = Node::Kind;

/// Leading loops are ranged until they have this many iterations between them to share out.
constexpr int64_t iterationsToShare = 128;

/// The most iterations of one unrolled loop, and of all of a nest's.
constexpr int64_t longestUnrolled = 8;
constexpr int64_t mostUnrolled = 36;
/// The most terms of a reduction that is written out.
constexpr int64_t largestWindow = 9;

/// Fewer loads, or fewer iterations to hold them for, don't repay a strided inner loop.
constexpr int64_t fewestHeld = 6;

/// More vectors at once spill registers, and take longer to compile.
constexpr int mostInterleaved = 2;
constexpr double toleratedPadding = 1.1;

/// The instructions that it takes to combine the lanes of a vector.
constexpr double costAcrossLanes = 12;

/// A transposing tile that is shorter than this on either side is slower than a gather.
constexpr double shortestTransposed = 4;

void forEachIndex(const Nest &nest, llvm::function_ref<void(const Size &)> visit) {
  walk(rootsOf(nest), [&](Expr node) {
    if (!node->binds())
      llvm::for_each(node->sizes, visit);
    return true;
  });
  if (nest.limit)
    visit(*nest.limit);
}

void substitute(Pool &pool, Nest &nest, const Substitution &substitution) {
  nest.destination = pool.substitute(nest.destination, substitution);
  nest.value = pool.substitute(nest.value, substitution);
  if (nest.limit)
    nest.limit = substitution(*nest.limit);
  auto replaceIn = [&](Shape &variables, int keep) {
    Shape replaced(variables.begin(), variables.begin() + keep);
    for (const Size &variable : llvm::drop_begin(variables, keep))
      llvm::append_range(replaced, variablesOf(substitution(variable)));
    variables = std::move(replaced);
  };
  replaceIn(nest.loops, nest.ranged);
  if (nest.rowVariables)
    replaceIn(*nest.rowVariables, 0);
}

bool isRow(const Nest &nest, const Size &loop) {
  return nest.rowVariables && llvm::is_contained(*nest.rowVariables, loop);
}

/// Its extent must stay as it is, and it can't be shared out.
bool isPinned(const Nest &nest, const Size &loop) {
  return loop == nest.serial || (nest.limit && loop == nest.loops.back());
}

/// Takes out of `nest.loops` the short ones that do nothing but choose between formulas. Unrolled,
/// the choices vanish and the formulas share their parts.
Shape takeChoosingLoops(Nest &nest) {
  Shape taken;
  if (!findAll(nest.value, Kind::Reduce, Paths::Usual).empty() || !nest.serial.isConstant() ||
      nest.limit)
    return taken;
  for (const Expr guard : findAll(nest.value, Kind::Guard, Paths::Usual)) {
    const Shape variables = variablesOf(guard->sizes.front());
    if (guard->sizes.size() != 1 || variables.size() != 1 || guard->operands[1]->variables.empty())
      continue;
    const Size extent = extentOf(variables.front());
    if (extent.isConstant() && extent.offset() <= longestUnrolled &&
        (iterationsOf(taken) * extent).offset() <= mostUnrolled &&
        std::erase(nest.loops, variables.front()) != 0)
      taken.push_back(variables.front());
  }
  std::ranges::sort(taken, {}, idOf);
  return taken;
}

void forEachIteration(const Shape &loops, llvm::function_ref<void(const Substitution &)> visit) {
  for (int64_t iteration = 0; iteration < iterationsOf(loops).offset(); ++iteration)
    visit(Substitution(loops, delinearize(iteration, extentsOf(loops))));
}

void unroll(Pool &pool, Nest &nest, const Shape &loops) {
  forEachIteration(loops, [&](const Substitution &values) {
    nest.unrolled.push_back(
        {pool.substitute(nest.destination, values), pool.substitute(nest.value, values)});
  });
}

/// A small window, written out, has constant offsets, and its weights and bounds leave the inner
/// loop.
void unrollWindows(Pool &pool, Nest &nest) {
  if (findAll(nest.value, Kind::Reduce).size() != 1)
    return;
  nest.value = pool.transform(nest.value, [&](Expr node) {
    if (node->kind != Kind::Reduce || !node->uses(nest.vector) ||
        !(largestWindow - iterationsOf(node->sizes)).isNonNegative())
      return node;
    Expr total = node->operands[1];
    forEachIteration(node->sizes, [&](const Substitution &values) {
      total = pool.apply(node->opcode, {total, pool.substitute(node->operands[0], values)});
    });
    return total;
  });
}

/// Moves the vector loop out past its neighbour if many loads then stay in registers, as a
/// depthwise convolution's weights do along a row.
void holdInvariants(Nest &nest) {
  if (nest.loops.size() < 3 || nest.loops.back() != nest.vector || nest.rowVariables ||
      nest.limit || !nest.transposed.isConstant() || !nest.serial.isConstant() ||
      !findAll(nest.value, Kind::Reduce).empty())
    return;
  Size &neighbour = nest.loops.end()[-2];
  const auto held = llvm::count_if(findAll(nest.value, Kind::Access), [&](Expr access) {
    return access->uses(nest.vector) && !access->uses(neighbour);
  });
  if (held >= fewestHeld && findAll(nest.value, Kind::Let).empty() &&
      estimate(extentOf(neighbour)) >= fewestHeld)
    std::swap(neighbour, nest.loops.back());
}

void mergeLoops(Pool &pool, Nest &nest) {
  for (size_t inner = nest.loops.size(); inner-- > 1;) {
    const Size a = nest.loops[inner - 1], b = nest.loops[inner];
    bool merges = !isPinned(nest, a) && !isPinned(nest, b) && isRow(nest, a) == isRow(nest, b);
    forEachIndex(nest, [&](const Size &index) {
      const auto stride = merges ? strideOf(index, b) : std::nullopt;
      merges = stride && strideOf(index, a) == *stride * extentOf(b);
    });
    if (merges)
      substitute(pool, nest, Substitution({a, b}, {0, pool.variable(extentOf(a) * extentOf(b))}));
  }
}

/// Puts the variable along which a reduction's input is densest last, where its vectors run.
void orderReductions(Pool &pool, Nest &nest) {
  nest.value = pool.transform(nest.value, [&](Expr node) {
    if (node->kind != Kind::Reduce || node->sizes.size() < 2)
      return node;
    Shape variables = node->sizes;
    for (const Expr access : findAll(node, Kind::Access))
      if (llvm::all_of(variables, [&](const Size &v) { return access->uses(v); })) {
        sortByStride(variables, offsetOf(access));
        break;
      }
    return pool.reduce(node->opcode, variables, node->operands[0], node->operands[1]);
  });
}

/// The loop along which loads are best transposed if `vector` runs in vectors, or 0.
Size transposedLoop(const Nest &nest, const Size &vector) {
  Size best = 0;
  size_t most = 0;
  if (nest.rowVariables || nest.indirect || !nest.serial.isConstant() ||
      estimate(extentOf(vector)) < shortestTransposed)
    return best;
  for (const Size &loop : nest.loops) {
    const size_t count = transposableLoads(nest.value, vector, loop).size();
    if (count > most && estimate(extentOf(loop)) >= shortestTransposed &&
        !(nest.limit && (uses(*nest.limit, loop) || isPinned(nest, loop))))
      std::tie(best, most) = std::tie(loop, count);
  }
  return best;
}

/// The instructions that a nest's memory traffic takes if `vector` runs in vectors.
double costOf(const Nest &nest, const Size &vector, int lanes) {
  auto share = [&](const Size &along) {
    const double extent = std::max(estimate(extentOf(along)), 1.0);
    return std::ceil(extent / lanes) / extent;
  };
  const auto transposed = transposableLoads(nest.value, vector, transposedLoop(nest, vector));
  // One vector instruction stands for the arithmetic that goes with each access.
  auto costOfAccess = [&](Expr access, const Size &along, double count) {
    if (!access->uses(along))
      return count * (along.isConstant() ? 2 : 0);
    const double each = isContiguous(access, along) ? share(along)
                        : llvm::is_contained(transposed, access) || smallStrideOf(access, along)
                            ? 4 * share(along)
                            : 1;
    return count * (each + share(along));
  };
  auto costOfTree = [&](auto &self, Expr root, const Size &along, double count) -> double {
    double cost = 0;
    walk(
        root,
        [&](Expr node) {
          if (node->kind == Kind::Access)
            cost += costOfAccess(node, along, count);
          if (node->kind != Kind::Reduce)
            return true;
          if (!node->uses(along))
            cost += estimate(iterationsOf(node->variables)) * costAcrossLanes;
          cost += self(self, node->operands[0], node->uses(along) ? along : node->sizes.back(),
                       estimate(iterationsOf(node->variables) * iterationsOf(node->sizes)));
          return false;
        },
        Paths::Usual);
    return cost;
  };
  const double stores = estimate(iterationsOf(nest.loops));
  return costOfAccess(nest.destination, vector, stores) +
         costOfTree(costOfTree, nest.value, vector, stores);
}

Size chooseVectorLoop(Pool &pool, Nest nest, int lanes) {
  if (nest.limit)
    return nest.loops.back();
  nest.value = withoutLets(pool, nest.value);
  Size best = 0;
  double least = costOf(nest, best, lanes);
  for (const Size &loop : nest.loops) {
    // A scan would wait on each scatter to gather from it again.
    if (!nest.serial.isConstant() && (loop == nest.serial || !isContiguous(nest.destination, loop)))
      continue;
    if (const double cost = costOf(nest, loop, lanes); cost <= least)
      std::tie(best, least) = std::tie(loop, cost);
  }
  return best;
}

} // namespace

Expr withoutLets(Pool &pool, Expr value) {
  return pool.transform(value, [&](Expr node) {
    if (node->kind != Kind::Let)
      return node;
    Size standIn = 0;
    for (const Size &variable : node->operands[1]->variables)
      standIn = standIn + variable * 2;
    return pool.substitute(node->operands[0], Substitution(node->sizes.front(), standIn));
  });
}

void sortByStride(Shape &variables, const Size &offset) {
  auto strideAlong = [&](const Size &variable) -> double {
    if (!uses(offset, variable))
      return INFINITY;
    auto distance = [&](const Size &steps) {
      return std::abs(estimate(Substitution(variable, steps)(offset)) - estimate(offset)) /
             estimate(steps);
    };
    // Under a quotient the first step may move nothing, and then the average counts.
    return distance(1) != 0 ? distance(1) : distance(extentOf(variable));
  };
  std::ranges::stable_sort(variables, std::greater(), strideAlong);
}

void splitLoops(Pool &pool, Nest &nest) {
  substitute(pool, nest, Substitution({}, {}));
  for (;;) {
    Shape free(nest.loops.begin() + nest.ranged, nest.loops.end());
    std::erase_if(free, [&](const Size &loop) { return isPinned(nest, loop); });
    for (const Expr reduction : findAll(nest.value, Kind::Reduce, Paths::Usual))
      llvm::append_range(free, reduction->sizes);

    Size loop = 0, factor = 1;
    forEachIndex(nest, [&](const Size &index) {
      index.forEachAtom([&](const Size::Atom &atom) {
        if (atom.kind != Size::Atom::Kind::Quotient || !loop.isConstant())
          return;
        for (const Size &variable : variablesOf(atom.numerator))
          if (strideOf(atom.numerator, variable) == Size(1) && llvm::is_contained(free, variable) &&
              extentOf(variable) % atom.divisor == 0 && extentOf(variable) != atom.divisor)
            std::tie(loop, factor) = std::tie(variable, atom.divisor);
      });
    });
    if (loop.isConstant())
      return;
    const Size outer = pool.variable(extentOf(loop) / factor);
    substitute(pool, nest, Substitution(loop, outer * factor + pool.variable(factor)));
  }
}

void schedule(Pool &pool, Nest &nest, int lanes) {
  std::ranges::stable_partition(nest.loops, [&](const Size &loop) { return isRow(nest, loop); });
  const Shape choosing = takeChoosingLoops(nest);
  mergeLoops(pool, nest);
  orderReductions(pool, nest);
  grantLicences(pool, nest);
  nest.vector = chooseVectorLoop(pool, nest, lanes);
  if (choosing.empty())
    nest.transposed = transposedLoop(nest, nest.vector);
  else
    unroll(pool, nest, choosing);
  if (nest.transposed.isConstant())
    unrollWindows(pool, nest);
  for (const Size &last : {nest.transposed, nest.vector})
    std::ranges::stable_partition(nest.loops, [&](const Size &loop) { return loop != last; });
  std::ranges::stable_partition(nest.loops, [&](const Size &loop) { return isRow(nest, loop); });

  holdInvariants(nest);
  interleave(nest, lanes);
  lanes *= nest.interleaved;

  int64_t iterations = 1;
  for (const Size &loop : nest.loops) {
    if (iterations >= iterationsToShare || nest.ranged == maxRangedLoops || isPinned(nest, loop) ||
        (nest.rowVariables && !isRow(nest, loop)))
      break;
    ++nest.ranged;
    const Size pieces =
        loop == nest.vector || loop == nest.transposed ? extentOf(loop) / lanes : extentOf(loop);
    iterations *= pieces.isConstant() ? std::max<int64_t>(pieces.offset(), 1) : 1;
  }
}

void interleave(Nest &nest, int lanes, int64_t alignment) {
  if (!nest.transposed.isConstant() || !nest.unrolled.empty() || nest.limit ||
      !nest.serial.isConstant())
    return;
  Shape vectorLoops{nest.vector};
  bool waits = false;
  walk(nest.value, [&](Expr node) {
    if (node->kind == Kind::Reduce && !node->uses(nest.vector))
      vectorLoops.push_back(node->sizes.back());
    waits |=
        node->kind == Kind::Reduce ||
        (node->kind == Kind::Apply && widened(node->type) == DType::F32 &&
         llvm::is_contained({Opcode::Exp, Opcode::Log, Opcode::Logistic, Opcode::Tanh, Opcode::Erf},
                            node->opcode));
    return true;
  });
  auto fills = [&](int64_t width) {
    return alignment % width == 0 && llvm::all_of(vectorLoops, [&](const Size &loop) {
             auto padded = [&](int64_t to) {
               return estimate(ceilDivide(extentOf(loop), to) * to);
             };
             return loop.isConstant() || padded(width) <= padded(lanes) * toleratedPadding;
           });
  };
  while (waits && nest.interleaved < mostInterleaved &&
         fills(int64_t{2} * nest.interleaved * lanes))
    nest.interleaved *= 2;
}

void grantLicences(Pool &pool, Nest &nest) {
  auto isProduct = [](Expr node) {
    return node->kind == Kind::Apply && node->opcode == Opcode::Multiply && isFloat(node->type) &&
           widened(node->type) == node->type;
  };
  auto isSum = [](Expr node) {
    while (node->kind == Kind::Apply && node->opcode == Opcode::Convert)
      node = node->operands.front();
    return isFloat(node->type) && ((node->kind == Kind::Reduce && node->opcode == Opcode::Add) ||
                                   (node->kind == Kind::Access && node->payload == scratchBuffer));
  };
  nest.value = pool.transform(nest.value, [&](Expr node) {
    if (node->kind == Kind::Apply && node->opcode == Opcode::Add && node->type == DType::F32)
      for (const auto &[one, other] : {std::pair(node->operands[0], node->operands[1]),
                                       std::pair(node->operands[1], node->operands[0])})
        if (one == pool.real(DType::F32, 1) && other->kind == Kind::Apply &&
            other->opcode == Opcode::Erf)
          return pool.apply(Opcode::Add, {one, pool.unrounded(other)});
    if (node->kind == Kind::Reduce && node->opcode == Opcode::Add && isProduct(node->operands[0]))
      return pool.reduce(Opcode::Add, node->sizes, pool.unrounded(node->operands[0]),
                         node->operands[1]);
    return isProduct(node) && llvm::any_of(node->operands, isSum) &&
                   llvm::none_of(node->operands, [](Expr x) { return x->kind == Kind::Constant; })
               ? pool.unrounded(node)
               : node;
  });
}

Size countOf(const Nest &nest, llvm::function_ref<bool(Expr)> counts) {
  auto costOfTree = [&](auto &self, llvm::ArrayRef<Expr> roots, const Size &count) -> Size {
    Size total = 0;
    walk(
        roots,
        [&](Expr node) {
          if (node->kind == Kind::Reduce)
            total = total + self(self, node->operands[0],
                                 iterationsOf(node->variables) * iterationsOf(node->sizes));
          else if (!node->variables.empty() && counts(node))
            total = total + count;
          return node->kind != Kind::Reduce;
        },
        Paths::Usual);
    return total;
  };
  return costOfTree(costOfTree, rootsOf(nest), iterationsOf(nest.loops));
}

} // namespace tilewright::host
