#include "frontend/call.h"

#include <numbers>

namespace tilewright::aten {
namespace {

Array floor(const Array &x) { return elementwise(Opcode::Floor, {x}); }

Array truncate(const Array &x) { return select(x < 0, elementwise(Opcode::Ceil, {x}), floor(x)); }

/// Whether Python's remainder differs from C's, which is `rest`.
Array signsDisagree(const Array &rest, const Array &divisor) {
  return notEqual(rest, 0) & notEqual(rest < 0, divisor < 0);
}

Array divisor(const Call &call) {
  Array b = call.operand(1);
  if (!isFloat(b.dtype()) && (!call.isConstant(1) || call.equals(1, 0)))
    assertAll(notEqual(b, 0), "ZeroDivisionError: an integer was divided by zero", false);
  return b;
}

Array floorDivide(const Array &a, const Array &b) {
  const Array rest = a % b;
  const Array borrow = convert(signsDisagree(rest, b), a.dtype());
  if (!isFloat(a.dtype()))
    return a / b - borrow;
  // `floor(a / b)` would be one too high where the quotient rounds up to an integer.
  const Array exact = (a - rest) / b - borrow;
  const Array whole = select(exact - floor(exact) > 0.5, floor(exact) + 1, floor(exact));
  return select(equal(b, 0), a / b, select(equal(exact, 0), a / b * 0, whole));
}

Array divide(const Call &call) {
  const Array a = call.operand(0), b = divisor(call);
  if (!call.has(2))
    return a / b;
  if (call.text(2) == "floor")
    return floorDivide(a, b);
  return isFloat(a.dtype()) ? truncate(convert(a / b, call.result().dtype)) : a / b;
}

Array power(const Call &call) {
  const Array x = call.operand(0);
  if (call.equals(1, 2))
    return x * x;
  if (call.equals(1, 3))
    return x * x * x;
  if (call.equals(1, 0.5))
    return elementwise(Opcode::Sqrt, {x});
  if (call.equals(1, -0.5))
    return rsqrt(x);
  if (isFloat(x.dtype()) && call.equals(1, -1))
    return 1 / x;
  if (isFloat(x.dtype()) && call.equals(1, -2))
    return 1 / (x * x);
  return elementwise(Opcode::Power, {x, call.operand(1)});
}

/// The second operand of `add` or `sub`. Unlike a factor, a number is rounded to the result's type.
Array scaledAddend(const Call &call) {
  const Array b = widen(call.operand(1, call.result().dtype));
  return call.equals(2, 1) ? b : b * call.operand(2);
}

Array gelu(const Call &call) {
  if (call.text(1) == "none")
    return call.fused("tenstorrent.gelu", {call.tensor(0)}, call.builder.attributes());
  const Array x = call.operand(0);
  const Array inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * (x * x * x));
  return 0.5 * x * (1 + elementwise(Opcode::Tanh, {inner}));
}

Array clamp(const Call &call) {
  Array x = call.operand(0);
  if (call.has(1))
    x = max(x, call.operand(1));
  return call.has(2) ? min(x, call.operand(2)) : x;
}

/// StableHLO saturates a float that is out of an integer's range. Eager on x86 gives the least i32
/// or i64, of which a smaller type takes the low bits.
Array cast(const Array &x, DType dtype) {
  if (!isFloat(x.dtype()) || isFloat(dtype) || dtype == DType::Bool || dtype == DType::U64)
    return convert(x, dtype);
  const DType wide = isSigned(dtype) && byteWidth(dtype) <= 4 ? DType::I32 : DType::I64;
  const Array fits = widen(x) < (wide == DType::I32 ? 0x1p31 : 0x1p63);
  return convert(select(fits, convert(x, wide), x.builder().identity(Opcode::Maximum, wide)),
                 dtype);
}

struct Direct {
  const char *names;
  Opcode opcode;
};

/// Ops that are one row of the elementwise table, on operands promoted to the result's type.
constexpr Direct arithmetic[] = {
    {"mul.Tensor mul.Scalar", Opcode::Multiply},
    {"true_divide.Tensor true_divide.Scalar", Opcode::Divide},
    {"maximum", Opcode::Maximum},
    {"minimum", Opcode::Minimum},
    {"atan2", Opcode::Atan2},
    {"pow.Tensor_Tensor pow.Scalar", Opcode::Power},
    {"neg", Opcode::Negate},
    {"sqrt", Opcode::Sqrt},
    {"rsqrt", Opcode::Rsqrt},
    {"exp", Opcode::Exp},
    {"expm1", Opcode::Expm1},
    {"log", Opcode::Log},
    {"log1p", Opcode::Log1p},
    {"sigmoid", Opcode::Logistic},
    {"tanh", Opcode::Tanh},
    {"erf", Opcode::Erf},
    {"sin", Opcode::Sine},
    {"cos", Opcode::Cosine},
    {"tan", Opcode::Tan},
    {"acos", Opcode::Acos},
    {"acosh", Opcode::Acosh},
    {"asin", Opcode::Asin},
    {"asinh", Opcode::Asinh},
    {"atan", Opcode::Atan},
    {"atanh", Opcode::Atanh},
    {"cosh", Opcode::Cosh},
    {"sinh", Opcode::Sinh},
    {"erfc", Opcode::Erfc},
    {"lgamma", Opcode::Lgamma},
    {"abs", Opcode::Abs},
    {"bitwise_and.Tensor bitwise_and.Scalar bitwise_and.Scalar_Tensor", Opcode::And},
    {"bitwise_or.Tensor bitwise_or.Scalar bitwise_or.Scalar_Tensor", Opcode::Or},
    {"bitwise_xor.Tensor bitwise_xor.Scalar bitwise_xor.Scalar_Tensor", Opcode::Xor},
    {"bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar __lshift__.Tensor "
     "__lshift__.Scalar",
     Opcode::ShiftLeft},
    {"bitwise_not", Opcode::Not},
    {"logical_and", Opcode::And},
    {"logical_or", Opcode::Or},
    {"logical_xor", Opcode::Xor},
    {"logical_not", Opcode::Not},
};

constexpr Direct comparisons[] = {
    {"eq.Tensor eq.Scalar", Opcode::Equal},   {"ne.Tensor ne.Scalar", Opcode::NotEqual},
    {"lt.Tensor lt.Scalar", Opcode::Less},    {"le.Tensor le.Scalar", Opcode::LessEqual},
    {"gt.Tensor gt.Scalar", Opcode::Greater}, {"ge.Tensor ge.Scalar", Opcode::GreaterEqual},
};

/// Ops that leave integers as they are.
constexpr Direct roundings[] = {
    {"floor", Opcode::Floor}, {"ceil", Opcode::Ceil}, {"round", Opcode::RoundEven}};

} // namespace

