#include "host/codegen/elementwise.h"

#include <cmath>
#include <numbers>

// The functions that models spend their time in are polynomials in f32, each a minimax fit over the
// range that its comment gives. f64 and the rarer functions go to the C library.

namespace tilewright::host {
namespace {

/// ln 2 in two parts. The first has few bits, so that a small multiple of it is exact.
constexpr double ln2High = 0.693359375;
constexpr double ln2Low = std::numbers::ln2 - ln2High;

/// The highest power's coefficient comes first.
Lanes polynomial(const Lanes &x, llvm::ArrayRef<double> coefficients) {
  Lanes sum = x.like(coefficients.front());
  for (const double coefficient : coefficients.drop_front())
    sum = multiplyAdd(sum, x, x.like(coefficient));
  return sum;
}

Lanes withSignOf(const Lanes &magnitude, const Lanes &sign) {
  return intrinsic(llvm::Intrinsic::copysign, {magnitude, sign});
}

/// One instruction, where `min` takes several to order zeros. It keeps a NaN in `x`.
Lanes atMost(const Lanes &x, double limit) { return select(x > limit, x.like(limit), x); }

/// `e^x` as `fraction * 2^exponent`.
struct Power {
  Lanes fraction, exponent;
  Lanes realExponent;
};

Power splitExponential(const Lanes &x) {
  // Adding this leaves the nearest integer in the low bits.
  const Lanes rounder = x.like(0x1.8p23);
  const Lanes shifted = multiplyAdd(x, x.like(std::numbers::log2e), rounder), n = shifted - rounder;
  const Lanes r = multiplyAdd(n, x.like(-ln2Low), multiplyAdd(n, x.like(-ln2High), x));
  // (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
  const Lanes tail =
      polynomial(r, {0.00138146256, 0.00836873706, 0.041668389, 0.166665211, 0.49999994});
  return {multiplyAdd(tail, r * r, r) + 1,
          bitcast(shifted, DType::I32) - bitcast(rounder, DType::I32), n};
}

Lanes powerOfTwo(const Lanes &exponent) { return bitcast((exponent + 127) << 23, DType::F32); }

/// For `|x|` below 87, where neither the result nor a step overflows.
Lanes smallExp(const Lanes &x) {
  const Power power = splitExponential(x);
  return power.fraction * powerOfTwo(power.exponent);
}

Lanes exp(const Lanes &x) {
  if (x.type == DType::F64)
    return libm("exp", {x});
  // What vanishes is computed from 0, since underflow is slow and a masked softmax has a lot of it.
  const Lanes vanishes = x < -104;
  const auto [fraction, exponent, realExponent] =
      splitExponential(select(vanishes, x.like(0), atMost(x, 89)));
  if (const auto scaled = scaledByInstruction(fraction, realExponent))
    return select(vanishes, x.like(0), *scaled);
  const Lanes half = shiftRightArithmetic(exponent, 1); // Two steps reach the subnormals.
  return select(vanishes, x.like(0), fraction * powerOfTwo(half) * powerOfTwo(exponent - half));
}

Lanes log(const Lanes &x) {
  if (x.type == DType::F64)
    return libm("log", {x});
  // x = (1 + f) * 2^n, with 1 + f between sqrt(1/2) and sqrt(2).
  const Lanes subnormal = x < 0x1p-126;
  const Lanes bits = bitcast(select(subnormal, x * 0x1p23, x), DType::I32);
  const Lanes exponent =
      shiftRightArithmetic(bits - bitcast(x.like(1 / std::numbers::sqrt2), DType::I32), 23);
  const Lanes f = bitcast(bits - (exponent << 23), DType::F32) - 1;
  const Lanes n = convert(select(subnormal, exponent - 23, exponent), DType::F32);
  // log(1 + f) = 2 atanh(s) = f - s * (f - rest), and rest is (2 atanh(s) / s - 2) for |s| <=
  // 0.172.
  const Lanes s = f / (f + 2),
              rest = s * s * polynomial(s * s, {0.298721522, 0.399775267, 0.666667759});
  const Lanes result = multiplyAdd(n, x.like(ln2High), f + multiplyAdd(s, rest - f, n * ln2Low));
  const Lanes special = select(x == 0, x.like(-HUGE_VAL), select(x < 0, x.like(std::nan("")), x));
  return select((x > 0) & (x < HUGE_VAL), result, special);
}

Lanes logistic(const Lanes &x) {
  const Lanes small = exp(-abs(x));
  return select(x < 0, small, x.like(1)) / (small + 1);
}

Lanes tanh(const Lanes &x) {
  if (x.type == DType::F64)
    return libm("tanh", {x});
  const Lanes t = atMost(abs(x), 10), z = t * t;
  // (tanh(t) / t - 1) / t^2 for t <= 0.625.
  const Lanes near =
      polynomial(z, {-0.00571704702, 0.020650588, -0.0537435003, 0.133314908, -0.333332837});
  return withSignOf(
      select(t < 0.625, multiplyAdd(near * z, t, t), x.like(1) - x.like(2) / (smallExp(t + t) + 1)),
      x);
}

Lanes erf(const Lanes &x) {
  if (x.type == DType::F64)
    return libm("erf", {x});
  const Lanes t = atMost(abs(x), 4);
  // erf(t) / t - 1 for t <= 0.93, and log(erfc(t)) / t + 1 from there to 4.
  const Lanes near = polynomial(t * t, {-0.000597689592, 0.00499098049, -0.0267655663, 0.112818025,
                                        -0.376124948, 0.128379151});
  const Lanes far = polynomial(t, {-1.64068115e-05, 0.000373006362, -0.00383952819, 0.0241633449,
                                   -0.106684551, -0.63489151, -0.128709868});
  return withSignOf(
      select(t < 0.93, multiplyAdd(near, t, t), x.like(1) - smallExp(multiplyAdd(far, t, -t))), x);
}

/// Its error is small beside 1, but not beside a result near 0.
Lanes erfBesideOne(const Lanes &x) {
  const Lanes t = atMost(abs(x), 4);
  // log2(erfc(t)) / t for t <= 4, weighted by t erfc(t).
  const Lanes slope = polynomial(t, {-3.15111708e-05, 0.000343119484, -0.00119348146, -0.0012015815,
                                     0.0285787784, -0.148608384, -0.91839403, -1.62790986});
  const Lanes rounder = x.like(0x1.8p23 + 127), biased = multiplyAdd(slope, t, rounder);
  // 2^f for |f| <= 1/2.
  const Lanes fraction = polynomial(
      multiplyAdd(slope, t, rounder - biased),
      {0.000153533807, 0.00133988812, 0.00961843735, 0.0555033246, 0.240226479, 0.693147203, 1});
  return withSignOf(
      multiplyAdd(-fraction, bitcast(bitcast(biased, DType::I32) << 23, DType::F32), x.like(1)), x);
}

Lanes power(const Lanes &x, const Lanes &y) {
  if (isFloat(x.type))
    return libm("pow", {x, y});
  Lanes result = x.like(1), square = x;
  for (int bit = 0; bit < 8 * byteWidth(x.type); ++bit, square = square * square)
    result = select((shiftRightLogical(y, bit) & 1) != 0, result * square, result);
  return select((y < 0) & (abs(x) != 1), x.like(0), result);
}

/// Its result is one of its operands, or differs only in sign.
bool isExact(Opcode opcode) {
  return llvm::is_contained({Opcode::Maximum, Opcode::Minimum, Opcode::Negate, Opcode::Abs,
                             Opcode::Select, Opcode::Bitcast},
                            opcode);
}

Lanes emitRow(Opcode opcode, const Lanes &a, const Lanes &b, const Lanes &c, DType to) {
  switch (opcode) {
#define ELEMENTWISE(name, stablehlo, ttnn, onBooleans, operands, types, result, code)              \
  case Opcode::name:                                                                               \
    return code;
#include "dialect/elementwise.def"
  }
  llvm_unreachable("every opcode has a row");
}

} // namespace

Lanes emitElementwise(Opcode opcode, llvm::ArrayRef<Lanes> operands, DType to, Rounding rounding) {
  std::array<Lanes, 3> wide;
  for (auto [slot, operand] : llvm::zip(wide, operands))
    slot = {operand.ir, operand.value,
            opcode == Opcode::Bitcast ? operand.type : widened(operand.type)};
  Lanes result = opcode == Opcode::Erf && rounding == Rounding::Optional
                     ? erfBesideOne(wide[0])
                     : emitRow(opcode, wide[0], wide[1], wide[2], to);
  result.type = to;
  // A product and a sum fuse only if both allow it. Every sum does.
  if (auto *instruction = llvm::dyn_cast<llvm::BinaryOperator>(result.value);
      instruction && isFloat(to) &&
      (opcode == Opcode::Add || opcode == Opcode::Subtract ||
       (opcode == Opcode::Multiply && rounding == Rounding::Optional)))
    instruction->setHasAllowContract(true);
  return isExact(opcode) || rounding == Rounding::Optional ? result : rounded(result);
}

} // namespace tilewright::host
