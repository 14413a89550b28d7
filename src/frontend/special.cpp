// Special functions, as series in f64.
#include "frontend/call.h"

#include <numbers>

namespace tilewright::aten {
namespace {

using std::numbers::pi;

Array sqrt(const Array &x) { return elementwise(Opcode::Sqrt, {x}); }
Array withSignOf(const Array &magnitude, const Array &x) {
  return select(x < 0, -magnitude, magnitude);
}

/// `1 + t1 + t2 + ...`, where each term is the one before times `x` and `ratio(k)`.
Array series(const Array &x, int terms, llvm::function_ref<double(double)> ratio) {
  Array sum = x.like(1);
  for (int k = terms; k > 0; --k)
    sum = sum * x * ratio(k) + 1;
  return sum;
}

/// The modified Bessel function of order 0 or 1. If `scaled`, times `exp(-|x|)`.
Array bessel(const Array &x, int order, bool scaled) {
  const Array size = abs(x);
  Array near = series(size * size, 40, [&](double k) { return 1 / (4 * k * (k + order)); });
  if (order == 1)
    near = near * size / 2;
  const Array far =
      series(1 / size, 24,
             [&](double k) { return ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k); }) *
      rsqrt(2 * pi * size);
  const Array value =
      select(size < 20, scaled ? near * exp(-size) : near, scaled ? far : far * exp(size));
  return order == 1 ? withSignOf(value, x) : value;
}

/// The `y >= 0` whose `erf` is `x`. `rest` is `1 - x`, which has the precision that `x` lacks
/// near 1.
Array inverseErf(const Array &x, const Array &rest) {
  // Winitzki's estimate is within 0.2%, and each of Halley's steps triples the digits.
  const Array logarithm = log(rest * (1 + x)) / 0.147,
              middle = 2 / (pi * 0.147) + logarithm * (0.147 / 2);
  Array y = select(x < 1e-3, x, sqrt(sqrt(middle * middle - logarithm) - middle));
  for (int step = 0; step < 3; ++step) {
    const Array error =
        select(x < 0.5, elementwise(Opcode::Erf, {y}) - x, rest - elementwise(Opcode::Erfc, {y}));
    y = y - error / (2 / std::sqrt(pi) * exp(-(y * y)) + y * error);
  }
  return select(equal(rest, 0), y.like(HUGE_VAL), y);
}

Array digamma(const Array &x) {
  // It is reflected to the right, and then stepped up to where its asymptotic series holds.
  const Array right = select(x < 0, 1 - x, x), far = right + 10, small = 1 / (far * far);
  Array tail = x.like(0);
  for (const double coefficient :
       {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12})
    tail = (tail + coefficient) * small;
  Array value = log(far) - 0.5 / far - tail;
  for (int step = 9; step > 0; --step)
    value = value - 1 / (right + step);
  value = value - 1 / right;
  const Array fraction = x - elementwise(Opcode::RoundEven, {x});
  const Array reflected = select(equal(fraction, 0), x.like(std::nan("")),
                                 value - pi / elementwise(Opcode::Tan, {pi * fraction}));
  return select(x < 0, reflected, value);
}

} // namespace

void addSpecialFunctions(Lowerings &table) {
  auto add = [&](const char *names, auto function) {
    table.add(names,
              [function](const Call &call) { return function(call.operand(0, DType::F64)); });
  };
  add("i0 special_modified_bessel_i0", [](const Array &x) { return bessel(x, 0, false); });
  add("special_i1 special_modified_bessel_i1", [](const Array &x) { return bessel(x, 1, false); });
  add("special_i0e", [](const Array &x) { return bessel(x, 0, true); });
  add("special_i1e", [](const Array &x) { return bessel(x, 1, true); });
  add("erfinv", [](const Array &x) { return withSignOf(inverseErf(abs(x), 1 - abs(x)), x); });
  add("special_ndtri", [](const Array &p) {
    return withSignOf(std::numbers::sqrt2 * inverseErf(abs(2 * p - 1), 2 * min(p, 1 - p)), p - 0.5);
  });
  add("digamma", digamma);
}

} // namespace tilewright::aten