void addElementwise(Lowerings &table) {
  for (const auto [names, opcode] : arithmetic)
    table.add(names, [opcode](const Call &call) {
      Arrays operands;
      for (int position = 0; position < rowOf(opcode).operands; ++position)
        operands.push_back(call.operand(position));
      return elementwise(opcode, operands);
    });
  for (const auto [names, opcode] : comparisons)
    table.add(names, [opcode](const Call &call) {
      const DType dtype = call.promoted({0, 1});
      return elementwise(opcode, {call.operand(0, dtype), call.operand(1, dtype)});
    });
  for (const auto [names, opcode] : roundings)
    table.add(names, [opcode](const Call &call) {
      const Array x = call.tensor(0);
      return isFloat(x.dtype()) ? elementwise(opcode, {x}) : x;
    });

  table.add("add.Tensor add.Scalar",
            [](const Call &call) { return call.operand(0) + scaledAddend(call); });
  table.add("sub.Tensor sub.Scalar",
            [](const Call &call) { return call.operand(0) - scaledAddend(call); });
  table.add("div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode", divide);
  table.add("floor_divide",
            [](const Call &call) { return floorDivide(call.operand(0), divisor(call)); });
  table.add("fmod.Tensor fmod.Scalar",
            [](const Call &call) { return call.operand(0) % divisor(call); });
  table.add("remainder.Tensor remainder.Scalar remainder.Scalar_Tensor", [](const Call &call) {
    const Array b = divisor(call), rest = call.operand(0) % b;
    return select(signsDisagree(rest, b), rest + b, rest);
  });
  table.add("bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar __rshift__.Tensor "
            "__rshift__.Scalar",
            [](const Call &call) {
              return elementwise(isSigned(call.result().dtype) ? Opcode::ShiftSigned
                                                               : Opcode::ShiftRight,
                                 {call.operand(0), call.operand(1)});
            });
  table.add("pow.Tensor_Scalar", power);
  table.add("reciprocal", [](const Call &call) { return 1 / call.operand(0); });
  table.add("log2", [](const Call &call) { return log(call.operand(0)) / std::numbers::ln2; });
  table.add("log10", [](const Call &call) { return log(call.operand(0)) / std::numbers::ln10; });
  table.add("trunc", [](const Call &call) {
    return isFloat(call.result().dtype) ? truncate(call.tensor(0)) : call.tensor(0);
  });
  table.add("sign", [](const Call &call) {
    const Array x = call.tensor(0);
    return x.dtype() == DType::Bool ? x : convert(x > 0, x.dtype()) - convert(x < 0, x.dtype());
  });
  table.add("isnan", [](const Call &call) { return isNan(call.tensor(0)); });
  table.add("isinf",
            [](const Call &call) { return equal(abs(call.operand(0, DType::F64)), HUGE_VAL); });
  table.add("where.self", [](const Call &call) {
    const DType dtype = call.result().dtype;
    return select(call.operand(0, DType::Bool), call.operand(1, dtype), call.operand(2, dtype));
  });
  table.add("clamp clamp.Tensor hardtanh", clamp);
  table.add("_to_copy prims.convert_element_type.default",
            [](const Call &call) { return cast(call.tensor(0), call.result().dtype); });
  table.add("copy", [](const Call &call) {
    return broadcast(cast(call.tensor(1), call.result().dtype), call.result().shape);
  });

  table.add("relu", [](const Call &call) { return max(call.tensor(0), 0); });
  table.add("leaky_relu", [](const Call &call) {
    const Array x = call.operand(0);
    return select(x > 0, x, x * call.operand(1));
  });
  table.add("hardsigmoid",
            [](const Call &call) { return min(max(call.operand(0) + 3, 0), 6) / 6; });
  table.add("hardswish", [](const Call &call) {
    const Array x = call.operand(0);
    return x * min(max(x + 3, 0), 6) / 6;
  });
  table.add("gelu", gelu);
  table.add("silu", [](const Call &call) {
    return call.fused("tilewright.silu", {call.tensor(0)}, call.builder.attributes());
  });
}

} // namespace tilewright::aten
