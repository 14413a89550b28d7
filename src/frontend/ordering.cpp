// Sorts and searches. `topk`, `kthvalue` and `mode` have no lowering: which of several equal values
// they pick follows from eager's algorithm.
#include "frontend/indexing.h"

namespace tilewright::aten {
namespace {

constexpr double wordValues = 0x1p32;

/// An i32 or an i64 that orders as `x` does, with zeros equal and NaN last.
Array keyOf(const Array &x) {
  require(x.dtype() != DType::U64, "it sorts uint64");
  if (!isFloat(x.dtype()))
    return convert(x,
                   byteWidth(x.dtype()) < 4 || x.dtype() == DType::I32 ? DType::I32 : DType::I64);
  const Array magnitude = bitsOf(abs(widen(x)));
  return select(isNan(x), x.builder().identity(Opcode::Minimum, magnitude.dtype()),
                select(x < 0, -magnitude, magnitude));
}

/// The stable order of `words`, which fit an i32. Each is sorted with its position below it.
Array orderOfWords(const Array &words, int64_t axis) {
  const Array wide = convert(words, DType::I64);
  return sort(wide * wordValues + wide.builder().iota(wide.type(), axis), axis) & (wordValues - 1);
}

/// The positions along `axis` that put `x` in order, stably.
Array orderOf(const Array &x, int64_t axis, bool descending) {
  const Array key = descending ? elementwise(Opcode::Not, {keyOf(x)}) : keyOf(x);
  if (key.dtype() == DType::I32)
    return orderOfWords(key, axis);
  const Array byLow = orderOfWords((key & (wordValues - 1)) - wordValues / 2, axis);
  const Array high = elementwise(Opcode::ShiftSigned, {takeAlong(key, axis, byLow), key.like(32)});
  return takeAlong(byLow, axis, orderOfWords(high, axis));
}

Arrays sortAlong(const Call &call, int position, bool isStable) {
  require(isStable || !call.wants(1),
          "without stable=True, only eager knows the order of its ties");
  const Array x = call.line(0);
  const int64_t axis = call.axis(position, x);
  const Array order = orderOf(x, axis, call.flag(position + 1));
  return {takeAlong(x, axis, order), order};
}

/// The lower median, and its position. Unless NaN is skipped, the first NaN counts as the median.
Arrays median(const Call &call, bool skipsNan) {
  const Array x = call.has(1) ? call.line(0) : flatten(call.tensor(0));
  const int64_t axis = call.has(1) ? call.axis(1, x) : 0;
  require(x.shape()[axis] != 0, "it has no element");
  const Array numbers = reduce(convert(equal(x, x), DType::I64), Opcode::Add, {axis}, Keep::Axes);
  const Array length = call.builder.integer(DType::I64, x.shape()[axis]);
  const Array middle = select(equal(numbers, 0), length - 1, numbers - 1) / 2;
  const Array position = takeAlong(orderOf(x, axis, false), axis,
                                   skipsNan ? middle : select(numbers < length, numbers, middle));
  const Shape &shape = call.result(call.wants(0) ? 0 : 1).shape;
  return {reshape(takeAlong(x, axis, position), shape), reshape(position, shape)};
}

/// A binary search along the last axis of the argument at `sorted`, with eager's steps.
Array search(const Call &call, int sorted, int sought, bool fromRight,
             const std::optional<Array> &sorter) {
  const DType dtype = call.promoted({sorted, sought});
  Array values = call.operand(sorted, dtype);
  const Array x = call.operand(sought, dtype);
  const int64_t axis = values.rank() - 1;
  const Size length = values.shape().back();
  require(length.isConstant(), "its length must not be symbolic");
  if (sorter)
    values = takeAlong(values, axis, checked(*sorter, length, Negative::Fails));
  Array low = broadcast(call.builder.integer(DType::I64, 0), x.shape());
  Array high = broadcast(call.builder.integer(DType::I64, length), x.shape());
  for (int64_t rest = length.offset(); rest > 0; rest /= 2) {
    const Array middle = elementwise(Opcode::ShiftRight, {low + high, low.like(1)});
    const Array found =
        axis == 0 ? Subscript({0}, {middle}, 0).read(values) : takeAlong(values, axis, middle);
    const Array isBefore = (fromRight ? found > x : found >= x) | equal(low, high);
    low = select(isBefore, low, middle + 1);
    high = select(isBefore, middle, high);
  }
  return low;
}

} // namespace

void addOrdering(Lowerings &table) {
  table.addMany("sort", [](const Call &call) { return sortAlong(call, 1, false); });
  table.addMany("sort.stable", [](const Call &call) { return sortAlong(call, 2, call.flag(1)); });
  table.addMany("median median.dim", [](const Call &call) { return median(call, false); });
  table.addMany("nanmedian nanmedian.dim", [](const Call &call) { return median(call, true); });
  table.add("bucketize.Tensor bucketize.Scalar",
            [](const Call &call) { return search(call, 1, 0, call.flag(3), {}); });
  table.add("searchsorted.Tensor searchsorted.Scalar", [](const Call &call) {
    return search(call, 0, 1, call.has(4) ? call.text(4) == "right" : call.flag(3),
                  call.has(5) ? std::optional(call.tensor(5)) : std::nullopt);
  });
}

} // namespace tilewright::aten
