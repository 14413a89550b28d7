#include "host/codegen/elementwise.h"
#include "host/codegen/generators.h"
#include "host/codegen/index_writer.h"
#include "host/codegen/tile_kernel.h"
#include "runtime/memory.h"

#include <llvm/ADT/ScopedHashTable.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <bit>
#include <cmath>

namespace tilewright::host {
namespace {

using Kind = Node::Kind;
using Body = llvm::function_ref<Values(const Values &)>;

/// A sum starts afresh after this many terms, so that its rounding error doesn't grow with its
/// length.
constexpr int64_t sumBlock = 128;

/// With fewer guards, a second version of the loop body gains too little.
constexpr size_t guardsWorthVersion = 4;

/// How far along its row a transposing load prefetches. Nearer is too late; farther is evicted.
constexpr int64_t transposedPrefetchBytes = 192;

/// Writes a nest. An expression is computed in the outermost loop in which its variables are known,
/// as a vector if it depends on the vector loop and as a scalar if not.
class NestWriter : IndexWriter {
public:
  NestWriter(const Nest &nest, const Machine &machine, const std::string &name,
             llvm::Module &module)
      : IndexWriter(nest, machine, name, module), machine_(machine) {}

  void write() {
    for (const Store &each : nest_.stores())
      values_.push_back(each.value);
    if (nest_.tile)
      return writeTile(*nest_.tile);
    loadArguments();
    Shape loops = nest_.loops;
    std::erase_if(loops, [&](const Size &loop) {
      return loop.isConstant() ||
             (!nest_.transposed.isConstant() && (loop == nest_.vector || loop == nest_.transposed));
    });
    writeLoops(loops);
  }

private:
  using Scope = llvm::ScopedHashTableScope<Expr, Lanes>;

  void loadArguments() {
    for (auto [slot, buffer] : llvm::enumerate(buffersOf(nest_))) {
      llvm::Value *id = ir_.CreateLoad(
          ir_.getInt32Ty(), ir_.CreateConstGEP1_64(ir_.getInt32Ty(), f_.argument(1), slot));
      buffers_[buffer] =
          ir_.CreateLoad(ir_.getPtrTy(), ir_.CreateGEP(ir_.getPtrTy(), f_.argument(0), id));
    }
    buffers_[scratchBuffer] = f_.argument(4);
    for (auto [position, loop] :
         llvm::enumerate(llvm::ArrayRef(nest_.loops).take_front(nest_.ranged))) {
      const auto start = static_cast<int64_t>(2 * position * sizeof(int64_t));
      ranges_[idOf(loop)] = {f_.loadInteger(f_.argument(3), start),
                             f_.loadInteger(f_.argument(3), start + int64_t{sizeof(int64_t)})};
    }
  }

  // Loops.

  std::pair<Lanes, Lanes> rangeOf(const Size &loop) {
    if (auto given = ranges_.find(idOf(loop)); given != ranges_.end())
      return given->second;
    const Lanes extent = index(extentOf(loop));
    return {f_.integer(0),
            nest_.limit && loop == nest_.loops.back() ? min(extent, index(*nest_.limit)) : extent};
  }

  bool mayHaveTail(const Size &loop) const {
    return extentOf(loop) % lanes_ != 0 ||
           (ranges_.contains(idOf(loop)) && !nest_.rangesAreAligned) ||
           (nest_.limit && loop == nest_.loops.back());
  }

  Values with(const Size &variable, const Lanes &value, llvm::function_ref<Values()> body) {
    const Scope scope(known_);
    variables_[idOf(variable)] = value;
    Values result = body();
    variables_.erase(idOf(variable));
    return result;
  }

  Values withVector(const Size &loop, const Lanes &first, llvm::Value *mask,
                    llvm::function_ref<Values()> body) {
    Vector vector;
    vector.loop = loop;
    vector.mask = mask;
    vector.values[idOf(loop)] = first + laneNumbers(DType::I64);
    std::swap(vector_, vector);
    Values result = with(loop, first, body);
    std::swap(vector_, vector);
    return result;
  }

  Values scalarLoop(const Size &loop, const Values &carried, Body body) {
    const auto [begin, end] = rangeOf(loop);
    return f_.loop(begin, end, 1, carried, [&](const Lanes &counter, const Values &values) {
      return with(loop, counter, [&] { return body(values); });
    });
  }

