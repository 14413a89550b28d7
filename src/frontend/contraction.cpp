#include "dialect/stablehlo/fused.h"
#include "frontend/call.h"

namespace tilewright::aten {
namespace {

Array matrixProduct(const Array &a, const Array &b, DType result) {
  return dot(a, a.rank() - 1, b, b.rank() - 2, a.rank() - 2, result);
}

/// `beta * input + alpha * (a @ b)`, rounded once.
Array addProduct(const Call &call) {
  Array sum = matrixProduct(call.tensor(1), call.tensor(2), widened(call.result().dtype));
  if (!call.equals(4, 1))
    sum = sum * call.operand(4);
  if (call.equals(3, 0)) // Then a NaN in the input doesn't count.
    return sum;
  return sum + (call.equals(3, 1) ? call.operand(0) : call.operand(0) * call.operand(3));
}

/// From a transposed convolution's `[I, O / groups, ...]` to the kernel of the ordinary convolution
/// that does the same over a dilated input.
Array forwardKernel(const Array &weight, int64_t groups) {
  const Shape &shape = weight.shape();
  const Axes spatial = axisRange(weight.rank() - 2, 2);
  const Shape window = pick(shape, spatial);
  const Array grouped = reshape(weight, join(Shape{groups, shape[0] / groups, shape[1]}, window));
  const Array swapped = transpose(grouped, join(Axes{0, 2, 1}, axisRange(std::ssize(window), 3)));
  return reverse(reshape(swapped, join(Shape{shape[1] * groups, shape[0] / groups}, window)),
                 spatial);
}

Array convolve(const Call &call) {
  const Array input = call.tensor(0), weight = call.tensor(1);
  const int64_t spatial = input.rank() - 2, groups = call.integer(8);
  const bool transposed = call.flag(6);
  std::vector<Window> windows;
  for (const int64_t axis : axisRange(spatial)) {
    const int64_t padding = call.perDimension(4, spatial)[axis];
    Window window{weight.shape()[axis + 2], call.perDimension(3, spatial)[axis], padding, padding,
                  call.perDimension(5, spatial)[axis]};
    windows.push_back(transposed ? window.transposed(call.perDimension(7, spatial)[axis]) : window);
  }
  const DType dtype = call.result().dtype;
  Array result = convolution(input, transposed ? forwardKernel(weight, groups) : weight, windows,
                             groups, call.has(2) ? widened(dtype) : dtype);
  return call.has(2) ? result + broadcast(call.operand(2), result.shape(), {1}) : result;
}

/// Gives each query head its group's key or value head, and each batch its own.
Array matchHeads(const Array &x, const Array &query) {
  const Shape &from = x.shape(), &to = query.shape();
  if (from[0] == to[0] && from[1] == to[1])
    return x;
  return reshape(broadcast(x, {to[0], from[1], to[1] / from[1], from[2], from[3]}, {0, 1, 3, 4}),
                 {to[0], to[1], from[2], from[3]});
}

Arrays attend(const Call &call) {
  require(call.equals(3, 0), "dropout must be 0");
  const Array query = call.tensor(0);
  requireRank("the query", query.type(), 4);
  Arrays operands{query, matchHeads(call.tensor(1), query), matchHeads(call.tensor(2), query)};
  if (call.has(5)) {
    require(isFloat(call.tensor(5).dtype()), "the mask must be additive");
    operands.push_back(call.tensor(5));
  }
  Attributes attributes = call.builder.attributes().flag("is_causal", call.flag(4));
  if (call.has(6))
    attributes.set("scale", call.floatAttribute(call.real(6), query.dtype()));
  Arrays results{call.fused("tenstorrent.scaled_dot_product_attention", operands, attributes)};
  if (call.wants(
          1)) { // The backward pass reads each row's log-sum-exp, which is 0 if it is masked.
    const Array scores =
        attentionScores(operands, call.builder.ops.getDictionaryAttr(attributes.list()));
    const Array peak = reduce(scores, Opcode::Maximum, {3}, Keep::Axes);
    const Array total = peak + log(reduce(exp(scores - peak), Opcode::Add, {3}, Keep::Axes));
    results.push_back(
        reshape(select(equal(peak, -HUGE_VAL), peak.like(0), total), call.result(1).shape));
  }
  return results;
}

} // namespace

void addContractions(Lowerings &table) {
  table.add("mm bmm", [](const Call &call) {
    return matrixProduct(call.tensor(0), call.tensor(1), call.result().dtype);
  });
  table.add("mv dot", [](const Call &call) {
    const Array a = call.tensor(0);
    return dot(a, a.rank() - 1, call.tensor(1), 0, 0, call.result().dtype);
  });
  table.add("addmm baddbmm", addProduct);
  table.add("convolution", convolve);
  table.addMany("_scaled_dot_product_flash_attention_for_cpu", attend);
}

} // namespace tilewright::aten
