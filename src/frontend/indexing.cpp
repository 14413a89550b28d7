#include "frontend/call.h"

namespace tilewright::aten {
namespace {

enum class Negative : uint8_t { Fails, Wraps };

/// An index into `size` elements. One out of range fails the run, where a gather would clamp it.
Array checked(const Array &given, const Size &size, Negative negative) {
  require(isSigned(given.dtype()), "a mask as an index gives a shape that depends on data");
  const Array limit = given.builder().integer(DType::I64, size);
  Array index = convert(given, DType::I64);
  if (negative == Negative::Wraps)
    index = select(index < 0, index + limit, index);
  assertAll((index >= 0) & (index < limit),
            size.isConstant() ? message("an index is out of range for a dimension of size ", size)
                              : "an index is out of range",
            /*isIndex=*/true);
  return index;
}

/// Picks from `x` along `axes` by one index array each. The indices' common shape goes at axis
/// `place` of the result, among the axes of `x` that are left.
Array gather(const Array &x, const Axes &axes, Arrays indices, int64_t place) {
  Shape shape;
  for (const Array &index : indices)
    shape = broadcastShape(shape, index.shape());
  for (Array &index : indices)
    index = reshape(broadcast(index, shape), join(shape, Shape{1}));
  Shape sizes = x.shape();
  for (const int64_t axis : axes)
    sizes[axis] = 1;
  const int64_t rank = std::ssize(shape);
  const Axes offsets = otherAxes(x.rank() - std::ssize(axes) + rank, axisRange(rank, place));
  stablehlo::Builder &builder = x.builder();
  auto numbers = stablehlo::GatherDimensionsAttr::get(builder.ops.getContext(), offsets, axes, {},
                                                      {}, axes, rank);
  return builder.create(
      "stablehlo.gather", {x, concatenate(indices, rank)}, x.type(),
      builder.attributes().set("dimension_numbers", numbers).array64("slice_sizes", sizes).list());
}

Array selectAlong(const Array &x, int64_t axis, const Array &index) {
  return gather(x, {axis}, {checked(index, x.shape()[axis], Negative::Fails)}, axis);
}

Array advancedIndex(const Call &call) {
  const Array x = call.tensor(0);
  Axes axes;
  Arrays indices;
  int64_t axis = 0;
  for (const auto &index : call.tensors(1)) {
    if (index) {
      axes.push_back(axis);
      indices.push_back(checked(*index, x.shape()[axis], Negative::Wraps));
    }
    ++axis;
  }
  require(!axes.empty(), "it has no index");
  const bool adjacent = axes == axisRange(std::ssize(axes), axes.front());
  return gather(x, axes, indices, adjacent ? axes.front() : 0);
}

Array gatherAlong(const Call &call) {
  const Array x = call.tensor(0), index = call.tensor(2);
  const int64_t along = call.axis(1, x);
  requireRank("the index", index.type(), x.rank());
  Arrays indices;
  for (const int64_t axis : axisRange(x.rank()))
    indices.push_back(axis == along ? checked(index, x.shape()[axis], Negative::Fails)
                                    : call.builder.iota({DType::I64, index.shape()}, axis));
  return gather(x, axisRange(x.rank()), indices, 0);
}

} // namespace

void addIndexing(Lowerings &table) {
  table.add("embedding",
            [](const Call &call) { return selectAlong(call.tensor(0), 0, call.tensor(1)); });
  table.add("index_select", [](const Call &call) {
    const Array x = call.tensor(0);
    return reshape(selectAlong(x, call.axis(1, x), call.tensor(2)), call.result().shape);
  });
  table.add("index.Tensor _unsafe_index.Tensor", advancedIndex);
  table.add("gather", gatherAlong);
}

} // namespace tilewright::aten
