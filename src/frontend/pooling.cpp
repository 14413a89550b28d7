#include "frontend/indexing.h"

namespace tilewright::aten {
namespace {

/// What each position along one axis of a pool reads, as `[positions, taps]`.
struct Taps {
  Array source, counts;
};

/// Windows that no `reduce_window` can give, or whose elements must be told apart. They cover the
/// last axes of an image, and each of those becomes two: its positions and its taps.
class Neighbourhoods {
public:
  Neighbourhoods(const Array &image, const std::vector<Taps> &taps)
      : first_(image.rank() - std::ssize(taps)), counts_(image.builder().scalar(DType::Bool, 1)),
        flat_(image.builder().scalar(DType::I64, 0)) {
    for (auto [index, one] : llvm::enumerate(taps)) {
      const Shape shape = join(one.source.shape(), Shape(2 * (taps.size() - 1 - index), 1));
      const Array size = image.builder().integer(DType::I64, image.shape()[first_ + index]);
      sources_.push_back(reshape(one.source, shape));
      counts_ = counts_ & reshape(one.counts & (one.source >= 0) & (one.source < size), shape);
      flat_ = flat_ * size + sources_.back();
      tapAxes_.push_back(first_ + 2 * static_cast<int64_t>(index) + 1);
    }
  }

  Array read(const Array &image) const {
    return Subscript(axisRange(std::ssize(sources_), first_), sources_, first_).read(image);
  }
  Array combine(const Array &values, Opcode combiner, Keep keep = Keep::Nothing) const {
    return reduce(select(counts_, values, values.builder().identity(combiner, values.dtype())),
                  combiner, tapAxes_, keep);
  }

  /// Each maximum, and its position in the flattened map: the first that has it, or the last NaN.
  Arrays maxima(const Array &image) const {
    const Array values = read(image), peak = combine(values, Opcode::Maximum, Keep::Axes);
    const Array rank = select(
        isNan(values), -1 - flat_,
        select(equal(values, peak), flat_, image.builder().identity(Opcode::Minimum, DType::I64)));
    const Array least = combine(rank, Opcode::Minimum);
    return {reshape(peak, least.shape()), select(least < 0, -1 - least, least)};
  }

private:
  int64_t first_;
  Arrays sources_;
  Array counts_, flat_;
  Axes tapAxes_;
};

Shape mapOf(const Shape &shape, int64_t spatial) { return {shape.end() - spatial, shape.end()}; }

/// Position `i` of `to` covers from `floor(i * from / to)` to `ceil((i + 1) * from / to)`. Swapping
/// the two sizes gives the windows that cover each element.
std::vector<Taps> adaptiveTaps(stablehlo::Builder &builder, const Shape &from, const Shape &to) {
  std::vector<Taps> taps;
  for (auto [inputs, outputs] : llvm::zip(from, to)) {
    const TensorType grid{DType::I64,
                          {outputs, ceilDivide(inputs, outputs) + (inputs % outputs == 0 ? 0 : 1)}};
    const Array length = builder.integer(DType::I64, inputs),
                parts = builder.integer(DType::I64, outputs);
    const Array start = builder.iota(grid, 0) * length,
                source = start / parts + builder.iota(grid, 1);
    taps.push_back({source, source * parts < start + length});
  }
  return taps;
}

/// How many elements each window has.
Array sizesOf(const std::vector<Taps> &taps, DType dtype) {
  Array sizes = taps.front().counts.builder().scalar(dtype, 1);
  for (const Taps &one : taps)
    sizes = reshape(sizes, join(sizes.shape(), Shape{1})) *
            reduce(convert(one.counts, dtype), Opcode::Add, {1});
  return sizes;
}

/// An ordinary pool over the last dimensions of an image. With `ceil_mode` the last window may hang
/// over the padding, and the high padding grows to hold it.
struct Pool {
  /// The image is at `position`, and the window's sizes, strides and padding follow it.
  Pool(const Call &call, int position, const Shape &result, const Axes &dilations, bool ceilMode)
      : map(mapOf(call.tensor(position).shape(), std::ssize(dilations))) {
    const int64_t spatial = std::ssize(dilations);
    const Axes sizes = call.perDimension(position + 1, spatial),
               padding = call.perDimension(position + 3, spatial);
    const Axes strides =
        call.sizes(position + 2).empty() ? sizes : call.perDimension(position + 2, spatial);
    for (auto [size, stride, edge, dilation, from, to] :
         llvm::zip(sizes, strides, padding, dilations, map, mapOf(result, spatial))) {
      const Size reach = (to - 1) * stride + (size - 1) * dilation + 1;
      const Size high = ceilMode ? reach - edge - from : edge;
      windows.push_back(
          {size, stride, edge, high.isConstant() ? std::max(high.offset(), edge) : high, dilation});
    }
  }

