#include "frontend/call.h"

namespace tilewright::aten {
namespace {

/// Reduces the first argument along the second, and keeps dimensions as the result's shape says.
Array reduceAs(const Call &call, Opcode combiner, const Axes &axes) {
  return reshape(reduce(call.operand(0), combiner, axes), call.result().shape);
}

Axes allAxes(const Call &call) { return axisRange(call.tensor(0).rank()); }

/// The extreme along `axis`, and the first position that has it. NaN counts as the extreme.
Arrays extremeAndPosition(const Array &x, int64_t axis, Opcode combiner, const Shape &shape) {
  const Array extreme = reduce(x, combiner, {axis}, Keep::Axes);
  const Array positions = x.builder().iota({DType::I64, x.shape()}, axis);
  const Array found = select(equal(x, extreme) | isNan(x), positions,
                             x.builder().identity(Opcode::Minimum, DType::I64));
  return {reshape(extreme, shape), reshape(reduce(found, Opcode::Minimum, {axis}), shape)};
}

Arrays varianceAndMean(const Call &call) {
  const Array x = widen(call.tensor(0));
  const Axes axes = call.axes(1, x);
  const Array average = mean(x, axes, Keep::Axes), centered = x - average;
  const Array count = call.builder.integer(x.dtype(), product(pick(x.shape(), axes)));
  const Array freedom = max(count - (call.has(2) ? call.operand(2, x.dtype()) : x.like(1)), 0);
  const Shape &shape = call.result(call.wants(0) ? 0 : 1).shape;
  return {reshape(reduce(centered * centered, Opcode::Add, axes) / freedom, shape),
          reshape(average, shape)};
}

Array accumulate(const Call &call, Opcode combiner) {
  Array x = call.operand(0);
  if (x.rank() == 0)
    return x;
  // PyTorch's running total of f32 is an f64.
  return scan(x.dtype() == call.result().dtype && isFloat(x.dtype()) ? convert(x, DType::F64) : x,
              combiner, call.axis(1, x));
}

/// The extreme of each prefix, and the last position that has it.
Arrays runningExtreme(const Call &call, Opcode combiner) {
  const Array x = call.line(0);
  const int64_t axis = call.axis(1, x);
  const Array extreme = scan(x, combiner, axis),
              positions = call.builder.iota({DType::I64, x.shape()}, axis);
  return {extreme, scan(select(equal(x, extreme) | isNan(x), positions, positions.like(0)),
                        Opcode::Maximum, axis)};
}

} // namespace

void addReductions(Lowerings &table) {
  auto addAlong = [&](const char *names, Opcode combiner) {
    table.add(names, [combiner](const Call &call) {
      return reduceAs(call, combiner, call.axes(1, call.tensor(0)));
    });
  };
  auto addWhole = [&](const char *names, Opcode combiner) {
    table.add(names,
              [combiner](const Call &call) { return reduceAs(call, combiner, allAxes(call)); });
  };
  addAlong("sum.dim_IntList prims.sum.default", Opcode::Add);
  addAlong("prod.dim_int", Opcode::Multiply);
  addAlong("amax", Opcode::Maximum);
  addAlong("amin", Opcode::Minimum);
  addWhole("sum", Opcode::Add);
  addWhole("prod", Opcode::Multiply);
  addWhole("max", Opcode::Maximum);
  addWhole("min", Opcode::Minimum);

  table.add("any any.dim any.dims", [](const Call &call) {
    const Array x = call.operand(0, DType::Bool);
    // Here alone, an empty list means no dimension.
    const Axes axes = call.has(1) && call.sizes(1).empty() ? Axes() : call.axes(1, x);
    return reshape(reduce(x, Opcode::Or, axes), call.result().shape);
  });
  table.add("mean", [](const Call &call) { return mean(call.operand(0), allAxes(call)); });
  table.add("mean.dim", [](const Call &call) {
    return reshape(mean(call.operand(0), call.axes(1, call.tensor(0))), call.result().shape);
  });
  table.addMany("var.correction var_mean.correction", varianceAndMean);

  for (const auto &[name, combiner] :
       {std::pair{"max", Opcode::Maximum}, {"min", Opcode::Minimum}}) {
    table.addMany(message(name, ".dim"), [combiner](const Call &call) {
      const Array x = call.line(0);
      return extremeAndPosition(x, call.axis(1, x), combiner,
                                call.result(call.wants(0) ? 0 : 1).shape);
    });
    table.addMany(message("cum", name),
                  [combiner](const Call &call) { return runningExtreme(call, combiner); });
    table.add(message("arg", name), [combiner](const Call &call) {
      const Array given = call.line(0);
      const Array x = call.has(1) ? given : reshape(given, {product(given.shape())});
      return extremeAndPosition(x, call.has(1) ? call.axis(1, x) : 0, combiner,
                                call.result().shape)[1];
    });
  }
  table.add("cumsum", [](const Call &call) { return accumulate(call, Opcode::Add); });
  table.add("cumprod", [](const Call &call) { return accumulate(call, Opcode::Multiply); });
}

} // namespace tilewright::aten
