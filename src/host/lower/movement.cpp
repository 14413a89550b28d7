#include "host/lower/stages.h"

namespace tilewright::host {

StageId StageBuilder::copy(StageId x) {
  const StageId result = define(shape(x), [&](const Shape &index) { return load(x, index); });
  (*this)[result].stored = (*this)[result].rowMajor = true;
  return result;
}

StageId StageBuilder::convert(StageId x, DType type) {
  if (dtype(x) == type)
    return x;
  return define(shape(x), [&](const Shape &index) { return pool.convert(load(x, index), type); });
}

StageId StageBuilder::reshape(StageId x, const Shape &to) {
  return define(
      to, [&](const Shape &index) { return load(x, delinearize(linearize(index, to), shape(x))); });
}

StageId StageBuilder::transpose(StageId x, const Axes &permutation) {
  return define(pick(shape(x), permutation), [&](const Shape &index) {
    return load(x, pick(index, inversePermutation(permutation)));
  });
}

StageId StageBuilder::repeat(StageId x, const Shape &to) {
  return define(to, [&](Shape index) {
    for (auto [coordinate, size] : llvm::zip(index, shape(x)))
      coordinate = coordinate % size;
    return load(x, index);
  });
}

StageId StageBuilder::reverse(StageId x, const Axes &axes) {
  return define(shape(x), [&](Shape index) {
    for (const int64_t axis : axes)
      index[axis] = shape(x)[axis] - 1 - index[axis];
    return load(x, index);
  });
}

StageId StageBuilder::slice(StageId x, const Shape &starts, const Axes &strides, const Shape &to) {
  return define(to, [&](Shape index) {
    for (auto [coordinate, start, stride, length, size] :
         llvm::zip(index, starts, strides, to, shape(x))) {
      requireNonNegative(start, "a slice must not start before its input");
      requireNonNegative(size - start - (length - 1) * stride - 1,
                         "a slice must end within its input");
      coordinate = start + coordinate * stride;
    }
    return load(x, index);
  });
}

StageId StageBuilder::concatenate(std::vector<StageId> parts, int64_t axis, const Shape &to) {
  Shape starts{0};
  for (const StageId part : parts)
    starts.push_back(starts.back() + shape(part)[axis]);
  return define(to, [&](const Shape &index) {
    // A binary search for the part that holds the index.
    auto choose = [&](auto &self, size_t first, size_t last) -> Expr {
      if (last - first == 1) {
        Shape within = index;
        within[axis] = shape(parts[first])[axis] == 1 ? 0 : index[axis] - starts[first];
        return load(parts[first], within);
      }
      const size_t middle = (first + last) / 2;
      return pool.guard({index[axis] - starts[middle]}, self(self, middle, last),
                        self(self, first, middle));
    };
    return choose(choose, 0, parts.size());
  });
}

StageId StageBuilder::pad(StageId x, Expr value, const Shape &low, const Shape &high,
                          const Axes &interior) {
  return define(paddedShape(shape(x), low, high, interior), [&](Shape index) {
    Shape conditions;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const Window window{
          .low = low[axis], .high = high[axis], .inputDilation = interior[axis] + 1};
      index[axis] = windowSource(window, shape(x)[axis], index[axis], 0, conditions);
    }
    return product(shape(x)) == 0 ? value : pool.guard(conditions, load(x, index), value);
  });
}

} // namespace tilewright::host