  /// Whole vectors, and then the rest under a mask.
  Values vectorLoop(const Size &loop, Values carried, Body body) {
    const auto [begin, end] = rangeOf(loop);
    auto writeVector = [&](const Lanes &first, llvm::Value *mask, const Values &values) {
      return withVector(loop, first, mask, [&] { return body(values); });
    };
    const Lanes rest = mayHaveTail(loop) ? end - ((end - begin) & (lanes_ - 1)) : end;
    if (!(lanes_ - 1 - extentOf(loop)).isNonNegative())
      carried =
          f_.loop(begin, rest, lanes_, carried, [&](const Lanes &first, const Values &values) {
            return writeVector(first, nullptr, values);
          });
    if (!mayHaveTail(loop))
      return carried;
    return f_.branch(
        rest < end, [&] { return writeVector(rest, firstLanes(end - rest), carried); },
        [&] { return carried; });
  }

  void writeLoops(llvm::ArrayRef<Size> loops) {
    const Scope scope(known_);
    if (loops.empty() && nest_.indirect)
      return storeIndirectly(*nest_.indirect);
    if (loops.empty() && nest_.transposed.isConstant())
      return store();
    hoist(values_);
    if (loops.empty())
      return writeTransposingLoops();
    auto inner = [&](const Values &) {
      writeLoops(loops.drop_front());
      return Values();
    };
    if (loops.front() == nest_.vector)
      vectorLoop(loops.front(), {}, inner);
    else
      scalarLoop(loops.front(), {}, inner);
  }

  /// The loops over batch, row and column, unrolled around the sums. What a column's rows share is
  /// loaded once.
  void writeTile(const Tile &tile) {
    const Values sums = multiplyTile(tile, machine_, f_, f_.argument(4));
    const auto accesses = findAll(nest_.value, Kind::Access);
    const Expr sum =
        *llvm::find_if(accesses, [](Expr access) { return access->payload == scratchBuffer; });
    loadArguments();
    const Size &batch = nest_.loops[0], &row = nest_.loops[1], &column = nest_.loops[2];
    if (!batch.isConstant())
      variables_[idOf(batch)] = rangeOf(batch).first;
    const auto [begin, end] = rangeOf(column);
    for (int vector = 0; vector < tile.vectors; ++vector) {
      const Lanes first = begin + vector * lanes_;
      const bool isMasked = vector + 1 == tile.vectors && mayHaveTail(column);
      withVector(column, first, isMasked ? firstLanes(end - first) : nullptr, [&] {
        hoist(values_);
        for (int offset = 0; offset < tile.rows; ++offset)
          with(row, rangeOf(row).first + offset, [&] {
            known_.insert(sum, {&ir_, sums[offset * tile.vectors + vector], sum->type});
            store();
            return Values();
          });
        return Values();
      });
    }
  }

  /// The last two loops, in square tiles. Each load that runs along the outer one is read in its
  /// own direction and turned in registers.
  void writeTransposingLoops() {
    const Size &outer = nest_.transposed;
    const auto [begin, end] = rangeOf(outer);
    const auto loads = transposableLoads(nest_.value, nest_.vector, outer);
    f_.loop(begin, end, lanes_, {}, [&](const Lanes &first, const Values &) {
      const Lanes count = mayHaveTail(outer) ? min(end - first, lanes_) : f_.integer(lanes_);
      return vectorLoop(nest_.vector, {}, [&](const Values &) {
        const Values tiles = with(outer, first, [&] {
          return llvm::map_to_vector<4>(loads,
                                        [&](Expr load) { return loadTransposed(load, count); });
        });
        return f_.loop(f_.integer(0), count, 1, {}, [&](const Lanes &row, const Values &) {
          return with(outer, first + row, [&] {
            for (auto [load, tile] : llvm::zip(loads, tiles)) {
              llvm::Type *type = memoryType(ir_, load->type, lanes_);
              known_.insert(
                  load, fromMemory(ir_, ir_.CreateLoad(type, ir_.CreateGEP(type, tile, row.value)),
                                   load->type));
            }
            store();
            return Values();
          });
        });
      });
    });
  }

