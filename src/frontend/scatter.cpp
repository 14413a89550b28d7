#include "frontend/indexing.h"

#include <llvm/ADT/StringSwitch.h>

namespace tilewright::aten {
namespace {

/// Reduces `updates` into `x` by one of the names that PyTorch's scatters take.
Array reduceInto(const Array &x, const Subscript &subscript, const Array &updates,
                 const std::string &how, bool includesSelf) {
  const Opcode combiner = llvm::StringSwitch<Opcode>(how)
                              .Cases({"prod", "multiply"}, Opcode::Multiply)
                              .Cases({"amax", "max"}, Opcode::Maximum)
                              .Cases({"amin", "min"}, Opcode::Minimum)
                              .Default(Opcode::Add);
  require(combiner != Opcode::Add || how == "add" || how == "sum" || how == "mean",
          "it has no reduction named ", how);
  const Array start =
      includesSelf ? x : subscript.write(x, x.builder().identity(combiner, x.dtype()));
  Array total = subscript.write(start, updates, combiner);
  if (how != "mean")
    return total;
  const Array one = x.builder().integer(DType::I64, 1);
  const Array count = convert(
      max(subscript.write(broadcast(one.like(includesSelf ? 1 : 0), x.shape()), one, Opcode::Add),
          1),
      total.dtype());
  return isFloat(x.dtype()) ? total / count : total / count - convert(total % count < 0, x.dtype());
}

/// `scatter` and its kin, whose index has a value for each update.
Array scatterAlong(const Call &call, const std::optional<std::string> &how,
                   bool includesSelf = true) {
  Array x = call.line(0);
  const Array index = call.line(2);
  if (product(index.shape()) == 0)
    return x;
  const int64_t axis = call.axis(1, x);
  const Subscript subscript =
      Subscript::along(x, axis, checked(index, x.shape()[axis], Negative::Fails));
  const Array updates =
      call.isTensor(3) ? cornerOf(call.line(3), index.shape()) : call.operand(3, x.dtype());
  return how ? reduceInto(x, subscript, updates, *how, includesSelf) : subscript.write(x, updates);
}

/// For `index_copy` and its kin, whose index picks whole slices.
Subscript slicesOf(const Call &call, Negative negative = Negative::Fails) {
  const Array x = call.line(0);
  const int64_t axis = call.axis(1, x);
  return {{axis}, {checked(call.line(2), x.shape()[axis], negative)}, axis};
}

/// `x[:, mask] = values`, where the mask begins at axis `first`.
Array putUnderMask(const Array &x, const Array &mask, int64_t first, Array values,
                   bool accumulates) {
  const int64_t after = x.rank() - first - mask.rank(), axis = values.rank() - after - 1;
  const Axes masked = axisRange(mask.rank(), first);
  if (axis >= 0 && values.shape()[axis] != 1) {
    const Array ones = reduce(convert(mask, DType::I64), Opcode::Add, axisRange(mask.rank()));
    assertAll(equal(ones, x.builder().integer(DType::I64, values.shape()[axis])),
              "the mask must have as many ones as there are values", /*isIndex=*/false);
    values = Subscript({axis}, {ranksOf(mask)}, axis).read(values);
  } else if (axis >= 0) {
    Shape shape = values.shape();
    shape.insert(shape.begin() + axis, mask.rank() - 1, 1);
    values = reshape(values, shape);
  }
  return select(broadcast(mask, x.shape(), masked), accumulates ? x + values : values, x);
}

Array indexPut(const Call &call) {
  const Array x = call.tensor(0), values = call.operand(2, x.dtype());
  const auto list = call.tensors(1);
  for (auto [axis, index] : llvm::enumerate(list))
    if (index && !isSigned(index->dtype()) && index->rank() > 0 &&
        llvm::count_if(list, [](const auto &one) { return one.has_value(); }) == 1)
      return putUnderMask(x, convert(*index, DType::Bool), static_cast<int64_t>(axis), values,
                          call.flag(3));
  return Subscript::of(x, list).write(x, values,
                                      call.flag(3) ? std::optional(Opcode::Add) : std::nullopt);
}

Array put(const Call &call) {
  const Array x = flatten(call.tensor(0));
  const Subscript subscript({0}, {checked(flatten(call.tensor(1)), x.shape()[0], Negative::Wraps)},
                            0);
  return reshape(subscript.write(x, flatten(call.tensor(2)),
                                 call.flag(3) ? std::optional(Opcode::Add) : std::nullopt),
                 call.result().shape);
}

Array maskedScatter(const Call &call) {
  const Array mask = broadcast(call.tensor(1), call.result().shape),
              source = flatten(call.tensor(2));
  const Array ranks = ranksOf(mask);
  assertAll(equal(mask, 0) | (ranks < call.builder.integer(DType::I64, source.shape()[0])),
            "the source has fewer elements than the mask has ones", /*isIndex=*/false);
  return select(mask, Subscript({0}, {ranks}, 0).read(source), call.tensor(0));
}

Array nonzeroStatic(const Call &call) {
  const Array mask = call.operand(0, DType::Bool);
  Array result = broadcast(call.operand(2, DType::I64), call.result().shape);
  if (mask.rank() == 0)
    return result;
  Arrays coordinates;
  for (const int64_t axis : axisRange(mask.rank()))
    coordinates.push_back(
        reshape(call.builder.iota({DType::I64, mask.shape()}, axis), join(mask.shape(), Shape{1})));
  return Subscript({0}, {select(mask, ranksOf(mask), result.like(-1))}, 0)
      .write(result, concatenate(coordinates, mask.rank()));
}

} // namespace

void addScatters(Lowerings &table) {
  table.add("scatter.src scatter.value scatter.reduce scatter.value_reduce", [](const Call &call) {
    return scatterAlong(call, call.has(4) ? std::optional(call.text(4)) : std::nullopt);
  });
  table.add("scatter_add", [](const Call &call) { return scatterAlong(call, "add"); });
  table.add("scatter_reduce.two",
            [](const Call &call) { return scatterAlong(call, call.text(4), call.flag(5)); });
  table.add("index_copy",
            [](const Call &call) { return slicesOf(call).write(call.line(0), call.tensor(3)); });
  table.add("index_fill.int_Scalar index_fill.int_Tensor", [](const Call &call) {
    return slicesOf(call, Negative::Wraps)
        .write(call.line(0), call.operand(3, call.result().dtype));
  });
  table.add("index_add", [](const Call &call) {
    return slicesOf(call).write(
        call.line(0), call.equals(4, 1) ? call.operand(3) : call.operand(3) * call.operand(4),
        Opcode::Add);
  });
  table.add("index_reduce", [](const Call &call) {
    return reduceInto(call.line(0), slicesOf(call), call.tensor(3), call.text(4), call.flag(5));
  });
  table.add("index_put _unsafe_index_put", indexPut);
  table.add("put", put);
  table.add("masked_scatter", maskedScatter);
  table.add("nonzero_static", nonzeroStatic);
}

} // namespace tilewright::aten