  Array reduce(const Array &x, Opcode combiner) const {
    return reduceWindow(x, combiner, join(std::vector<Window>(x.rank() - windows.size()), windows));
  }

  /// The divisor of an average is the same pool over ones: the input's, and the padding's if it
  /// counts.
  Array divisor(const Call &call, int position, DType dtype) const {
    if (call.has(position + 1))
      return call.operand(position + 1, dtype);
    Pool counted = *this;
    if (call.flag(position))
      for (auto [size, window] : llvm::zip(counted.map, counted.windows)) {
        size = size + window.low * 2;
        window.high = window.high - std::exchange(window.low, 0);
      }
    return counted.reduce(broadcast(call.builder.scalar(dtype, 1), counted.map), Opcode::Add);
  }

  std::vector<Taps> taps(stablehlo::Builder &builder) const {
    std::vector<Taps> all;
    for (auto [window, size] : llvm::zip(windows, map)) {
      const TensorType grid{DType::I64, {window.positions(size), window.size}};
      auto number = [&](const Size &value) { return builder.integer(DType::I64, value); };
      all.push_back({builder.iota(grid, 0) * number(window.stride) +
                         builder.iota(grid, 1) * number(window.dilation) - number(window.low),
                     builder.scalar(DType::Bool, 1)});
    }
    return all;
  }

  /// The windows that may cover each element.
  std::vector<Taps> coveringTaps(stablehlo::Builder &builder) const {
    std::vector<Taps> all;
    for (auto [window, size] : llvm::zip(windows, map)) {
      const TensorType grid{DType::I64,
                            {size, (window.size - 1) * window.dilation / window.stride + 1}};
      const Array last = (builder.iota(grid, 0) + builder.integer(DType::I64, window.low)) /
                         builder.integer(DType::I64, window.stride);
      all.push_back({last - builder.iota(grid, 1), builder.scalar(DType::Bool, 1)});
    }
    return all;
  }