  /// Gives stack memory that holds a vector for each of the next `count` steps of the transposed
  /// loop.
  llvm::Value *loadTransposed(Expr load, const Lanes &count) {
    llvm::Type *type = memoryType(ir_, load->type, lanes_);
    llvm::Value *mask = mayHaveTail(nest_.transposed) ? firstLanes(count) : nullptr;
    const int id = idOf(nest_.vector);
    const Lanes first = variables_[id], last = rangeOf(nest_.vector).second - 1;
    Values rows;
    for (int lane = 0; lane < lanes_; ++lane) {
      variables_[id] = vector_.mask ? min(first + lane, last) : first + lane;
      llvm::Value *address = addressOf(load);
      rows.push_back(loadVector(type, address, mask));
      // These are more streams than the hardware follows.
      f_.prefetch(f_.offset(address, f_.integer(transposedPrefetchBytes)));
    }
    variables_[id] = first;

    // Each round interleaves rows half the tile apart.
    llvm::SmallVector<int> low, high;
    for (int lane = 0; lane < lanes_; ++lane) {
      low.push_back(lane / 2 + lane % 2 * lanes_);
      high.push_back(low.back() + lanes_ / 2);
    }
    for (int round = 1; round < lanes_; round *= 2) {
      Values next;
      for (int row = 0; row < lanes_ / 2; ++row)
        for (const auto &half : {low, high})
          next.push_back(ir_.CreateShuffleVector(rows[row], rows[row + lanes_ / 2], half));
      rows = std::move(next);
    }
    llvm::Value *tile = f_.stackMemory(llvm::ArrayType::get(type, lanes_));
    for (auto [row, value] : llvm::enumerate(rows))
      ir_.CreateStore(value, ir_.CreateConstGEP1_64(type, tile, row));
    return tile;
  }

  // Memory.

  llvm::Value *addressOf(Expr access, Lane lane = Lane::First) {
    return f_.offset(buffers_.at(access->payload), index(offsetOf(access), lane));
  }

  llvm::Value *loadVector(llvm::Type *type, llvm::Value *address, llvm::Value *mask) {
    if (mask)
      return ir_.CreateMaskedLoad(type, address, llvm::Align(1), mask,
                                  llvm::Constant::getNullValue(type));
    return ir_.CreateAlignedLoad(type, address, llvm::Align(1));
  }

  void prefetchAhead(Expr access) {
    const Size stride = strideOf(offsetOf(access), nest_.aheadLoop).value_or(0) * nest_.ahead;
    if (stride == 0 || access->payload == scratchBuffer)
      return;
    const int64_t bytes =
        int64_t{isDense(access) && varies(access) ? lanes_ : 1} * byteWidth(access->type);
    for (int64_t line = 0; line < bytes; line += cacheLine)
      f_.prefetch(f_.offset(addressOf(access), index(stride + line)));
  }

  /// One wide load, of which every `stride`th element is kept.
  Lanes loadStrided(Expr access, int stride) {
    llvm::Value *mask = vector_.mask ? vector_.mask : (f_.integer(0) == 0).spread(lanes_).value;
    llvm::SmallVector<int> spread, kept;
    for (int element = 0; element < lanes_ * stride; ++element)
      spread.push_back(element % stride == 0 ? element / stride : lanes_);
    for (int lane = 0; lane < lanes_; ++lane)
      kept.push_back(lane * stride);
    llvm::Value *wide = loadVector(
        memoryType(ir_, access->type, lanes_ * stride), addressOf(access),
        ir_.CreateShuffleVector(mask, llvm::Constant::getNullValue(mask->getType()), spread));
    return fromMemory(ir_, ir_.CreateShuffleVector(wide, kept), access->type);
  }

  Lanes load(Expr access) {
    prefetchAhead(access);
    llvm::Type *type = memoryType(ir_, access->type, varies(access) ? lanes_ : 0);
    if (!varies(access) || isDense(access))
      return fromMemory(
          ir_, loadVector(type, addressOf(access), varies(access) ? vector_.mask : nullptr),
          access->type);
    if (const auto stride = smallStrideOf(access, vector_.loop);
        stride && vector_.values.size() == 1)
      return loadStrided(access, *stride);
    return fromMemory(ir_,
                      ir_.CreateMaskedGather(type, addressOf(access, Lane::Each), llvm::Align(1),
                                             vector_.mask, llvm::Constant::getNullValue(type)),
                      access->type);
  }

  /// Where there is much padding to mind, the interior has a version of its own without any.
  void store() {
    llvm::SmallVector<Expr> guards;
    walk(values_, [&](Expr node) {
      if (node->kind == Kind::Guard && node->operands[1]->kind == Kind::Constant &&
          known_.count(node) == 0 &&
          llvm::none_of(node->sizes, [&](const Size &size) { return uses(size, vector_.loop); }))
        guards.push_back(node);
      return node->kind == Kind::Apply;
    });
    auto write = [&](llvm::ArrayRef<Expr> passed) {
      const Scope scope(known_);
      passed_.insert(passed.begin(), passed.end());
      for (const Store &each : nest_.stores())
        store(each.destination, emit(each.value));
      passed_.clear();
      return Values();
    };
    if (guards.size() < guardsWorthVersion) {
      write({});
      return;
    }
    Shape conditions;
    for (const Expr guard : guards)
      llvm::copy_if(guard->sizes, std::back_inserter(conditions),
                    [&](const Size &size) { return !llvm::is_contained(conditions, size); });
    f_.branch(allHold(conditions), [&] { return write(guards); }, [&] { return write({}); });
  }

