#include "dialect/stablehlo/ops.h"

namespace tilewright::stablehlo {
namespace {

void requireIndexType(const TensorType &type) {
  require(isSigned(type.dtype) || isUnsigned(type.dtype), "indices must be integers, got ", type);
}

void requireFits(const Shape &sizes, const Shape &shape) {
  requireLength("the slice's sizes", sizes.size(), std::ssize(shape));
  for (auto [size, limit] : llvm::zip(sizes, shape)) {
    requireAtLeast("a slice's size", size, 0);
    const Size room = limit - size;
    require(!room.isConstant() || room.offset() >= 0, "the slice must fit in ", shape, ", got ",
            sizes);
  }
}

void requireStarts(mlir::ValueRange starts, int64_t rank) {
  requireLength("the start indices", starts.size(), rank);
  for (const mlir::Value start : starts) {
    requireRank("a start index", typeOf(start), 0);
    requireIndexType(typeOf(start));
  }
}

} // namespace

TensorType ConstantOp::inferType() {
  require(mlir::isa<mlir::DenseElementsAttr>(getValue()),
          "the value must be written as dense<...>");
  return typeOf(getValue().getType());
}

TensorType IotaOp::inferType() {
  TensorType type = typeOf(getResult());
  require(type.dtype != DType::Bool, "the result must hold numbers, got ", type);
  requireAxes("the dimension", readIntegers(*this, "iota_dimension"), type.rank());
  return type;
}

TensorType BroadcastInDimOp::inferType() {
  const TensorType input = typeOf(getInput());
  const Shape shape = shapeOf(getResult());
  requireLength("dims", getBroadcastDimensions().size(), input.rank());
  requireAxes("dims", getBroadcastDimensions(), std::ssize(shape));
  for (auto [size, axis] : llvm::zip(input.shape, getBroadcastDimensions()))
    require(size == 1 || size == shape[axis], "a size must be 1 or match the result's, got ", size,
            " and ", shape[axis]);
  return {input.dtype, shape};
}

TensorType ReshapeOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, reshapedShape(input.shape, shapeOf(getResult()))};
}

TensorType TransposeOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, transposedShape(input.shape, getPermutation())};
}

TensorType ReverseOp::inferType() {
  TensorType input = typeOf(getInput());
  requireAxes("dims", getDimensions(), input.rank());
  return input;
}

TensorType SliceOp::inferType() {
  const TensorType input = typeOf(getInput());
  return {input.dtype, slicedShape(input.shape, readSizes(*this, "start_indices"),
                                   readSizes(*this, "limit_indices"), getStrides())};
}

TensorType ConcatenateOp::inferType() {
  return concatenatedType(getInputs(), getDimensionAttr().getInt());
}

TensorType PadOp::inferType() {
  const TensorType input = typeOf(getInput()), value = typeOf(getPaddingValue());
  requireRank("the padding value", value, 0);
  requireSameDType(input.dtype, value.dtype);
  return {input.dtype, paddedShape(input.shape, readSizes(*this, "edge_padding_low"),
                                   readSizes(*this, "edge_padding_high"), getInteriorPadding())};
}

TensorType DynamicSliceOp::inferType() {
  const TensorType input = typeOf(getInput());
  const Shape sizes = readSizes(*this, "slice_sizes");
  requireStarts(getStartIndices(), input.rank());
  requireFits(sizes, input.shape);
  return {input.dtype, sizes};
}

TensorType DynamicUpdateSliceOp::inferType() {
  TensorType input = typeOf(getInput());
  const TensorType update = typeOf(getUpdate());
  requireSameDType(input.dtype, update.dtype);
  requireStarts(getStartIndices(), input.rank());
  requireFits(update.shape, input.shape);
  return input;
}

TensorType GatherOp::inferType() {
  const TensorType input = typeOf(getInput()), indices = typeOf(getStartIndices());
  const GatherDimensionsAttr numbers = getDimensionNumbers();
  const Shape sizes = readSizes(*this, "slice_sizes");
  requireIndexType(indices);
  requireFits(sizes, input.shape);

  const int64_t vectorAxis = numbers.getIndexVectorDim();
  requireAxes("index_vector_dim", {vectorAxis}, indices.rank() + 1);
  const Size components = vectorAxis < indices.rank() ? indices.shape[vectorAxis] : 1;
  require(components == std::ssize(numbers.getStartIndexMap()), "start_index_map must have ",
          components, " entries, got ", numbers.getStartIndexMap().size());

  const Axes batching = numbers.getOperandBatchingDims();
  const Axes indexBatching = numbers.getStartIndicesBatchingDims();
  const Axes dropped = join(batching, numbers.getCollapsedSliceDims());
  requireAxes("the collapsed and batching dimensions", dropped, input.rank());
  requireAxes("the indexed and batching dimensions", join(batching, numbers.getStartIndexMap()),
              input.rank());
  requireAxes("start_indices_batching_dims", indexBatching, indices.rank());
  require(!llvm::is_contained(indexBatching, vectorAxis),
          "index_vector_dim must not be a batching dimension, got ", vectorAxis);
  require(pick(input.shape, batching) == pick(indices.shape, indexBatching),
          "batching sizes must match, got ", pick(input.shape, batching), " and ",
          pick(indices.shape, indexBatching));

  const Shape offsets = pick(sizes, otherAxes(input.rank(), dropped));
  const Shape batch = pick(indices.shape, otherAxes(indices.rank(), {vectorAxis}));
  const Axes offsetAxes = numbers.getOffsetDims();
  const int64_t rank = std::ssize(offsets) + std::ssize(batch);
  requireLength("offset_dims", offsetAxes.size(), std::ssize(offsets));
  requireAxes("offset_dims", offsetAxes, rank);
  require(llvm::is_sorted(offsetAxes), "offset_dims must be sorted, got ", toShape(offsetAxes));
  for (const Size &size : pick(sizes, dropped))
    require(size == 1 || (size == 0 && product(join(offsets, batch)) == 0),
            "a collapsed or batching dimension's slice size must be 1, got ", size);
  return {input.dtype, pick(join(offsets, batch),
                            inversePermutation(join(offsetAxes, otherAxes(rank, offsetAxes))))};
}

} // namespace tilewright::stablehlo
