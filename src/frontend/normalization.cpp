#include "dialect/stablehlo/fused.h"
#include "frontend/call.h"

namespace tilewright::aten {
namespace {

/// Appends the mean and the inverse deviation, which only a backward pass reads.
Arrays withStatistics(const Call &call, const Array &result, const stablehlo::Moments &moments) {
  Arrays results{result, moments.mean, moments.inverseDeviation};
  for (const size_t index : {1, 2})
    if (call.wants(index))
      results[index] = reshape(results[index], call.result(index).shape);
  return results;
}

Arrays layerNorm(const Call &call) {
  const Array given = call.tensor(0);
  const Shape normalised = call.sizes(1);
  const Shape row{product(normalised)};
  const Array x = reshape(
      given, join(pick(given.shape(), axisRange(given.rank() - std::ssize(normalised))), row));
  Arrays operands{x};
  if (call.has(2) || call.has(3))
    operands.push_back(call.has(2) ? reshape(call.tensor(2), row) : broadcast(x.like(1), row));
  if (call.has(3))
    operands.push_back(reshape(call.tensor(3), row));
  const Attributes attributes =
      call.builder.attributes()
          .set("normalized_shape",
               call.builder.ops.getI64ArrayAttr(row[0].isConstant() ? row[0].offset() : -1))
          .set("epsilon", call.floatAttribute(call.real(4), x.dtype()));
  const Array result =
      reshape(call.fused("tenstorrent.layer_norm", operands, attributes), given.shape());
  if (!call.wants(1) && !call.wants(2))
    return {result};
  return withStatistics(call, result, moments(widen(x), {x.rank() - 1}, call.real(4)));
}

/// A vector with one value for each channel of `x`, in its type and shape.
Array perChannel(const Array &vector, const Array &x) {
  return broadcast(convert(vector, x.dtype()), x.shape(), {1});
}

Arrays groupNorm(const Call &call) {
  const Array x = widen(call.tensor(0));
  const Size groups = call.size(6);
  const stablehlo::Moments statistics = moments(
      reshape(x, {call.size(3), groups, call.size(4) / groups * call.size(5)}), {2}, call.real(7));
  Array result = reshape(statistics.centered * statistics.inverseDeviation, x.shape());
  if (call.has(1))
    result = result * perChannel(call.tensor(1), x);
  if (call.has(2))
    result = result + perChannel(call.tensor(2), x);
  return withStatistics(call, result, statistics);
}

/// One multiply and one add for each element, by vectors that depend on weights alone.
Arrays batchNorm(const Call &call) {
  const Array x = widen(call.tensor(0));
  const DType dtype = x.dtype();
  Array scale = rsqrt(call.operand(4, dtype) + call.operand(6, dtype));
  if (call.has(1))
    scale = scale * call.operand(1, dtype);
  const Array shift =
      (call.has(2) ? call.operand(2, dtype) : x.like(0)) - call.operand(3, dtype) * scale;
  const Array nothing = broadcast(x.like(0), {0}); // On a CPU, it saves no statistics.
  return {x * perChannel(scale, x) + perChannel(shift, x), nothing, nothing};
}

Array softmax(const Call &call) {
  const Array x = call.line(0);
  return call.fused("tilewright.softmax", {convert(x, call.result().dtype)},
                    call.builder.attributes().signedInteger("dimension", call.axis(1, x), 32));
}

Array logSoftmax(const Call &call) {
  const Array x = call.operand(0);
  const Axes axis = call.axes(1, x);
  const Array shifted = x - reduce(x, Opcode::Maximum, axis, Keep::Axes);
  return shifted - log(reduce(exp(shifted), Opcode::Add, axis, Keep::Axes));
}

} // namespace

void addNormalization(Lowerings &table) {
  table.addMany("native_layer_norm", layerNorm);
  table.addMany("native_group_norm", groupNorm);
  table.addMany("_native_batch_norm_legit_no_training", batchNorm);
  table.add("_softmax", softmax);
  table.add("_log_softmax", logSoftmax);
}

} // namespace tilewright::aten