  void storeIndirectly(const Indirection &indirect) {
    const Lanes position = emit(indirect.value);
    auto write = [&] {
      store();
      return Values();
    };
    f_.branch(
        position >= 0, [&] { return with(indirect.variable, position, write); },
        [] { return Values(); }, /*isLikely=*/true);
  }

  void store(Expr access, const Lanes &computed) {
    prefetchAhead(access);
    llvm::Value *value = toMemory(computed.spread(varies(access) ? lanes_ : 0));
    if (varies(access) && !isDense(access))
      ir_.CreateMaskedScatter(value, addressOf(access, Lane::Each), llvm::Align(1), vector_.mask);
    else if (vector_.mask && (!nest_.limit || extentOf(nest_.loops.back()) % lanes_ != 0))
      ir_.CreateMaskedStore(value, addressOf(access), llvm::Align(1), vector_.mask);
    else
      ir_.CreateAlignedStore(value, addressOf(access), llvm::Align(1));
  }

  // Expressions.

  /// Computes the parts of `roots` that the loops still to come don't change.
  void hoist(llvm::ArrayRef<Expr> roots) {
    walk(
        roots,
        [&](Expr node) {
          const bool ready = llvm::all_of(
              node->variables, [&](const Size &v) { return variables_.contains(idOf(v)); });
          if (ready)
            emit(node);
          return !ready && node->kind != Kind::Guard;
        },
        Paths::Usual);
  }

  Lanes emit(Expr node) {
    if (known_.count(node) != 0)
      return known_.lookup(node);
    const Lanes value = compute(node);
    known_.insert(node, value);
    return value;
  }

  Lanes compute(Expr node) {
    switch (node->kind) {
    case Kind::Constant:
      if (isFloat(node->type))
        return Lanes{&ir_, nullptr, node->type}.like(std::bit_cast<double>(node->payload));
      return {&ir_, ir_.CreateTrunc(ir_.getInt64(node->payload), registerType(ir_, node->type)),
              node->type};
    case Kind::Index:
      return index(node->sizes.front(), Lane::Each);
    case Kind::Access:
      return load(node);
    case Kind::Apply:
      if (node->payload == Node::mayFlush && machine_.bf16Dot && varies(node))
        return roundedByInstruction(emit(node->operands[0]));
      return emitElementwise(
          node->opcode, llvm::map_to_vector<3>(node->operands, [&](Expr x) { return emit(x); }),
          node->type,
          node->payload == Node::mayNotRound ? Rounding::Optional : Rounding::AsWritten);
    case Kind::Guard:
      return guard(node);
    case Kind::Reduce:
      return reduce(node);
    case Kind::Let:
      return let(node);
    case Kind::Fallback:
      return fallback(node);
    case Kind::Load:
      break;
    }
    llvm_unreachable("the planner turns every load into an access");
  }

  Lanes let(Expr node) {
    const Lanes value = emit(node->operands[1]);
    const int id = idOf(node->sizes.front());
    if (varies(node->operands[1]))
      vector_.values[id] = value;
    const Values result =
        with(node->sizes.front(), value, [&] { return Values{emit(node->operands[0]).value}; });
    vector_.values.erase(id);
    return {&ir_, result.front(), node->type};
  }

  Lanes fallback(Expr node) {
    const Lanes quick = emit(node->operands[0]).spread(varies(node) ? lanes_ : 0);
    const Lanes finite = abs(quick) < HUGE_VAL;
    auto careful = [&] {
      const Scope scope(known_);
      return Values{select(finite, quick, emit(node->operands[1])).value};
    };
    const Lanes all = varies(node) ? finite.with(ir_.CreateAndReduce(finite.value)) : finite;
    return quick.with(
        f_.branch(all, [&] { return Values{quick.value}; }, careful, /*isLikely=*/true).front());
  }

