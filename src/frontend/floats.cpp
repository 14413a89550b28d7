// The elementwise ops that mind how floats are represented.
#include "frontend/call.h"

#include <numbers>

namespace tilewright::aten {
namespace {

Array hasSignBit(const Array &x) { return (isFloat(x.dtype()) ? bitsOf(x) : x) < 0; }

Array powerOfTwo(const Array &exponent) {
  return elementwise(Opcode::Power, {exponent.like(2), exponent});
}

/// An operand of a narrower op as f64, in which its squares and scalings can't overflow.
Array withRoom(const Call &call, int position) {
  require(call.result().dtype != DType::F64, "it is for float64");
  return call.operand(position, DType::F64);
}

Array nextAfter(const Call &call) {
  const DType dtype = call.result().dtype;
  const Array x = call.operand(0, dtype), toward = call.operand(1, dtype), bits = bitsOf(x);
  const Array least = bitcast(bits.like(1), dtype);
  const Array stepped = bitcast(select(equal(x < toward, x > 0), bits + 1, bits - 1), dtype);
  const Array next = select(equal(x, 0), select(toward < 0, -least, least), stepped);
  return select(isNan(x) | isNan(toward), x + toward, select(equal(x, toward), toward, next));
}

Array hypotenuse(const Call &call) {
  const Array a = abs(withRoom(call, 0)), b = abs(withRoom(call, 1));
  return select(equal(a, HUGE_VAL) | equal(b, HUGE_VAL), a.like(HUGE_VAL),
                elementwise(Opcode::Sqrt, {a * a + b * b}));
}

Arrays fractionAndExponent(const Call &call) {
  require(call.tensor(0).dtype() != DType::F64, "it is for float64");
  const Array x = call.operand(0, DType::F64), isScaled = notEqual(x, 0) & (abs(x) < HUGE_VAL);
  const Array biased = bitsOf(abs(x)) / 0x1p52,
              exponent = select(isScaled, biased - 1022, biased.like(0));
  return {select(isScaled, bitcast(bitsOf(x) - exponent * 0x1p52, DType::F64), x), exponent};
}

Array roundToDecimals(const Call &call) {
  const Array x = call.operand(0);
  const double decimals = call.real(1), scale = std::pow(10, std::abs(decimals));
  require(isFloat(x.dtype()), "it rounds integers");
  const Array whole = elementwise(Opcode::RoundEven, {decimals < 0 ? x / scale : x * scale});
  return decimals < 0 ? whole * scale : whole / scale;
}

} // namespace

void addFloats(Lowerings &table) {
  table.add("signbit", [](const Call &call) { return hasSignBit(call.tensor(0)); });
  table.add("copysign.Tensor copysign.Scalar", [](const Call &call) {
    const Array magnitude = abs(call.operand(0));
    return select(hasSignBit(call.operand(1)), -magnitude, magnitude);
  });
  table.add("angle", [](const Call &call) {
    const Array x = call.operand(0);
    return select(isNan(x), x, select(hasSignBit(x), x.like(std::numbers::pi), x.like(0)));
  });
  for (const auto &[name, opcode] : {std::pair{"fmax", Opcode::Maximum}, {"fmin", Opcode::Minimum}})
    table.add(name, [opcode](const Call &call) {
      const Array a = call.operand(0), b = call.operand(1);
      return select(isNan(a), b, select(isNan(b), a, elementwise(opcode, {a, b})));
    });
  table.add("exp2", [](const Call &call) { return powerOfTwo(call.operand(0)); });
  table.add("ldexp.Tensor", [](const Call &call) {
    const bool isExact = isFloat(call.tensor(0).dtype()) && !isFloat(call.tensor(1).dtype());
    return isExact ? withRoom(call, 0) * powerOfTwo(min(withRoom(call, 1), 500))
                   : call.operand(0) * powerOfTwo(call.operand(1));
  });
  table.addMany("frexp.Tensor", fractionAndExponent);
  table.add("nextafter", nextAfter);
  table.add("hypot", hypotenuse);
  table.add("round.decimals", roundToDecimals);
}

} // namespace tilewright::aten
