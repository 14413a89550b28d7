#include "dialect/stablehlo/builder.h"

namespace tilewright::stablehlo {
namespace {

Array constant(Builder &builder, mlir::TypedAttr value) {
  auto dense = mlir::DenseElementsAttr::get(mlir::RankedTensorType::get({}, value.getType()),
                                            mlir::Attribute(value));
  return builder.create("stablehlo.constant", {}, typeOf(dense.getType()),
                        builder.attributes().set("value", dense).list());
}

/// A body that applies `opcode` to two scalars of `x`, or without one gives the second.
std::unique_ptr<mlir::Region> bodyFor(const Array &x, std::optional<Opcode> opcode) {
  const mlir::Location location = x.builder().location;
  const mlir::Type scalar = mlirType(location.getContext(), {x.dtype(), {}});
  auto body = std::make_unique<mlir::Region>();
  mlir::Block &block = body->emplaceBlock();
  block.addArguments({scalar, scalar}, {location, location});
  mlir::OpBuilder ops(location.getContext());
  ops.setInsertionPointToEnd(&block);
  Builder builder(ops, location);
  const std::vector<Array> arguments = builder.wrap(block.getArguments());
  ReturnOp::create(ops, location,
                   (opcode ? elementwise(*opcode, arguments) : arguments[1]).value());
  return body;
}

/// Where the axes of `x` that are not picked along lie in what is picked.
Axes wholeAxes(const Array &x, const Array &indices, const Picks &picks) {
  const int64_t rank = indices.rank() - 1;
  const int64_t whole = x.rank() - std::ssize(picks.axes) - std::ssize(picks.batching);
  return otherAxes(whole + rank, axisRange(rank, picks.place));
}

} // namespace

Attributes windowAttributes(Builder &builder, llvm::ArrayRef<Window> windows,
                            llvm::StringRef inputDilations, llvm::StringRef dilations) {
  Shape strides, padding, holes, spacing;
  for (const Window &window : windows) {
    strides.emplace_back(window.stride);
    padding.insert(padding.end(), {window.low, window.high});
    holes.emplace_back(window.inputDilation);
    spacing.emplace_back(window.dilation);
  }
  return builder.attributes()
      .array64("window_strides", strides)
      .pairs("padding", padding)
      .array64(inputDilations, holes)
      .array64(dilations, spacing);
}

Array Builder::wrap(mlir::Value value) { return {*this, value}; }

std::vector<Array> Builder::wrap(mlir::ValueRange values) {
  std::vector<Array> arrays;
  for (const mlir::Value value : values)
    arrays.push_back(wrap(value));
  return arrays;
}

Array Builder::create(llvm::StringRef name, llvm::ArrayRef<Array> operands,
                      const TensorType &declared, const mlir::NamedAttrList &attributes,
                      std::unique_ptr<mlir::Region> body) {
  const auto values = llvm::map_to_vector(operands, [](const Array &x) { return x.value(); });
  return wrap(createOp(ops, location, name, values, declared, attributes, std::move(body)));
}

Array Builder::scalar(DType dtype, double value) {
  if (isFloat(dtype))
    return constant(*this, ops.getFloatAttr(mlirType(ops.getContext(), dtype), value));
  if (dtype == DType::Bool)
    return integer(dtype, value != 0 ? 1 : 0);
  require(std::abs(value) < 0x1p63, "a value of type ", dtype, " can't be ", value);
  return integer(dtype, static_cast<int64_t>(value));
}

Array Builder::integer(DType dtype, const Size &value) {
  if (!value.isConstant()) {
    auto call = CustomCallOp::create(ops, location, mlirType(ops.getContext(), {DType::I64, {}}),
                                     mlir::ValueRange(), CustomCallOp::size);
    call->setDiscardableAttrs(attributes().symbolic("value", {value}).list().getAttrs());
    return convert(wrap(call.getResult(0)), dtype);
  }
  if (isFloat(dtype))
    return scalar(dtype, static_cast<double>(value.offset()));
  const mlir::Type type = mlirType(ops.getContext(), dtype);
  const int64_t bits = dtype == DType::Bool ? static_cast<int64_t>(value != 0) : value.offset();
  return constant(
      *this, ops.getIntegerAttr(type, llvm::APInt(64, bits).trunc(type.getIntOrFloatBitWidth())));
}

Array Builder::identity(Opcode combiner, DType dtype) {
  const Identity value = identityOf(combiner, dtype);
  return isFloat(dtype) ? scalar(dtype, value.real) : integer(dtype, value.integer);
}

Array Builder::iota(const TensorType &type, int64_t axis) {
  return create("stablehlo.iota", {}, type, attributes().integer("iota_dimension", axis).list());
}

Array elementwise(Opcode opcode, llvm::ArrayRef<Array> operands) {
  Builder &builder = operands.front().builder();
  Shape shape;
  for (const Array &operand : operands)
    shape = broadcastShape(shape, operand.shape());
  const auto expanded =
      llvm::map_to_vector<3>(operands, [&](const Array &x) { return broadcast(x, shape); });
  auto [name, direction] = llvm::StringRef(rowOf(opcode).stablehlo).split(' ');
  Attributes attributes = builder.attributes();
  if (auto comparison = symbolizeComparisonDirection(direction))
    attributes.set("comparison_direction",
                   ComparisonDirectionAttr::get(builder.ops.getContext(), *comparison));
  return builder.create(name, expanded, expanded.back().type(), attributes.list());
}

Array convert(const Array &x, DType dtype) {
  return x.dtype() == dtype ? x : x.builder().create("stablehlo.convert", {x}, {dtype, x.shape()});
}

Array bitcast(const Array &x, DType dtype) {
  return x.builder().create("stablehlo.bitcast_convert", {x}, {dtype, x.shape()});
}

Array bitsOf(const Array &x) {
  const int bytes = byteWidth(x.dtype());
  return bitcast(x, bytes == 8 ? DType::I64 : bytes == 4 ? DType::I32 : DType::I16);
}

Array broadcast(const Array &x, const Shape &shape, const Axes &axes) {
  if (x.shape() == shape && axes == axisRange(x.rank()))
    return x;
  return x.builder().create(
      "stablehlo.broadcast_in_dim", {x}, {x.dtype(), shape},
      x.builder().attributes().array64("broadcast_dimensions", toShape(axes)).list());
}

Array broadcast(const Array &x, const Shape &shape) {
  return broadcast(x, shape, axisRange(x.rank(), std::ssize(shape) - x.rank()));
}

Array reshape(const Array &x, const Shape &shape) {
  return x.shape() == shape ? x : x.builder().create("stablehlo.reshape", {x}, {x.dtype(), shape});
}

Array transpose(const Array &x, const Axes &permutation) {
  if (permutation == axisRange(x.rank()))
    return x;
  return x.builder().create(
      "stablehlo.transpose", {x}, x.type(),
      x.builder().attributes().array64("permutation", toShape(permutation)).list());
}

Array reverse(const Array &x, const Axes &axes) {
  if (axes.empty())
    return x;
  return x.builder().create("stablehlo.reverse", {x}, x.type(),
                            x.builder().attributes().array64("dimensions", toShape(axes)).list());
}

Array slice(const Array &x, int64_t axis, const Size &start, const Size &limit, int64_t stride) {
  if (start == 0 && limit == x.shape()[axis] && stride == 1)
    return x;
  Shape starts(x.rank(), 0), limits = x.shape(), strides(x.rank(), 1);
  starts[axis] = start;
  limits[axis] = limit;
  strides[axis] = stride;
  return x.builder().create("stablehlo.slice", {x}, x.type(),
                            x.builder()
                                .attributes()
                                .array64("start_indices", starts)
                                .array64("limit_indices", limits)
                                .array64("strides", strides)
                                .list());
}

Array concatenate(llvm::ArrayRef<Array> parts, int64_t axis) {
  const Array &first = parts.front();
  if (parts.size() == 1)
    return first;
  return first.builder().create("stablehlo.concatenate", parts, first.type(),
                                first.builder().attributes().integer("dimension", axis).list());
}

Array pad(const Array &x, const Array &value, const Shape &low, const Shape &high,
          const Axes &interior) {
  return x.builder().create("stablehlo.pad", {x, value}, x.type(),
                            x.builder()
                                .attributes()
                                .array64("edge_padding_low", low)
                                .array64("edge_padding_high", high)
                                .array64("interior_padding", toShape(interior))
                                .list());
}

Array reduce(const Array &x, Opcode combiner, const Axes &axes, Keep keep) {
  Builder &builder = x.builder();
  if (axes.empty())
    return x;
  Array result = builder.create(
      "stablehlo.reduce", {x, builder.identity(combiner, x.dtype())}, x.type(),
      builder.attributes().array64("dimensions", toShape(axes)).list(), bodyFor(x, combiner));
  if (keep == Keep::Nothing)
    return result;
  Shape kept = x.shape();
  for (const int64_t axis : axes)
    kept[axis] = 1;
  return reshape(result, kept);
}

Array mean(const Array &x, const Axes &axes, Keep keep) {
  return reduce(x, Opcode::Add, axes, keep) /
         x.builder().integer(x.dtype(), product(pick(x.shape(), axes)));
}

Array reduceWindow(const Array &x, Opcode combiner, llvm::ArrayRef<Window> windows) {
  Builder &builder = x.builder();
  Shape sizes;
  for (const Window &window : windows)
    sizes.push_back(window.size);
  return builder.create("stablehlo.reduce_window", {x, builder.identity(combiner, x.dtype())},
                        x.type(),
                        windowAttributes(builder, windows, "base_dilations", "window_dilations")
                            .array64("window_dimensions", sizes)
                            .list(),
                        bodyFor(x, combiner));
}

Array scan(const Array &x, Opcode combiner, int64_t axis) {
  if (product(x.shape()) == 0)
    return x;
  std::vector<Window> windows(x.rank());
  windows[axis] = {.size = x.shape()[axis], .low = x.shape()[axis] - 1};
  return reduceWindow(x, combiner, windows);
}

Array gather(const Array &x, const Array &indices, const Picks &picks) {
  Builder &builder = x.builder();
  Shape sizes = x.shape();
  for (const int64_t axis : join(picks.axes, picks.batching))
    sizes[axis] = 1;
  auto numbers =
      GatherDimensionsAttr::get(builder.ops.getContext(), wholeAxes(x, indices, picks), picks.axes,
                                picks.batching, picks.batching, picks.axes, indices.rank() - 1);
  return builder.create(
      "stablehlo.gather", {x, indices}, x.type(),
      builder.attributes().set("dimension_numbers", numbers).array64("slice_sizes", sizes).list());
}

Array scatter(const Array &x, const Array &indices, const Picks &picks, const Array &updates,
              std::optional<Opcode> combiner) {
  Builder &builder = x.builder();
  auto numbers =
      ScatterDimensionsAttr::get(builder.ops.getContext(), wholeAxes(x, indices, picks), picks.axes,
                                 picks.batching, picks.batching, picks.axes, indices.rank() - 1);
  return builder.create("stablehlo.scatter", {x, indices, updates}, x.type(),
                        builder.attributes().set("scatter_dimension_numbers", numbers).list(),
                        bodyFor(x, combiner));
}

Array sort(const Array &x, int64_t axis) {
  return x.builder().create("stablehlo.sort", {x}, x.type(),
                            x.builder().attributes().integer("dimension", axis).list(),
                            bodyFor(x, Opcode::Less));
}

Array dot(const Array &lhs, int64_t lhsAxis, const Array &rhs, int64_t rhsAxis, int64_t batch,
          DType result) {
  Builder &builder = lhs.builder();
  const Axes batching = axisRange(batch);
  auto numbers =
      DotDimensionsAttr::get(builder.ops.getContext(), batching, batching, lhsAxis, rhsAxis);
  return builder.create("stablehlo.dot_general", {lhs, rhs}, {result, {}},
                        builder.attributes().set("dot_dimension_numbers", numbers).list());
}

Array convolution(const Array &input, const Array &kernel, llvm::ArrayRef<Window> windows,
                  int64_t groups, DType result) {
  Builder &builder = input.builder();
  const Axes order = axisRange(input.rank());
  return builder.create(
      "stablehlo.convolution", {input, kernel}, {result, {}},
      windowAttributes(builder, windows, "lhs_dilation", "rhs_dilation")
          .set("dimension_numbers",
               ConvolutionDimensionsAttr::get(builder.ops.getContext(), order, order, order))
          .integer("feature_group_count", groups)
          .integer("batch_group_count", 1)
          .list());
}

void assertAll(const Array &condition, const std::string &text, bool isIndex) {
  Builder &builder = condition.builder();
  const Array all = reduce(condition, Opcode::And, axisRange(condition.rank()));
  auto call = CustomCallOp::create(builder.ops, builder.location, mlir::TypeRange(), all.value(),
                                   CustomCallOp::assertion);
  call->setDiscardableAttrs(builder.attributes()
                                .set("message", builder.ops.getStringAttr(text))
                                .flag("is_index", isIndex)
                                .flag("has_side_effect", true)
                                .list()
                                .getAttrs());
}

} // namespace tilewright::stablehlo
