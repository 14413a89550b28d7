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

/// What an op calls the fields of a gather's dimension numbers.
struct FieldNames {
  const char *offsets, *map, *batching;
};

TensorType gatheredType(const TensorType &input, const TensorType &indices,
                        GatherDimensionsAttr numbers, const Shape &sizes, const FieldNames &names) {
  requireIndexType(indices);
  requireFits(sizes, input.shape);

  const int64_t vectorAxis = numbers.getIndexVectorDim();
  requireAxes("index_vector_dim", {vectorAxis}, indices.rank() + 1);
  const Size components = vectorAxis < indices.rank() ? indices.shape[vectorAxis] : 1;
  require(components == std::ssize(numbers.getStartIndexMap()), names.map, " must have ",
          components, " entries, got ", numbers.getStartIndexMap().size());

  const Axes batching = numbers.getOperandBatchingDims();
  const Axes indexBatching = numbers.getStartIndicesBatchingDims();
  const Axes dropped = join(batching, numbers.getCollapsedSliceDims());
  requireAxes("the collapsed and batching dimensions", dropped, input.rank());
  requireAxes("the indexed and batching dimensions", join(batching, numbers.getStartIndexMap()),
              input.rank());
  requireAxes(names.batching, indexBatching, indices.rank());
  require(!llvm::is_contained(indexBatching, vectorAxis),
          "index_vector_dim must not be a batching dimension, got ", vectorAxis);
  require(pick(input.shape, batching) == pick(indices.shape, indexBatching),
          "batching sizes must match, got ", pick(input.shape, batching), " and ",
          pick(indices.shape, indexBatching));

  const Shape offsets = pick(sizes, otherAxes(input.rank(), dropped));
  const Shape batch = pick(indices.shape, otherAxes(indices.rank(), {vectorAxis}));
  const Axes offsetAxes = numbers.getOffsetDims();
  const int64_t rank = std::ssize(offsets) + std::ssize(batch);
  requireLength(names.offsets, offsetAxes.size(), std::ssize(offsets));
  requireAxes(names.offsets, offsetAxes, rank);
  require(llvm::is_sorted(offsetAxes), names.offsets, " must be sorted, got ", toShape(offsetAxes));
  for (const Size &size : pick(sizes, dropped))
    require(size == 1 || (size == 0 && product(join(offsets, batch)) == 0),
            "a collapsed or batching dimension's slice size must be 1, got ", size);
  return {input.dtype, pick(join(offsets, batch),
                            inversePermutation(join(offsetAxes, otherAxes(rank, offsetAxes))))};
}

} // namespace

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
  return gatheredType(typeOf(getInput()), typeOf(getStartIndices()), getDimensionNumbers(),
                      readSizes(*this, "slice_sizes"),
                      {"offset_dims", "start_index_map", "start_indices_batching_dims"});
}

GatherDimensionsAttr ScatterOp::gatherNumbers() {
  const ScatterDimensionsAttr numbers = getScatterDimensionNumbers();
  return GatherDimensionsAttr::get(
      getContext(), numbers.getUpdateWindowDims(), numbers.getInsertedWindowDims(),
      numbers.getInputBatchingDims(), numbers.getScatterIndicesBatchingDims(),
      numbers.getScatterDimsToOperandDims(), numbers.getIndexVectorDim());
}

std::optional<Opcode> ScatterOp::combiner() {
  mlir::Block &block = getBody().front();
  if (block.getNumArguments() == 2 && llvm::hasSingleElement(block) &&
      llvm::equal(block.back().getOperands(), block.getArguments().drop_front()))
    return std::nullopt;
  return combinerOf(getBody());
}

TensorType ScatterOp::inferType() {
  TensorType input = typeOf(getInput());
  const TensorType updates = typeOf(getUpdates());
  const GatherDimensionsAttr numbers = gatherNumbers();
  combiner();
  requireSameDType(input.dtype, updates.dtype);
  requireSameDType(input.dtype, typeOf(getBody().getArgument(0)).dtype);
  requireAxes("update_window_dims", numbers.getOffsetDims(), updates.rank());

  const Axes dropped =
      join(Axes(numbers.getCollapsedSliceDims()), numbers.getOperandBatchingDims());
  Shape sizes(input.rank(), 1);
  for (auto [axis, from] : llvm::zip(otherAxes(input.rank(), dropped), numbers.getOffsetDims()))
    sizes[axis] = updates.shape[from];
  TensorType room = input; // Any index into an empty dimension is merely out of range.
  for (const int64_t axis : numbers.getCollapsedSliceDims())
    if (axis >= 0 && axis < input.rank())
      room.shape[axis] = 1;
  const TensorType written = gatheredType(
      room, typeOf(getScatterIndices()), numbers, sizes,
      {"update_window_dims", "scatter_dims_to_operand_dims", "scatter_indices_batching_dims"});
  require(updates == written, "the updates must be ", written, ", got ", updates);
  return input;
}

int64_t SortOp::axis() {
  const int64_t given = readIntegers(*this, "dimension", {-1}).front();
  return given < 0 ? given + typeOf(getInput()).rank() : given;
}

TensorType SortOp::inferType() {
  TensorType input = typeOf(getInput());
  requireAxes("the dimension", {axis()}, input.rank());
  mlir::Block &block = getComparator().front();
  const ElementwiseRow *row = llvm::hasNItems(block, 2) ? findRow(&block.front()) : nullptr;
  require(input.dtype == DType::I64 && row && row->opcode == Opcode::Less &&
              llvm::equal(block.front().getOperands(), block.getArguments()) &&
              typeOf(block.getArgument(0)) == TensorType{DType::I64, {}} &&
              llvm::equal(block.back().getOperands(), block.front().getResults()),
          "only an ascending sort of int64 is supported");
  return input;
}

} // namespace tilewright::stablehlo
