#include "tilewright/size.h"

#include "tilewright/error.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tilewright {
namespace {

using Kind = Size::Atom::Kind;
using Factors = std::vector<Size::Factor>;

[[noreturn, gnu::cold]] void overflow(int64_t a, const char *sign, int64_t b) {
  throw Error(message("a size overflows 64 bits: ", a, sign, b));
}

int64_t add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum))
    overflow(a, " + ", b);
  return sum;
}

int64_t multiply(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result))
    overflow(a, " * ", b);
  return result;
}

int64_t floorDivide(int64_t a, int64_t b) { return b <= 0 ? 0 : a / b - (a % b < 0 ? 1 : 0); }

std::strong_ordering compareAtoms(const Size::Factor &a, const Size::Factor &b) {
  if (a == b)
    return std::strong_ordering::equal;
  if (auto order = std::tie(a->kind, a->id, a->weight) <=> std::tie(b->kind, b->id, b->weight);
      order != 0)
    return order;
  if (a->kind != Kind::Quotient)
    return a->extent.compare(b->extent);
  auto order = a->divisor.compare(b->divisor);
  return order != 0 ? order : a->numerator.compare(b->numerator);
}

bool atomBefore(const Size::Factor &a, const Size::Factor &b) { return compareAtoms(a, b) < 0; }

/// Graded lexicographic, highest degree first. Multiplying keeps it, so long division ends.
std::strong_ordering compareMonomials(const Factors &a, const Factors &b) {
  if (a.size() != b.size())
    return b.size() <=> a.size();
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(),
                                                compareAtoms);
}

Size monomial(int64_t coefficient, const Factors &factors) {
  Size result = coefficient;
  for (const auto &factor : factors)
    result = result * Size(factor);
  return result;
}

bool hasVariable(const Size &size) {
  bool found = false;
  size.forEachAtom([&](const Size::Atom &atom) { found |= atom.kind == Kind::Variable; });
  return found;
}

/// The least or greatest value as the variables range, in terms of the symbols.
std::optional<Size> bound(const Size &size, bool upper) {
  Size total = size.offset();
  for (const auto &term : size.terms()) {
    const bool high = upper == (term.coefficient > 0);
    Size value = term.coefficient;
    for (const auto &factor : term.factors) {
      if (factor->kind == Kind::Variable) {
        value = value * (high ? factor->extent - 1 : 0);
      } else if (factor->kind == Kind::Quotient && hasVariable(factor->numerator)) {
        auto numerator = bound(factor->numerator, high);
        if (!numerator || !factor->numerator.isNonNegative())
          return std::nullopt;
        value = value * (*numerator / factor->divisor);
      } else {
        value = value * Size(factor);
      }
    }
    total = total + value;
  }
  return total;
}

bool isBelow(const Size &size, const Size &limit) {
  return size.isNonNegative() && (limit - 1 - size).isNonNegative();
}

/// Long division: a quotient and a rest with `a == quotient * b + rest`.
std::pair<Size, Size> divideTerms(Size rest, const Size &b) {
  const Size::Term lead = b.isConstant() ? Size::Term{b.offset(), {}} : b.terms().front();
  Size quotient = b.isConstant() ? floorDivide(rest.offset(), b.offset()) : 0;
  rest = rest - quotient * b;
  for (;;) {
    auto terms = rest.terms();
    auto term = std::ranges::find_if(terms, [&](const Size::Term &candidate) {
      return candidate.coefficient % lead.coefficient == 0 &&
             std::ranges::includes(candidate.factors, lead.factors, atomBefore);
    });
    if (term == terms.end())
      return {quotient, rest};
    Factors others;
    std::ranges::set_difference(term->factors, lead.factors, std::back_inserter(others),
                                atomBefore);
    const Size step = monomial(term->coefficient / lead.coefficient, others);
    quotient = quotient + step;
    rest = rest - step * b;
  }
}

