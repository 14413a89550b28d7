#include "frontend/indexing.h"

namespace tilewright::aten {
namespace {

Array stacked(Arrays indices) {
  Shape shape;
  for (const Array &index : indices)
    shape = broadcastShape(shape, index.shape());
  for (Array &index : indices)
    index = reshape(broadcast(index, shape), join(shape, Shape{1}));
  return concatenate(indices, std::ssize(shape));
}

Array selectAlong(const Array &x, int64_t axis, const Array &index) {
  return Subscript({axis}, {checked(index, x.shape()[axis], Negative::Fails)}, axis).read(x);
}

Array gatherAlong(const Call &call) {
  const Array x = call.line(0), index = call.line(2);
  if (product(index.shape()) == 0)
    return broadcast(x.like(0), call.result().shape);
  const int64_t axis = call.axis(1, x);
  return takeAlong(x, axis, checked(index, x.shape()[axis], Negative::Fails));
}

Array unfold(const Call &call) {
  const Array x = call.line(0);
  const int64_t axis = call.axis(1, x);
  const TensorType windows{
      DType::I64, {call.tensor(0).rank() == 0 ? 1 : call.result().shape[axis], call.size(2)}};
  const Array index =
      call.builder.iota(windows, 0) * call.operand(3, DType::I64) + call.builder.iota(windows, 1);
  const Axes order = join(otherAxes(x.rank() + 1, {axis + 1}), Axes{axis + 1});
  return reshape(transpose(Subscript({axis}, {index}, axis).read(x), order), call.result().shape);
}

/// Puts a diagonal of `length` elements last. The offset and the two axes follow `position`.
Subscript diagonalOf(const Call &call, int position, const Size &length) {
  const Array x = call.tensor(0), steps = call.builder.iota({DType::I64, {length}}, 0);
  const Array offset = call.operand(position, DType::I64);
  Axes axes{call.axis(position + 1, x), call.axis(position + 2, x)};
  Arrays indices{steps - min(offset, 0), steps + max(offset, 0)};
  if (axes[0] > axes[1]) {
    std::swap(axes[0], axes[1]);
    std::swap(indices[0], indices[1]);
  }
  return {axes, indices, x.rank() - 2};
}

/// The sizes, the strides and the offset begin at `position`. The tensor is the whole of its
/// storage, in row-major order.
Subscript stridedOf(const Call &call, int position) {
  const TensorType type{DType::I64, call.sizes(position)};
  Array index =
      call.builder.integer(DType::I64, call.has(position + 2) ? call.size(position + 2) : 0);
  for (auto [axis, stride] : llvm::enumerate(call.sizes(position + 1)))
    index = index + call.builder.iota(type, static_cast<int64_t>(axis)) *
                        call.builder.integer(DType::I64, stride);
  return {{0}, {index}, 0};
}

} // namespace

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

Subscript::Subscript(const Axes &axes, Arrays indices, int64_t place)
    : picks{axes, place}, coordinates(stacked(std::move(indices))) {}

Subscript Subscript::of(const Array &x, const std::vector<std::optional<Array>> &list) {
  Axes axes;
  Arrays indices;
  for (int64_t axis = 0; const auto &index : list) {
    if (index) {
      axes.push_back(axis);
      indices.push_back(checked(*index, x.shape()[axis], Negative::Wraps));
    }
    ++axis;
  }
  require(!axes.empty(), "it has no index");
  const bool adjacent = axes == axisRange(std::ssize(axes), axes.front());
  return {axes, indices, adjacent ? axes.front() : 0};
}

Subscript Subscript::along(const Array &x, int64_t axis, const Array &index) {
  requireRank("the index", index.type(), x.rank());
  Axes axes, batching;
  Arrays indices;
  for (const int64_t other : axisRange(x.rank())) {
    const bool isShared = other != axis && index.shape()[other] == x.shape()[other];
    (isShared ? batching : axes).push_back(other);
    if (!isShared)
      indices.push_back(other == axis ? index
                                      : x.builder().iota({DType::I64, index.shape()}, other));
  }
  Subscript subscript(axes, indices, 0);
  subscript.picks.batching = batching;
  return subscript;
}

Shape Subscript::shapeIn(const Array &x) const {
  Shape shape = pick(x.shape(), otherAxes(x.rank(), join(picks.axes, picks.batching)));
  shape.insert(shape.begin() + picks.place, coordinates.shape().begin(),
               coordinates.shape().end() - 1);
  return shape;
}

Array Subscript::read(const Array &x) const {
  // An empty array has nothing to pick, and any index into it has failed the run.
  return product(x.shape()) == 0 ? broadcast(x.like(0), shapeIn(x)) : gather(x, coordinates, picks);
}

Array Subscript::write(const Array &x, const Array &updates, std::optional<Opcode> combiner) const {
  const Shape shape = shapeIn(x);
  Shape given = updates.shape(); // It may have more dimensions of 1 in front.
  given.erase(given.begin(), given.end() - std::min(std::ssize(given), std::ssize(shape)));
  const Array target = combiner ? widen(x) : x;
  return scatter(target, coordinates, picks,
                 broadcast(reshape(convert(updates, target.dtype()), given), shape), combiner);
}

Array cornerOf(Array x, const Shape &shape) {
  requireRank("the source", x.type(), std::ssize(shape));
  for (const int64_t axis : axisRange(x.rank()))
    x = slice(x, axis, 0, shape[axis]);
  return x;
}

Array ranksOf(const Array &mask) {
  const Array ones = convert(flatten(mask), DType::I64);
  return reshape(scan(ones, Opcode::Add, 0) - ones, mask.shape());
}

void addIndexing(Lowerings &table) {
  table.add("embedding",
            [](const Call &call) { return selectAlong(call.tensor(0), 0, call.tensor(1)); });
  table.add("index_select", [](const Call &call) {
    const Array x = call.line(0);
    return reshape(selectAlong(x, call.axis(1, x), call.tensor(2)), call.result().shape);
  });
  table.add("index.Tensor _unsafe_index.Tensor", [](const Call &call) {
    return Subscript::of(call.tensor(0), call.tensors(1)).read(call.tensor(0));
  });
  table.add("gather", gatherAlong);
  table.add("unfold", unfold);
  table.add("as_strided",
            [](const Call &call) { return stridedOf(call, 1).read(flatten(call.tensor(0))); });
  table.add("as_strided_scatter", [](const Call &call) {
    return reshape(stridedOf(call, 2).write(flatten(call.tensor(0)), call.tensor(1)),
                   call.result().shape);
  });
  table.add("diagonal", [](const Call &call) {
    return diagonalOf(call, 1, call.result().shape.back()).read(call.tensor(0));
  });
  table.add("diagonal_scatter", [](const Call &call) {
    return diagonalOf(call, 2, call.tensor(1).shape().back()).write(call.tensor(0), call.tensor(1));
  });
}

} // namespace tilewright::aten