  Shape map;
  std::vector<Window> windows;
};

Arrays maxPool(const Call &call, int64_t spatial) {
  const Array x = call.tensor(0);
  const Pool pool(call, 0, call.result(call.wants(0) ? 0 : 1).shape, call.perDimension(4, spatial),
                  call.flag(5));
  Arrays results{pool.reduce(x, Opcode::Maximum)};
  if (call.wants(1))
    results.push_back(Neighbourhoods(x, pool.taps(call.builder)).maxima(x)[1]);
  return results;
}

/// Each element takes the gradient of the `covering` windows whose maximum it is.
Array routeToMaxima(const Call &call, const Array &positions, const std::vector<Taps> &covering) {
  const Array gradient = call.operand(0);
  const Neighbourhoods windows(gradient, covering);
  const Shape map = mapOf(call.result().shape, std::ssize(covering));
  Shape spread;
  for (const Size &size : map)
    spread.insert(spread.end(), {size, 1});
  const Array own = reshape(call.builder.iota({DType::I64, {product(map)}}, 0), spread);
  return windows.combine(
      select(equal(windows.read(positions), own), windows.read(gradient), gradient.like(0)),
      Opcode::Add);
}

Array maxPoolBackward(const Call &call, int64_t spatial) {
  const Pool pool(call, 1, call.tensor(0).shape(), call.perDimension(5, spatial), call.flag(6));
  return routeToMaxima(call, call.tensor(7), pool.coveringTaps(call.builder));
}

Array averagePool(const Call &call, int64_t spatial) {
  const Array x = call.operand(0);
  const Pool pool(call, 0, call.result().shape, Axes(spatial, 1), call.flag(4));
  return pool.reduce(x, Opcode::Add) / pool.divisor(call, 5, x.dtype());
}

Array averagePoolBackward(const Call &call, int64_t spatial) {
  const Array gradient = call.operand(0);
  Pool pool(call, 1, gradient.shape(), Axes(spatial, 1), call.flag(5));
  const Array shares = gradient / pool.divisor(call, 6, gradient.dtype());
  for (auto [window, size, positions] :
       llvm::zip(pool.windows, pool.map, mapOf(gradient.shape(), spatial)))
    window = {.size = window.size,
              .low = window.size - 1 - window.low,
              .high = size - 1 + window.low - (positions - 1) * window.stride,
              .inputDilation = window.stride};
  return pool.reduce(shares, Opcode::Add);
}

/// From the map of the first argument to that of the result, or back.
std::vector<Taps> adaptiveTaps(const Call &call, int64_t spatial, bool reversed = false) {
  const Shape from = mapOf(call.tensor(0).shape(), spatial),
              to = mapOf(call.result(call.wants(0) ? 0 : 1).shape, spatial);
  require(product(from) * product(to) != 0, "its map is empty");
  return reversed ? adaptiveTaps(call.builder, to, from) : adaptiveTaps(call.builder, from, to);
}

Array adaptiveAveragePool(const Call &call, int64_t spatial) {
  const Array x = call.operand(0);
  std::vector<Window> windows;
  Size count = 1;
  for (auto [from, to] : llvm::zip(x.shape(), call.result().shape))
    if (const Size ratio = from / to; ratio * to == from && ratio.isConstant() && ratio != 0) {
      windows.push_back({.size = ratio, .stride = ratio.offset()});
      count = count * ratio;
    }
  if (std::ssize(windows) == x.rank())
    return reduceWindow(x, Opcode::Add, windows) / call.builder.integer(x.dtype(), count);
  const std::vector<Taps> taps = adaptiveTaps(call, spatial);
  const Neighbourhoods ragged(x, taps);
  return ragged.combine(ragged.read(x), Opcode::Add) / sizesOf(taps, x.dtype());
}

Array adaptiveAveragePoolBackward(const Call &call, int64_t spatial) {
  const Array gradient = call.operand(0);
  const Neighbourhoods covering(gradient, adaptiveTaps(call, spatial));
  const Array shares =
      gradient / sizesOf(adaptiveTaps(call, spatial, /*reversed=*/true), gradient.dtype());
  return covering.combine(covering.read(shares), Opcode::Add);
}

Arrays adaptiveMaxPool(const Call &call, int64_t spatial) {
  return Neighbourhoods(call.tensor(0), adaptiveTaps(call, spatial)).maxima(call.tensor(0));
}

Array adaptiveMaxPoolBackward(const Call &call, int64_t spatial) {
  return routeToMaxima(call, call.tensor(2), adaptiveTaps(call, spatial));
}

} // namespace

void addPooling(Lowerings &table) {
  for (const int64_t spatial : {2, 3}) {
    auto add = [&](const char *stem, const char *ending, auto forward, auto backward) {
      const std::string name = message(stem, spatial, 'd', ending);
      table.addMany(name, [=](const Call &call) { return Arrays{forward(call, spatial)}; });
      table.add(name + "_backward", [=](const Call &call) { return backward(call, spatial); });
    };
    add("max_pool", "_with_indices", maxPool, maxPoolBackward);
    add("avg_pool", "", averagePool, averagePoolBackward);
    add("adaptive_max_pool", "", adaptiveMaxPool, adaptiveMaxPoolBackward);
    add("_adaptive_avg_pool", "", adaptiveAveragePool, adaptiveAveragePoolBackward);
  }
}

} // namespace tilewright::aten