/// Uses `(g * high + low) / (g * d) == high / d` where `low` is in `[0, g)`.
std::optional<Size> cancelCommonFactor(const Size &a, const Size &b) {
  if (!b.isConstant() && (b.terms().size() != 1 || b.offset() != 0))
    return std::nullopt;
  const Size::Term divisor = b.isConstant() ? Size::Term{b.offset(), {}} : b.terms().front();
  for (const auto &term : a.terms()) {
    Factors shared;
    std::ranges::set_intersection(term.factors, divisor.factors, std::back_inserter(shared),
                                  atomBefore);
    const Size common = monomial(std::gcd(term.coefficient, divisor.coefficient), shared);
    if (common == 1 || common == b)
      continue;
    if (auto [high, low] = divideTerms(a, common); isBelow(low, common))
      return high / divideTerms(b, common).first;
  }
  return std::nullopt;
}

} // namespace

Size::Size(int64_t offset, std::vector<Term> terms) : offset_(offset) {
  std::ranges::sort(terms, [](const Term &a, const Term &b) {
    return compareMonomials(a.factors, b.factors) < 0;
  });
  std::vector<Term> merged;
  for (auto &term : terms) {
    if (!merged.empty() && compareMonomials(merged.back().factors, term.factors) == 0)
      merged.back().coefficient = add(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term &term) { return term.coefficient == 0; });
  if (!merged.empty())
    terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Size::Size(const Factor &factor) : Size(0, {{1, {factor}}}) {}

Size Size::symbol(int id) {
  return Size(std::make_shared<const Atom>(Atom{.kind = Kind::Symbol, .id = id}));
}

Size Size::variable(int id, const Size &extent) {
  if (extent == 1)
    return 0;
  return Size(
      std::make_shared<const Atom>(Atom{.kind = Kind::Variable, .id = id, .extent = extent}));
}

const Size::Atom *Size::atom() const {
  if (offset_ != 0 || terms().size() != 1)
    return nullptr;
  const Term &term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
}

Size operator+(const Size &a, const Size &b) {
  const int64_t offset = add(a.offset_, b.offset_);
  if (a.isConstant() || b.isConstant()) {
    Size sum = a.isConstant() ? b : a;
    sum.offset_ = offset;
    return sum;
  }
  std::vector<Size::Term> terms = *a.terms_;
  terms.insert(terms.end(), b.terms_->begin(), b.terms_->end());
  return {offset, std::move(terms)};
}

Size operator*(const Size &a, const Size &b) {
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  std::vector<Size::Term> terms;
  for (const auto &left : a.terms()) {
    if (b.offset_ != 0)
      terms.push_back({multiply(left.coefficient, b.offset_), left.factors});
    for (const auto &right : b.terms()) {
      Factors factors;
      std::ranges::merge(left.factors, right.factors, std::back_inserter(factors), atomBefore);
      terms.push_back({multiply(left.coefficient, right.coefficient), std::move(factors)});
    }
  }
  if (a.offset_ != 0)
    for (const auto &right : b.terms())
      terms.push_back({multiply(right.coefficient, a.offset_), right.factors});
  return {multiply(a.offset_, b.offset_), std::move(terms)};
}

Size operator/(const Size &a, const Size &b) {
  if (b.isConstant() && (a.isConstant() || b.offset_ <= 0))
    return floorDivide(a.offset_, b.offset_);
  if (b == 1)
    return a;
  auto [quotient, rest] = divideTerms(a, b);
  if (rest == 0 || isBelow(rest, b))
    return quotient;
  const Size bare = rest - rest.offset_;
  if (const auto *inner = bare.atom(); inner && inner->kind == Kind::Quotient)
    return quotient + (inner->numerator + inner->divisor * rest.offset_) / (inner->divisor * b);
  if (auto cancelled = cancelCommonFactor(rest, b))
    return quotient + *cancelled;
  return quotient + Size(std::make_shared<const Size::Atom>(
                        Size::Atom{.kind = Kind::Quotient,
                                   .numerator = rest,
                                   .divisor = b,
                                   .weight = 1 + rest.weight() + b.weight()}));
}

std::strong_ordering Size::compare(const Size &other) const {
  if (offset_ != other.offset_ || terms_ == other.terms_)
    return offset_ <=> other.offset_;
  return std::lexicographical_compare_three_way(
      terms().begin(), terms().end(), other.terms().begin(), other.terms().end(),
      [](const Term &a, const Term &b) {
        return a.coefficient != b.coefficient ? a.coefficient <=> b.coefficient
                                              : compareMonomials(a.factors, b.factors);
      });
}

size_t Size::hash() const {
  auto result = static_cast<size_t>(offset_);
  auto mix = [&](size_t value) { result = (result ^ value) * 0x100000001b3 + 1; };
  for (const auto &term : terms()) {
    mix(term.coefficient);
    for (const auto &factor : term.factors)
      mix(factor->kind == Kind::Quotient ? factor->numerator.hash() : factor->id);
  }
  return result;
}

int64_t Size::weight() const {
  int64_t total = 0;
  for (const auto &term : terms())
    for (const auto &factor : term.factors)
      total += factor->weight;
  return total;
}

bool Size::isNonNegative() const {
  const auto least = bound(*this, /*upper=*/false);
  return least && least->offset_ >= 0 && std::ranges::all_of(least->terms(), [](const Term &term) {
           return term.coefficient > 0 && std::ranges::all_of(term.factors, [](const Factor &f) {
                    return f->kind != Kind::Quotient || f->numerator.isNonNegative();
                  });
         });
}

void Size::forEachAtom(const std::function<void(const Atom &)> &visit) const {
  for (const auto &term : terms())
    for (const auto &factor : term.factors) {
      visit(*factor);
      factor->numerator.forEachAtom(visit);
      factor->divisor.forEachAtom(visit);
    }
}

Size Size::substitute(const std::function<std::optional<Size>(const Atom &)> &replace) const {
  Size total = offset_;
  for (const auto &term : terms()) {
    Size value = term.coefficient;
    for (const auto &factor : term.factors) {
      if (factor->kind == Kind::Quotient)
        value =
            value * (factor->numerator.substitute(replace) / factor->divisor.substitute(replace));
      else if (auto replacement = replace(*factor))
        value = value * *replacement;
      else
        value = value * Size(factor);
    }
    total = total + value;
  }
  return total;
}

int64_t Size::evaluate(std::span<const int64_t> symbols, std::span<const int64_t> variables) const {
  int64_t total = offset_;
  for (const auto &term : terms()) {
    int64_t value = term.coefficient;
    for (const auto &factor : term.factors) {
      if (factor->kind == Kind::Quotient) {
        value = multiply(value, floorDivide(factor->numerator.evaluate(symbols, variables),
                                            factor->divisor.evaluate(symbols, variables)));
        continue;
      }
      const auto values = factor->kind == Kind::Symbol ? symbols : variables;
      if (factor->id >= std::ssize(values))
        throw Error(message("the size s", factor->id, " has no value"));
      value = multiply(value, values[factor->id]);
    }
    total = add(total, value);
  }
  return total;
}

std::ostream &operator<<(std::ostream &stream, const Size &size) {
  const char *plus = "";
  for (const auto &term : size.terms()) {
    stream << std::exchange(plus, " + ");
    if (term.coefficient != 1)
      stream << term.coefficient << '*';
    const char *times = "";
    for (const auto &factor : term.factors) {
      stream << std::exchange(times, "*");
      if (factor->kind == Kind::Quotient)
        stream << "((" << factor->numerator << ")/(" << factor->divisor << "))";
      else
        stream << (factor->kind == Kind::Symbol ? 's' : 'i') << factor->id;
    }
  }
  if (size.offset() != 0 || size.isConstant())
    stream << plus << size.offset();
  return stream;
}

Size product(std::span<const Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies<>());
}

std::ostream &operator<<(std::ostream &stream, const Shape &shape) {
  const char *comma = "";
  stream << '[';
  for (const Size &size : shape)
    stream << std::exchange(comma, ", ") << size;
  return stream << ']';
}

} // namespace tilewright
