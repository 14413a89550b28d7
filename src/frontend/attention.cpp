#include "dialect/stablehlo/fused.h"
#include "frontend/call.h"

namespace tilewright::aten {
namespace {

/// Gives each query head its group's key or value head, and each batch its own.
Array matchHeads(const Array &x, const Array &query) {
  const Shape &from = x.shape(), &to = query.shape();
  if (from[0] == to[0] && from[1] == to[1])
    return x;
  return reshape(broadcast(x, {to[0], from[1], to[1] / from[1], from[2], from[3]}, {0, 1, 3, 4}),
                 {to[0], to[1], from[2], from[3]});
}

/// Tracing gives a cache's keys, its values and their mask a symbol each, and never compares them.
Array matchLength(const Array &x, int64_t axis, const Size &length) {
  if (x.shape()[axis] == length || x.shape()[axis] == 1)
    return x;
  assertAll(equal(x.builder().integer(DType::I64, x.shape()[axis]),
                  x.builder().integer(DType::I64, length)),
            "the values and the mask must be as long as the keys", /*isIndex=*/false);
  return slice(x, axis, 0, length);
}

/// The adjoint of `matchHeads`.
Array sumHeads(const Array &gradient, const Shape &to) {
  const Shape &from = gradient.shape();
  const Array grouped = reshape(gradient, {from[0], to[1], from[1] / to[1], from[2], from[3]});
  return reshape(reduce(grouped, Opcode::Add, from[0] == to[0] ? Axes{2} : Axes{0, 2}), to);
}

/// The operands and attributes of the fused op.
struct Attention {
  /// The query, key and value begin at `first`. The dropout, `is_causal`, the mask and the scale
  /// begin at `settings`.
  Attention(const Call &call, int first, int settings)
      : attributes(call.builder.attributes().flag("is_causal", call.flag(settings + 1))) {
    require(call.equals(settings, 0), "dropout must be 0");
    const Array query = call.tensor(first);
    requireRank("the query", query.type(), 4);
    const Array key = matchHeads(call.tensor(first + 1), query);
    const Size &length = key.shape()[2];
    operands = {query, key, matchHeads(matchLength(call.tensor(first + 2), 2, length), query)};
    if (call.has(settings + 2)) {
      const Array mask = call.tensor(settings + 2);
      require(isFloat(mask.dtype()), "the mask must be additive");
      operands.push_back(matchLength(mask, mask.rank() - 1, length));
    }
    if (call.has(settings + 3))
      attributes.set("scale", call.floatAttribute(call.real(settings + 3), query.dtype()));
  }

  Array scores() const { return attentionScores(operands, dictionary()); }
  mlir::DictionaryAttr dictionary() const {
    return operands[0].builder().ops.getDictionaryAttr(attributes.list());
  }

  Arrays operands;
  Attributes attributes;
};

Arrays attend(const Call &call) {
  const Attention attention(call, 0, 3);
  Arrays results{call.fused("tenstorrent.scaled_dot_product_attention", attention.operands,
                            attention.attributes)};
  if (!call.wants(1))
    return results;
  // The backward pass reads each row's log-sum-exp, which is 0 if it is masked.
  const Array scores = attention.scores(), peak = reduce(scores, Opcode::Maximum, {3}, Keep::Axes);
  const Array total = peak + log(reduce(exp(scores - peak), Opcode::Add, {3}, Keep::Axes));
  results.push_back(
      reshape(select(equal(peak, -HUGE_VAL), peak.like(0), total), call.result(1).shape));
  return results;
}

Arrays attendBackward(const Call &call) {
  const Attention attention(call, 1, 6);
  const Array gradient = call.tensor(0), scores = attention.scores();
  const Array &query = attention.operands[0], &key = attention.operands[1],
              &value = attention.operands[2];
  const DType narrow = query.dtype(), wide = scores.dtype();
  const Array weights = exp(scores - broadcast(call.tensor(5), scores.shape(), {0, 1, 2}));
  const Array expected =
      reduce(widen(gradient) * widen(call.tensor(4)), Opcode::Add, {3}, Keep::Axes);
  const Array slopes = convert(weights * (dot(gradient, 3, value, 3, 2, wide) - expected) *
                                   attentionScale(query, attention.dictionary()),
                               narrow);
  return {dot(slopes, 3, key, 2, 2, wide),
          sumHeads(dot(slopes, 2, query, 2, 2, wide), call.tensor(2).shape()),
          sumHeads(dot(convert(weights, narrow), 2, gradient, 2, 2, wide), call.tensor(3).shape())};
}

} // namespace

void addAttention(Lowerings &table) {
  table.addMany("_scaled_dot_product_flash_attention_for_cpu", attend);
  table.addMany("_scaled_dot_product_flash_attention_for_cpu_backward", attendBackward);
}

} // namespace tilewright::aten
