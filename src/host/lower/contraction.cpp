#include "host/lower/stages.h"

namespace tilewright::host {
namespace {

/// With fewer channels than this, a tap is too short for the tile kernel's loop.
constexpr int64_t fewChannels = 16;
/// A product this large every way repays copying its operands, so that it can take them in pairs.
constexpr double worthEvenDepth = 48;

/// The type in which operands are multiplied: their own, if the tile kernel's sums then hold the
/// result.
DType operandType(DType operand, DType result) {
  return operand == result || widened(operand) == result ? operand : result;
}

/// The image's index for one tap of the window at `position`, which is a batch and coordinates.
Contraction::Operand windowed(StageId image, const Shape &shape, llvm::ArrayRef<Window> windows,
                              const Shape &position, const Shape &tap, const Size &channel) {
  Contraction::Operand operand{image, {position[0]}, {}};
  for (auto [axis, window] : llvm::enumerate(windows))
    operand.index.push_back(
        windowSource(window, shape[axis + 1], position[axis + 1], tap[axis], operand.conditions));
  operand.index.push_back(channel);
  return operand;
}

/// Such windows cut the input into pieces that don't overlap.
bool isPatch(const Window &w) {
  return w.size == w.stride && w.size != 1 && w.low == 0 && w.high == 0 && w.dilation == 1 &&
         w.inputDilation == 1;
}

Shape sizesOf(llvm::ArrayRef<Window> windows) {
  Shape sizes;
  for (const Window &window : windows)
    sizes.push_back(window.size);
  return sizes;
}

} // namespace

StageId StageBuilder::asOperand(StageId x) {
  const StageId copy = define(shape(x), [&](const Shape &index) { return load(x, index); });
  (*this)[copy].operand = true;
  return copy;
}

StageId StageBuilder::roundSums(StageId sums, DType type) {
  const StageId result = convert(sums, type);
  if (Expr &body = (*this)[result].body;
      type == DType::BF16 && body && body->kind == Node::Kind::Apply)
    body = pool.licensed(body, Node::mayFlush);
  return result;
}

StageId StageBuilder::contract(Contraction contraction, DType element) {
  const Shape axes{contraction.batch, contraction.row, contraction.column};
  const Shape to = extentsOf(axes);
  if (product(to) * extentOf(contraction.tap) * extentOf(contraction.depth) == 0)
    return define(to, [&](const Shape &) { return pool.zero(widened(element)); });
  if (const auto cheaper = projectEarly(contraction, element))
    return *cheaper;
  for (Contraction::Operand *operand : {&contraction.left, &contraction.right})
    operand->stage = asOperand(operand->stage);
  return add({.type = {widened(element), to}, .axes = axes, .contraction = std::move(contraction)});
}

StageId StageBuilder::matmul(StageId a, StageId b, DType result) {
  const DType element = operandType(dtype(a), result);
  a = convert(a, element);
  b = convert(b, element);
  if (program_.dotTakesPairs && element == DType::BF16 && shape(a).back() % 2 == 1 &&
      std::min({estimate(shape(a).back()), estimate(shape(a).end()[-2]),
                estimate(shape(b).back())}) >= worthEvenDepth)
    for (auto [operand, fromEnd] : {std::pair(&a, 1), std::pair(&b, 2)}) {
      const Shape none(shape(*operand).size(), 0);
      Shape high = none;
      high.end()[-fromEnd] = 1;
      *operand = pad(*operand, pool.zero(element), none, high, Axes(none.size()));
    }
  Shape to = shape(a);
  const Size depth = pool.variable(std::exchange(to.back(), shape(b).back()));
  const Shape batchShape(to.begin(), to.end() - 2);
  if (!isFloat(element))
    return define(to, [&](const Shape &index) {
      Shape left = index, right = index;
      left.back() = right.end()[-2] = depth;
      const Expr term = pool.apply(Opcode::Multiply, {load(a, left), load(b, right)});
      return pool.reduce(Opcode::Add, {depth}, term, pool.zero(element));
    });

  Contraction c{.batch = pool.variable(product(batchShape)),
                .row = pool.variable(to.end()[-2]),
                .column = pool.variable(to.back()),
                .depth = depth};
  const Shape batch = delinearize(c.batch, batchShape);
  c.left = {a, join(batch, Shape{c.row, depth}), {}};
  c.right = {b, join(batch, Shape{depth, c.column}), {}};
  return roundSums(reshape(contract(c, element), to), result);
}

StageId StageBuilder::convolve(StageId image, StageId kernel, llvm::ArrayRef<Window> windows,
                               int64_t groups, DType result) {
  const DType element = operandType(dtype(image), result);
  image = convert(image, element);
  kernel = convert(kernel, element);
  const Size outputs = shape(kernel)[0], channels = shape(kernel)[1];
  Shape positions{shape(image)[0]};
  for (const Window &window : windows)
    positions.push_back(window.positions(shape(image)[positions.size()]));
  const Shape to = join(positions, Shape{outputs});

  if (const auto interleaved = convolveByPhases(image, kernel, windows, groups, result, to))
    return *interleaved;
  if (!isFloat(element) || (channels == 1 && groups > 1))
    return roundSums(convolveInLoops(image, kernel, windows, groups, to), result);
  if (groups == 1 && channels.isConstant() && channels.offset() < fewChannels && !windows.empty() &&
      product(to) * channels != 0) {
    if (llvm::all_of(windows, isPatch))
      return reshape(convolvePatches(image, kernel, windows, positions, result), to);
    // The first axis leaves an NCHW image's rows as they are.
    const size_t wide = windows.front().size == 1 ? windows.size() - 1 : 0;
    if (windows[wide].size != 1 && windows[wide].dilation == 1)
      return roundSums(reshape(convolveWideRows(image, kernel, windows, wide), to), result);
  }

  if (groups == 1)
    if (const auto tiled = convolveByWinograd(image, kernel, windows, to))
      return *tiled;

  Contraction c{.batch = pool.variable(groups),
                .row = pool.variable(product(positions)),
                .column = pool.variable(outputs / groups),
                .tap = pool.variable(product(sizesOf(windows))),
                .depth = pool.variable(channels)};
  const Shape tap = delinearize(c.tap, sizesOf(windows));
  c.left = windowed(image, shape(image), windows, delinearize(c.row, positions), tap,
                    c.batch * channels + c.depth);
  c.right = {kernel, join(Shape{c.batch * (outputs / groups) + c.column, c.depth}, tap), {}};
  return roundSums(reshape(transpose(contract(c, element), {1, 0, 2}), to), result);
}

/// A copy of the patches is no larger than the image, and makes it a plain matrix product.
StageId StageBuilder::convolvePatches(StageId image, StageId kernel, llvm::ArrayRef<Window> windows,
                                      const Shape &positions, DType result) {
  const Shape patch = join(Shape{shape(kernel)[1]}, sizesOf(windows));
  const StageId patches = define(join(positions, patch), [&](const Shape &at) {
    const auto channel = at.end() - std::ssize(patch);
    return load(
        image, windowed(image, shape(image), windows, at, {channel + 1, at.end()}, *channel).index);
  });
  (*this)[patches].stored = (*this)[patches].rowMajor = true;
  const StageId weights = transpose(reshape(kernel, {shape(kernel)[0], product(patch)}), {1, 0});
  return matmul(reshape(patches, {product(positions), product(patch)}), weights, result);
}

/// For few channels. In a padded image whose channels lie just inside one spatial axis, the
/// window's span along that axis is evenly spaced, and is one tap.
StageId StageBuilder::convolveWideRows(StageId image, StageId kernel,
                                       llvm::ArrayRef<Window> windows, size_t wide) {
  const DType element = dtype(image);
  const Size channels = shape(kernel)[1];
  Shape low{0}, high{0}, positions{shape(image)[0]};
  Axes interior{0};
  for (const Window &window : windows) {
    low.push_back(window.low);
    high.push_back(window.high);
    interior.push_back(window.inputDilation - 1);
    positions.push_back(window.positions(shape(image)[positions.size()]));
  }
  Axes order = axisRange(std::ssize(positions));
  order.insert(order.begin() + static_cast<int64_t>(wide) + 2, std::ssize(positions));
  const StageId padded = transpose(pad(image, pool.zero(element), join(low, Shape{0}),
                                       join(high, Shape{0}), join(interior, Axes{0})),
                                   order);
  (*this)[padded].stored = (*this)[padded].rowMajor = true;

  Shape others = sizesOf(windows);
  const Size span = std::exchange(others[wide], 1);
  Contraction c{.row = pool.variable(product(positions)),
                .column = pool.variable(shape(kernel)[0]),
                .tap = pool.variable(product(others)),
                .depth = pool.variable(span * channels),
                .stridesLeft = true};
  Shape tap = delinearize(c.tap, others), index = delinearize(c.row, positions);
  tap[wide] = c.depth / channels;
  for (auto [axis, window] : llvm::enumerate(windows))
    index[axis + 1] = index[axis + 1] * window.stride + tap[axis] * window.dilation;
  c.left = {padded, pick(join(index, Shape{c.depth % channels}), order), {}};
  c.right = {kernel, join(Shape{c.column, c.depth % channels}, tap), {}};
  return contract(c, element);
}

/// For depthwise convolutions, which have no depth to make tiles of, and for integers.
StageId StageBuilder::convolveInLoops(StageId image, StageId kernel, llvm::ArrayRef<Window> windows,
                                      int64_t groups, const Shape &to) {
  const DType sums = widened(dtype(image));
  const Size channels = shape(kernel)[1];
  // With its output channels last, the kernel runs along the same vectors as the image.
  kernel = transpose(kernel, join(axisRange(std::ssize(windows), 2), Axes{1, 0}));
  (*this)[kernel].stored = (*this)[kernel].rowMajor = true;
  return define(to, [&](const Shape &index) {
    const Shape tap = pool.variables(sizesOf(windows));
    const Size channel = pool.variable(channels), group = index.back() / (to.back() / groups);
    const Contraction::Operand source =
        windowed(image, shape(image), windows, index, tap, group * channels + channel);
    const Expr pixel = pool.guard(source.conditions, pool.convert(load(image, source.index), sums),
                                  pool.zero(sums));
    const Expr weight = pool.convert(load(kernel, join(tap, Shape{channel, index.back()})), sums);
    return pool.reduce(Opcode::Add, join(tap, Shape{channel}),
                       pool.apply(Opcode::Multiply, {pixel, weight}), pool.zero(sums));
  });
}

} // namespace tilewright::host
