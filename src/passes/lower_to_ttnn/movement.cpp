#include "passes/lower_to_ttnn/lowerings.h"

namespace tilewright::ttnn {
namespace {

/// `value` as `ttnn.full` holds it, an f32 or an i32. Null if that would change it.
mlir::TypedAttr asFill(mlir::TypedAttr value) {
  mlir::Builder builder(value.getContext());
  if (auto real = mlir::dyn_cast<mlir::FloatAttr>(value)) {
    const double wide = real.getValueAsDouble();
    const auto narrow = static_cast<float>(wide);
    return narrow == wide ? builder.getF32FloatAttr(narrow) : nullptr;
  }
  const llvm::APInt bits = mlir::cast<mlir::IntegerAttr>(value).getValue();
  const llvm::APInt wide = isSigned(dtypeOf(value.getType())) ? bits.sext(65) : bits.zext(65);
  if (!wide.isSignedIntN(32))
    return {};
  return builder.getI32IntegerAttr(static_cast<int32_t>(wide.getSExtValue()));
}

} // namespace

Replacement lower(stablehlo::ConstantOp op, Builder &builder) {
  const TensorType type = typeOf(op.getResult());
  auto dense = mlir::cast<mlir::DenseElementsAttr>(op.getValue());
  Attributes attributes = builder.attributes();
  if (dense.isSplat())
    if (auto fill = asFill(mlir::cast<mlir::TypedAttr>(dense.getSplatValue<mlir::Attribute>())))
      return builder.create(
          "ttnn.full", {}, type,
          attributes.set("shape", ShapeAttr::get(op.getContext(), op.getType().getShape()))
              .set("fill_value", fill)
              .list());
  return builder.create("ttnn.constant", {}, type, attributes.set("value", dense).list());
}

Replacement lower(stablehlo::IotaOp op, Builder &builder) {
  const TensorType type = typeOf(op.getResult());
  Shape line(type.rank(), 1);
  const Size length = line[op.getIotaDimension()] = type.shape[op.getIotaDimension()];
  const Array range = builder.create(
      "ttnn.arange", {}, type,
      builder.attributes().integer("start", 0).integer("end", length).integer("step", 1).list());
  return repeatTo(reshapeTo(range, line), type.shape);
}

Replacement lower(stablehlo::BroadcastInDimOp op, Builder &builder) {
  const Array input = builder.wrap(op.getInput());
  const Shape shape = shapeOf(op);
  const Axes axes = op.getBroadcastDimensions();
  Axes order = axisRange(input.rank());
  llvm::sort(order, [&](int64_t a, int64_t b) { return axes[a] < axes[b]; });
  Shape aligned(shape.size(), 1);
  for (auto [axis, size] : llvm::zip(axes, input.shape()))
    aligned[axis] = size;
  return repeatTo(reshapeTo(permute(input, order), aligned), shape);
}

Replacement lower(stablehlo::ReshapeOp op, Builder &builder) {
  return reshapeTo(builder.wrap(op.getInput()), shapeOf(op));
}

Replacement lower(stablehlo::TransposeOp op, Builder &builder) {
  return permute(builder.wrap(op.getInput()), op.getPermutation());
}

Replacement lower(stablehlo::SliceOp op, Builder &builder) {
  return builder.create("ttnn.slice_static", builder.wrap(op.getInput()), typeOf(op.getResult()),
                        builder.attributes()
                            .list32("begins", readSizes(op, "start_indices"))
                            .list32("ends", readSizes(op, "limit_indices"))
                            .list32("step", readSizes(op, "strides"))
                            .list());
}

Replacement lower(stablehlo::ConcatenateOp op, Builder &builder) {
  return builder.create(
      "ttnn.concat", builder.wrap(op.getInputs()), typeOf(op.getResult()),
      builder.attributes().signedInteger("dim", op.getDimensionAttr().getInt(), 32).list());
}

Replacement lower(stablehlo::PadOp op, Builder &builder) {
  auto full = op.getPaddingValue().getDefiningOp<FullOp>();
  auto value = full ? mlir::dyn_cast<mlir::FloatAttr>(full.getFillValue()) : nullptr;
  Shape padding;
  for (auto [low, high] :
       llvm::zip(readSizes(op, "edge_padding_low"), readSizes(op, "edge_padding_high")))
    padding.insert(padding.end(), {low, high});
  if (!value || llvm::any_of(op.getInteriorPadding(), [](int64_t holes) { return holes != 0; }) ||
      !llvm::all_of(padding, [](const Size &size) { return size.isNonNegative(); }))
    return std::nullopt;
  return builder.create("ttnn.pad", builder.wrap(op.getInput()), typeOf(op.getResult()),
                        builder.attributes()
                            .array32("padding", padding)
                            .set("value", value)
                            .flag("use_multicore", true)
                            .list());
}

/// A gather of whole rows is an embedding.
Replacement lower(stablehlo::GatherOp op, Builder &builder) {
  const stablehlo::GatherDimensionsAttr numbers = op.getDimensionNumbers();
  const Array table = builder.wrap(op.getInput());
  const TensorType type = typeOf(op.getResult());
  if (table.rank() != 2 || !isFloat(table.dtype()) || table.shape()[0] == 0 ||
      readSizes(op, "slice_sizes") != Shape{1, table.shape()[1]} ||
      Axes(numbers.getStartIndexMap()) != Axes{0} ||
      Axes(numbers.getCollapsedSliceDims()) != Axes{0} ||
      Axes(numbers.getOffsetDims()) != Axes{type.rank() - 1})
    return std::nullopt;
  const Array indices =
      reshapeTo(builder.wrap(op.getStartIndices()), pick(type.shape, axisRange(type.rank() - 1)));
  return builder.create("ttnn.embedding", {indices, table}, type);
}

} // namespace tilewright::ttnn
