#include "dialect/ttnn/builder.h"

namespace tilewright::ttnn {

Array reshapeTo(const Array &x, const Shape &shape) {
  if (x.shape() == shape)
    return x;
  return x.builder().create("ttnn.reshape", {x}, x.type(),
                            x.builder().attributes().list32("shape", shape).list());
}

Array permute(const Array &x, const Axes &permutation) {
  if (permutation == axisRange(x.rank()))
    return x;
  return x.builder().create(
      "ttnn.permute", {x}, x.type(),
      x.builder().attributes().array64("permutation", toShape(permutation)).list());
}

Array repeatTo(const Array &x, const Shape &shape) {
  if (x.shape() == shape)
    return x;
  Axes counts;
  for (auto [from, to] : llvm::zip(x.shape(), shape))
    counts.push_back(from == to ? 1 : to.isConstant() ? to.offset() : mlir::ShapedType::kDynamic);
  auto attribute = ShapeAttr::get(x.value().getContext(), counts);
  return x.builder().create("ttnn.repeat", {x}, {x.dtype(), shape},
                            x.builder().attributes().set("repeat_dims", attribute).list());
}

Array typecast(const Array &x, DType dtype) {
  return x.dtype() == dtype ? x : x.builder().create("ttnn.typecast", {x}, {dtype, x.shape()});
}

bool startsFromIdentity(mlir::Operation *reduction) {
  const mlir::Value initial = reduction->getOperand(1);
  const DType dtype = typeOf(initial).dtype;
  mlir::Attribute value;
  if (auto full = initial.getDefiningOp<FullOp>())
    value = full.getFillValue();
  else if (auto constant = initial.getDefiningOp<ConstantOp>())
    value = *constant.getValue().value_begin<mlir::Attribute>();
  if (!value || dtype != typeOf(reduction->getResult(0)).dtype)
    return false;
  const Identity identity = identityOf(stablehlo::combinerOf(reduction->getRegion(0)), dtype);
  if (auto real = mlir::dyn_cast<mlir::FloatAttr>(value))
    return isFloat(dtype) && real.getValueAsDouble() == identity.real;
  const unsigned bits = mlirType(initial.getContext(), dtype).getIntOrFloatBitWidth();
  return !isFloat(dtype) && mlir::cast<mlir::IntegerAttr>(value).getValue().sextOrTrunc(bits) ==
                                llvm::APInt(64, identity.integer).trunc(bits);
}

} // namespace tilewright::ttnn
