#include "dialect/stablehlo/fused.h"

#include <numbers>

namespace tilewright::stablehlo {
namespace {

using Operands = llvm::ArrayRef<Array>;

double floatOr(mlir::DictionaryAttr attributes, llvm::StringRef name, double otherwise) {
  auto value = attributes.getAs<mlir::FloatAttr>(name);
  return value ? value.getValueAsDouble() : otherwise;
}

/// Applies a norm's weight and bias, if it has them, and rounds.
Array scaleAndShift(Array normalised, Operands operands) {
  if (operands.size() > 1)
    normalised = normalised * convert(operands[1], normalised.dtype());
  if (operands.size() > 2)
    normalised = normalised + convert(operands[2], normalised.dtype());
  return convert(normalised, operands[0].dtype());
}

Array gelu(Operands operands, mlir::DictionaryAttr) {
  const Array x = widen(operands[0]);
  return convert(x * 0.5 * (1 + elementwise(Opcode::Erf, {x * (1 / std::numbers::sqrt2)})),
                 operands[0].dtype());
}

Array silu(Operands operands, mlir::DictionaryAttr) {
  const Array x = widen(operands[0]);
  return convert(x * elementwise(Opcode::Logistic, {x}), operands[0].dtype());
}

Array softmax(Operands operands, mlir::DictionaryAttr attributes) {
  const Array x = widen(operands[0]);
  const int64_t given = attributes.getAs<mlir::IntegerAttr>("dimension").getValue().getSExtValue();
  const Axes axis{given < 0 ? given + x.rank() : given};
  const Array powers = exp(x - reduce(x, Opcode::Maximum, axis, Keep::Axes));
  return convert(powers * (1 / reduce(powers, Opcode::Add, axis, Keep::Axes)), operands[0].dtype());
}

Array layerNorm(Operands operands, mlir::DictionaryAttr attributes) {
  const Array x = widen(operands[0]);
  const Moments m = moments(x, {x.rank() - 1}, floatOr(attributes, "epsilon", 0));
  return scaleAndShift(m.centered * m.inverseDeviation, operands);
}

Array rmsNorm(Operands operands, mlir::DictionaryAttr attributes) {
  const Array x = widen(operands[0]);
  const Array squares = mean(x * x, {x.rank() - 1}, Keep::Axes);
  return scaleAndShift(x * rsqrt(squares + floatOr(attributes, "epsilon", 0)), operands);
}

Array attention(Operands operands, mlir::DictionaryAttr attributes) {
  const Array scores = attentionScores(operands, attributes);
  const Array &value = operands[2];
  // A row that is masked whole gives zeros: its peak is raised to a finite number and its sum to
  // 1, which every other row's reaches.
  const double lowest = scores.dtype() == DType::F64 ? std::numeric_limits<double>::lowest()
                                                     : std::numeric_limits<float>::lowest();
  const Array peak = max(reduce(scores, Opcode::Maximum, {3}, Keep::Axes), lowest);
  const Array powers = convert(exp(scores - peak), value.dtype());
  // Dividing last divides far fewer values.
  const Array share = 1 / max(reduce(widen(powers), Opcode::Add, {3}, Keep::Axes), 1);
  return convert(dot(powers, 3, value, 2, 2, scores.dtype()) * share, value.dtype());
}

constexpr std::array<FusedOp, 6> fusedOps{{
    {"tenstorrent.gelu", "ttnn.gelu", gelu},
    {"tilewright.silu", "ttnn.silu", silu},
    {"tilewright.softmax", "ttnn.softmax", softmax},
    {"tenstorrent.layer_norm", "ttnn.layer_norm", layerNorm},
    {"tenstorrent.rms_norm", "ttnn.rms_norm", rmsNorm},
    {"tenstorrent.scaled_dot_product_attention", "ttnn.scaled_dot_product_attention", attention},
}};

} // namespace

const FusedOp *findFusedOp(llvm::StringRef name) {
  const auto *found = std::ranges::find_if(
      fusedOps, [&](const FusedOp &op) { return op.composite == name || op.ttnn == name; });
  return found == fusedOps.end() ? nullptr : found;
}

Moments moments(const Array &x, const Axes &axes, double epsilon) {
  const Array average = mean(x, axes, Keep::Axes);
  const Array centered = x - average;
  return {average, centered, rsqrt(mean(centered * centered, axes, Keep::Axes) + epsilon)};
}

Array attentionScale(const Array &query, mlir::DictionaryAttr attributes) {
  const DType dtype = widened(query.dtype());
  auto scale = attributes.getAs<mlir::FloatAttr>("scale");
  return scale ? query.builder().scalar(dtype, scale.getValueAsDouble())
               : rsqrt(query.builder().integer(dtype, query.shape()[3]));
}

Array attentionScores(llvm::ArrayRef<Array> operands, mlir::DictionaryAttr attributes) {
  const Array &query = operands[0];
  Builder &builder = query.builder();
  Array scores =
      dot(query, 3, operands[1], 3, 2, widened(query.dtype())) * attentionScale(query, attributes);
  if (operands.size() > 3)
    scores = scores + convert(operands[3], scores.dtype());
  if (attributes.getAs<mlir::BoolAttr>("is_causal").getValue()) {
    const TensorType square{DType::I32, {scores.shape()[2], scores.shape()[3]}};
    scores =
        select(builder.iota(square, 1) <= builder.iota(square, 0), scores, scores.like(-HUGE_VAL));
  }
  return scores;
}

} // namespace tilewright::stablehlo
