#pragma once

#include "dialect/elementwise.h"
#include "host/ir/index.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <unordered_set>

namespace tilewright::host {

struct Node;
/// A scalar expression. Equal expressions of one `Pool` are the same pointer.
using Expr = const Node *;

/// What `Access` names for a kernel's scratch memory.
inline constexpr int scratchBuffer = -1;

struct Node {
  enum class Kind : uint8_t {
    Constant, ///< `payload`: an integer, or the bits of a double.
    Index,    ///< `sizes[0]`, as an i64.
    Load,     ///< Stage `payload` at the index `sizes`.
    Access,   ///< Buffer `payload` at the byte offset `sizes[0]`: a load once layouts are known.
    Apply,    ///< `opcode` on `operands`. The `payload` is a licence, if it has one.
    Guard,    ///< `operands[0]` where no `sizes` is negative, else `operands[1]`. Only one is read.
    Reduce, ///< `operands[0]` over the variables `sizes`, by `opcode` with identity `operands[1]`.
    Let,    ///< `operands[0]` with the variable `sizes[0]` set to the i64 `operands[1]`.
    Fallback, ///< `operands[0]` where that is finite, else `operands[1]`, which is seldom computed.
  };

  /// For a conversion whose result is known to be exact, a product that may fuse with a sum, or an
  /// error function that is added to 1.
  static constexpr int64_t mayNotRound = 1;
  /// For the rounding of a product's sums to bf16: subnormals may become zero.
  static constexpr int64_t mayFlush = 2;

  Kind kind;
  DType type;
  Opcode opcode = {};
  int64_t payload = 0;
  Shape sizes;
  llvm::SmallVector<Expr, 3> operands;

  // These follow from the above.
  Shape variables; ///< The free ones, by id.
  bool symbolic = false;

  bool binds() const { return kind == Kind::Reduce || kind == Kind::Let; }
  bool uses(const Size &variable) const;
};

/// `Usual` leaves out what a `Fallback` seldom computes, and is for judging speed.
enum class Paths : uint8_t { All, Usual };

/// Calls `visit` once on each node of `roots`, before its operands, which it skips if it gets
/// false.
void walk(llvm::ArrayRef<Expr> roots, llvm::function_ref<bool(Expr)> visit,
          Paths paths = Paths::All);
/// The nodes of `root` that are of `kind`.
llvm::SmallVector<Expr> findAll(Expr root, Node::Kind kind, Paths paths = Paths::All);

/// Owns the expressions and variables of one program.
class Pool {
public:
  Size variable(const Size &extent);
  Shape variables(llvm::ArrayRef<Size> extents);
  /// One more than the highest symbol that any expression or variable has used.
  int symbols() const { return symbols_; }
  void noteSymbols(const Size &size);

  Expr real(DType type, double value);
  Expr integer(DType type, int64_t value);
  Expr zero(DType type) { return integer(type, 0); }
  Expr index(const Size &value);
  Expr load(DType type, int stage, Shape index);
  Expr access(DType type, int buffer, const Size &offset);
  /// The result's type is by the op's row.
  Expr apply(Opcode opcode, llvm::ArrayRef<Expr> operands);
  Expr convert(Expr value, DType type, Opcode opcode = Opcode::Convert);
  Expr licensed(Expr applied, int64_t licence);
  Expr unrounded(Expr applied) { return licensed(applied, Node::mayNotRound); }
  Expr guard(Shape conditions, Expr inside, Expr outside);
  Expr reduce(Opcode combiner, Shape variables, Expr element, Expr identity);
  Expr let(const Size &variable, Expr value, Expr body);
  Expr fallback(Expr quick, Expr careful);

  /// Rebuilds `root` from the leaves up, passing each node through `change`.
  Expr transform(Expr root, llvm::function_ref<Expr(Expr)> change);
  /// A variable that `root` binds may be replaced too, by a formula in new variables that runs
  /// over the same values.
  Expr substitute(Expr root, const Substitution &substitution);

private:
  /// Simplifies `node`, and gives the one copy of it.
  Expr make(Node node);

  struct Hash {
    size_t operator()(const Node &node) const;
  };
  struct Equal {
    bool operator()(const Node &a, const Node &b) const;
  };
  std::unordered_set<Node, Hash, Equal> nodes_;
  int variables_ = 0, symbols_ = 0;
};

} // namespace tilewright::host
