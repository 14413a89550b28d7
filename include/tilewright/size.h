#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tilewright {

/// An integer known at compile time as a formula: a polynomial over a program's size symbols, loop
/// variables and floor quotients. It serves for dimensions, strides and indices alike.
///
/// The form is canonical, so `==` proves equality. A remainder is stored as `x - d * (x / d)`,
/// which lets an index that one reshape splits and another joins cancel by plain arithmetic.
class Size {
public:
  struct Atom;
  using Factor = std::shared_ptr<const Atom>;
  struct Term {
    int64_t coefficient;
    std::vector<Factor> factors; ///< Sorted, and never empty.
  };

  Size(int64_t constant = 0) : offset_(constant) {}
  explicit Size(const Factor &factor);
  /// A size that is bound at each call. It is never negative.
  static Size symbol(int id);
  /// A loop variable that runs over `[0, extent)`. One of extent 1 is the constant 0.
  static Size variable(int id, const Size &extent);

  bool isConstant() const { return !terms_; }
  /// The constant term: the whole value if `isConstant()`.
  int64_t offset() const { return offset_; }
  /// The other terms, highest degree first.
  std::span<const Term> terms() const { return terms_ ? std::span(*terms_) : std::span<Term>(); }
  /// The atom that this is exactly, or null.
  const Atom *atom() const;

  friend Size operator+(const Size &a, const Size &b);
  friend Size operator*(const Size &a, const Size &b);
  /// Rounds toward negative infinity. The divisor must not be negative; zero gives zero.
  friend Size operator/(const Size &a, const Size &b);
  friend Size operator-(const Size &a, const Size &b) { return a + b * -1; }
  friend Size operator%(const Size &a, const Size &b) { return a - a / b * b; }
  friend bool operator==(const Size &a, const Size &b) { return std::is_eq(a.compare(b)); }
  friend std::ostream &operator<<(std::ostream &stream, const Size &size);

  /// An arbitrary total order of formulas, not of their values.
  std::strong_ordering compare(const Size &other) const;
  size_t hash() const;
  /// The number of atoms in the formula written out as a tree.
  int64_t weight() const;

  /// True only where it can be proved.
  bool isNonNegative() const;
  /// Calls `visit` on every atom, those inside quotients too.
  void forEachAtom(const std::function<void(const Atom &)> &visit) const;
  /// Replaces each symbol or variable for which `replace` has a value.
  Size substitute(const std::function<std::optional<Size>(const Atom &)> &replace) const;
  /// Symbols and variables are looked up by id. Throws `Error` if the value overflows.
  int64_t evaluate(std::span<const int64_t> symbols, std::span<const int64_t> variables = {}) const;

private:
  Size(int64_t offset, std::vector<Term> terms);

  int64_t offset_;
  std::shared_ptr<const std::vector<Term>> terms_;
};

struct Size::Atom {
  enum class Kind : uint8_t { Symbol, Variable, Quotient };
  Kind kind;
  int id = 0;
  Size extent;    ///< Of a variable.
  Size numerator; ///< Of a quotient.
  Size divisor;   ///< Of a quotient.
  int64_t weight = 1;
};

using Shape = std::vector<Size>;

Size product(std::span<const Size> sizes);
inline Size ceilDivide(const Size &a, const Size &b) { return (a + b - 1) / b; }
std::ostream &operator<<(std::ostream &stream, const Shape &shape);

} // namespace tilewright
