#include "device/layout.h"

#include "device/card.h"

namespace tilewright {
namespace {

constexpr int64_t tileSide = 32;

} // namespace

ttnn::LayoutAttr layoutFor(mlir::RankedTensorType type, ttnn::PageLayout page) {
  mlir::MLIRContext *context = type.getContext();
  require(type.hasStaticShape(), "a card needs static shapes, got ", typeOf(type));
  const DType dtype = typeOf(type).dtype;
  const auto name = cardTypeName(dtype);
  const int64_t side = name && page == ttnn::PageLayout::Tile ? tileSide : 1;

  // The last two dimensions are padded to whole tiles, and all but the last fold into rows.
  const auto rank = static_cast<int>(type.getRank());
  auto padded = [&](int axis) {
    const Size size = axis < 0 ? 1 : type.getDimSize(axis);
    return axis < rank - 2 ? size : ceilDivide(size, side) * side;
  };
  const mlir::AffineExpr zero = mlir::getAffineConstantExpr(0, context);
  Shape strides(std::max(rank - 1, 0));
  Size rows = rank < 2 ? side : 1;
  for (int axis = rank - 2; axis >= 0; --axis)
    strides[axis] = std::exchange(rows, rows * padded(axis));
  mlir::AffineExpr row = zero;
  for (auto [axis, stride] : llvm::enumerate(strides))
    row = row + mlir::getAffineDimExpr(axis, context) * stride.offset();
  const mlir::AffineExpr column = rank > 0 ? mlir::getAffineDimExpr(rank - 1, context) : zero;

  mlir::Type element = type.getElementType();
  if (name && side > 1)
    element = ttcore::TileType::get(context, {tileSide, tileSide}, *name);
  else if (dtype == DType::I32)
    element = mlir::IntegerType::get(context, 32, mlir::IntegerType::Signed);
  auto memory = ttnn::BufferTypeAttr::get(context, name ? ttnn::BufferType::Dram
                                                        : ttnn::BufferType::SystemMemory);
  auto memref = mlir::MemRefType::get({rows.offset() / side, padded(rank - 1).offset() / side},
                                      element, mlir::AffineMap(), memory);
  return ttnn::LayoutAttr::get(
      context, mlir::AffineMap::get(rank, 0, {row, column}, context), {1, 1}, memref,
      name ? ttnn::MemoryLayoutAttr::get(context, ttnn::MemoryLayout::Interleaved) : nullptr);
}

} // namespace tilewright