  Lanes guard(Expr node) {
    const unsigned lanes = varies(node) ? lanes_ : 0;
    auto side = [&](int operand) {
      const Scope scope(known_);
      return Values{emit(node->operands[operand]).spread(lanes).value};
    };
    if (passed_.contains(node))
      return emit(node->operands[0]);
    const Lanes inside = allHold(node->sizes);
    if (inside.count() == 0)
      return {
          &ir_,
          f_.branch(inside, [&] { return side(0); }, [&] { return side(1); }).front(), node->type};

    // Each side runs under its own mask. One that has scalar loads must not run if that is empty.
    auto masked = [&](int operand, const Lanes &lanesOfSide) -> Lanes {
      if (node->operands[operand]->kind == Kind::Constant)
        return emit(node->operands[operand]);
      llvm::Value *outer = vector_.mask;
      vector_.mask = outer ? ir_.CreateAnd(outer, lanesOfSide.value) : lanesOfSide.value;
      const bool allMasked = llvm::all_of(findAll(node->operands[operand], Kind::Access),
                                          [&](Expr access) { return varies(access); }) &&
                             findAll(node->operands[operand], Kind::Guard).empty();
      const Values value = f_.branch(
          allMasked ? inside.like(1) : inside.with(ir_.CreateOrReduce(vector_.mask)),
          [&] { return side(operand); },
          [&] {
            return Values{llvm::Constant::getNullValue(registerType(ir_, node->type, lanes))};
          });
      vector_.mask = outer;
      return {&ir_, value.front(), node->type};
    };
    const Lanes a = masked(0, inside);
    return select(inside, a, masked(1, ~inside));
  }

  /// If it varies, each lane has its own total. If not, its last loop runs in vectors.
  Lanes reduce(Expr node) {
    const bool acrossLanes = !varies(node);
    Vector outer;
    if (acrossLanes)
      std::swap(vector_, outer);
    auto combine = [&](const Lanes &a, const Lanes &b) {
      return emitElementwise(node->opcode, {a, b}, node->type);
    };
    const Lanes identity = emit(node->operands[1]).spread(lanes_);
    Lanes total = identity;

    auto writeLoop = [&](auto &self, llvm::ArrayRef<Size> loops, const Values &carried) -> Values {
      const Scope scope(known_);
      hoist(node->operands[0]);
      if (loops.empty()) {
        llvm::Value *next = combine(total.with(carried[0]), emit(node->operands[0])).value;
        return {acrossLanes && vector_.mask ? ir_.CreateSelect(vector_.mask, next, carried[0])
                                            : next};
      }
      auto inner = [&](const Values &values) { return self(self, loops.drop_front(), values); };
      const Size &loop = loops.front();
      const int64_t step = acrossLanes && loops.size() == 1 ? lanes_ : 1, block = sumBlock * step;
      auto run = [&](const Values &from) {
        return step > 1 ? vectorLoop(loop, from, inner) : scalarLoop(loop, from, inner);
      };
      if (node->opcode != Opcode::Add || !isFloat(node->type) ||
          (block - extentOf(loop)).isNonNegative())
        return run(carried);
      const Lanes end = index(extentOf(loop));
      return f_.loop(f_.integer(0), end, block, carried,
                     [&](const Lanes &first, const Values &sum) {
                       ranges_[idOf(loop)] = {first, min(first + static_cast<double>(block), end)};
                       const Values part = run({identity.value});
                       ranges_.erase(idOf(loop));
                       return Values{combine(total.with(sum[0]), total.with(part[0])).value};
                     });
    };
    total.value = writeLoop(writeLoop, node->sizes, {total.value}).front();
    if (!acrossLanes)
      return total;

    std::swap(vector_, outer);
    for (int half = lanes_ / 2; half > 0; half /= 2) {
      auto part = [&](int first) {
        return total.with(
            ir_.CreateShuffleVector(total.value, llvm::to_vector(llvm::seq(first, first + half))));
      };
      total = combine(part(0), part(half));
    }
    return total.with(ir_.CreateExtractElement(total.value, uint64_t{0}));
  }

  const Machine &machine_;
  llvm::SmallVector<Expr> values_; ///< Those that are stored.
  llvm::SmallDenseMap<int64_t, llvm::Value *> buffers_;
  llvm::SmallDenseMap<int, std::pair<Lanes, Lanes>> ranges_;

  llvm::SmallPtrSet<Expr, 16> passed_; ///< Guards that are known to hold.
  llvm::ScopedHashTable<Expr, Lanes> known_;
};

} // namespace

void generate(const Nest &nest, const Machine &machine, const std::string &name,
              llvm::Module &module) {
  NestWriter(nest, machine, name, module).write();
}

} // namespace tilewright::host
