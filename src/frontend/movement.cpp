#include "frontend/indexing.h"

namespace tilewright::aten {
namespace {

/// A Python index, which counts from the end if it is negative. A symbolic one is taken to have the
/// sign of its leading term; a run fails, and reads nothing, if that puts it out of range.
Size fromStart(const Size &index, const Size &size) {
  const bool negative =
      (index.isConstant() ? index.offset() : index.terms().front().coefficient) < 0;
  return negative ? index + size : index;
}

/// Where a slice of `length` elements starts, as Python clamps it.
Size sliceStart(const Call &call, int position, const Size &size, const Size &length) {
  if (!call.has(position) || length == 0 || length == size)
    return 0;
  const Size start = fromStart(call.size(position), size);
  return start.isConstant() ? std::max<int64_t>(start.offset(), 0) : start;
}

Array sliceOf(const Call &call) {
  const Array x = call.tensor(0);
  const int64_t axis = call.axis(1, x), step = call.integer(4);
  const Size length = call.result().shape[axis];
  if (call.isVariable(2)) {
    const Array given = call.operand(2, DType::I64);
    const Array first =
        max(select(given < 0, given + call.builder.integer(DType::I64, x.shape()[axis]), given), 0);
    return Subscript(
               {axis},
               {first + call.builder.iota({DType::I64, {length}}, 0) * call.operand(4, DType::I64)},
               axis)
        .read(x);
  }
  const Size start = sliceStart(call, 2, x.shape()[axis], length);
  return length == 0 ? slice(x, axis, 0, 0)
                     : slice(x, axis, start, start + (length - 1) * step + 1, step);
}

/// `x` with `update` written along `axis` at `start`, `start + step` and so on.
Array overwrite(const Array &x, const Array &update, int64_t axis, const Size &start,
                int64_t step) {
  const Size length = update.shape()[axis];
  if (length == 0)
    return x;
  Shape low(x.rank(), 0), high = low;
  Axes interior(x.rank());
  low[axis] = start;
  high[axis] = x.shape()[axis] - start - (length - 1) * step - 1;
  interior[axis] = step - 1;
  const Array no = x.builder().scalar(DType::Bool, 0);
  const Array written = pad(broadcast(no.like(1), update.shape()), no, low, high, interior);
  return select(written, pad(convert(update, x.dtype()), x.like(0), low, high, interior), x);
}

Array cat(const Call &call) {
  const TensorType &type = call.result();
  Arrays parts;
  for (const auto &part : call.tensors(0))
    if (part && part->rank() == type.rank()) // An empty vector may stand for any shape.
      parts.push_back(convert(*part, type.dtype));
  require(!parts.empty(), "it has nothing to join");
  return concatenate(parts, call.axis(1, parts.front()));
}

Arrays split(const Call &call) {
  const Array x = call.tensor(0);
  Arrays parts;
  Size start = 0;
  for (const Size &length : call.sizes(1)) {
    parts.push_back(slice(x, call.axis(2, x), start, start + length));
    start = start + length;
  }
  return parts;
}

Array constantPad(const Call &call) {
  const Array x = call.tensor(0);
  const Shape amounts = call.sizes(1); // In pairs, from the last dimension backward.
  Shape low(x.rank(), 0), high = low;
  for (size_t pair = 0; pair < amounts.size() / 2; ++pair) {
    low.rbegin()[static_cast<int>(pair)] = amounts[2 * pair];
    high.rbegin()[static_cast<int>(pair)] = amounts[2 * pair + 1];
  }
  return pad(x, call.operand(2, x.dtype()), low, high, Axes(x.rank()));
}

Array reflectionPad(const Call &call) {
  Array x = call.tensor(0);
  const Shape amounts = call.sizes(1);
  for (int64_t pair = 0; pair < std::ssize(amounts) / 2; ++pair) {
    const int64_t axis = x.rank() - 1 - pair;
    const Size size = x.shape()[axis];
    auto part = [&](int64_t side, int64_t sign) {
      const Size &amount = amounts[2 * pair + side];
      require(amount.isConstant() || amount.isNonNegative(), "its padding may have either sign");
      return amount.isNonNegative() == (sign > 0) ? amount * sign : 0;
    };
    const Array whole =
        concatenate({reverse(slice(x, axis, 1, part(0, 1) + 1), {axis}), x,
                     reverse(slice(x, axis, size - 1 - part(1, 1), size - 1), {axis})},
                    axis);
    x = slice(whole, axis, part(0, -1), whole.shape()[axis] - part(1, -1));
  }
  return x;
}

Array roll(const Call &call) {
  const Array given = call.tensor(0);
  const bool isFlat = call.sizes(2).empty() || given.rank() == 0;
  Array x = isFlat ? reshape(given, {product(given.shape())}) : given;
  for (auto [shift, dimension] : llvm::zip(call.sizes(1), isFlat ? Axes{0} : call.integers(2))) {
    const int64_t axis = dimension < 0 ? dimension + x.rank() : dimension;
    const Size size = x.shape()[axis], cut = size == 0 ? 0 : (0 - shift) % size;
    x = concatenate({slice(x, axis, cut, size), slice(x, axis, 0, cut)}, axis);
  }
  return reshape(x, given.shape());
}

Array repeat(const Call &call) {
  const Array x = call.tensor(0);
  const Shape counts = call.sizes(1);
  Shape once, many;
  for (auto [count, size] :
       llvm::zip(counts, join(Shape(counts.size() - x.rank(), 1), x.shape()))) {
    once.insert(once.end(), {1, size});
    many.insert(many.end(), {count, size});
  }
  return reshape(broadcast(reshape(x, once), many), call.result().shape);
}

} // namespace

void addMovement(Lowerings &table) {
  table.add("clone alias detach lift_fresh_copy", [](const Call &call) { return call.tensor(0); });
  table.add("view _unsafe_view unsqueeze squeeze squeeze.dim squeeze.dims",
            [](const Call &call) { return reshape(call.tensor(0), call.result().shape); });
  table.add("expand",
            [](const Call &call) { return broadcast(call.tensor(0), call.result().shape); });
  table.add("permute", [](const Call &call) {
    const Array x = call.tensor(0);
    Axes order = call.integers(1);
    for (int64_t &axis : order)
      axis += axis < 0 ? x.rank() : 0;
    return transpose(x, order);
  });
  table.add("flip", [](const Call &call) {
    const Array x = call.tensor(0);
    return call.sizes(1).empty() ? x : reverse(x, call.axes(1, x));
  });
  table.add("slice.Tensor", sliceOf);
  table.add("select.int", [](const Call &call) {
    const Array x = call.tensor(0);
    const int64_t axis = call.axis(1, x);
    if (call.isVariable(2))
      return Subscript({axis},
                       {checked(call.operand(2, DType::I64), x.shape()[axis], Negative::Wraps)},
                       axis)
          .read(x);
    const Size index = fromStart(call.size(2), x.shape()[axis]);
    return reshape(slice(x, axis, index, index + 1), call.result().shape);
  });
  table.add("slice_scatter", [](const Call &call) {
    const Array x = call.tensor(0), update = call.tensor(1);
    const int64_t axis = call.axis(2, x);
    return overwrite(x, update, axis, sliceStart(call, 3, x.shape()[axis], update.shape()[axis]),
                     call.integer(5));
  });
  table.add("select_scatter", [](const Call &call) {
    const Array x = call.tensor(0);
    const int64_t axis = call.axis(2, x);
    Shape shape = x.shape();
    const Size index = fromStart(call.size(3), std::exchange(shape[axis], 1));
    return overwrite(x, reshape(call.tensor(1), shape), axis, index, 1);
  });
  table.add("cat", cat);
  table.addMany("split_with_sizes", split);
  table.add("constant_pad_nd", constantPad);
  table.add("reflection_pad1d reflection_pad2d reflection_pad3d", reflectionPad);
  table.add("roll", roll);
  table.add("repeat", repeat);
  table.add("view.dtype",
            [](const Call &call) { return bitcast(call.tensor(0), call.result().dtype); });
}

} // namespace tilewright::aten
