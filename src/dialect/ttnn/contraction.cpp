#include "dialect/ttnn/ops.h"

namespace tilewright::ttnn {
namespace {

Size readSize(mlir::Operation *op, const char *name) {
  const Shape sizes = readSizes(op, name);
  requireLength(name, sizes.size(), 1);
  requireAtLeast(name, sizes[0], 0);
  return sizes[0];
}

Axes readPair(mlir::Operation *op, const char *name) {
  Axes values = readIntegers(op, name);
  requireLength(name, values.size(), 2);
  return values;
}

template <typename Convolution> TensorType inferConvolutionType(Convolution op, bool transposed) {
  const Image image = imageOf(op);
  const Size inputs = image.input[3], outputs = readSize(op, "out_channels");
  const int64_t groups = op.getGroupsAttr().getInt();
  requireAtLeast("groups", groups, 1);
  require(inputs % groups == 0 && outputs % groups == 0, "channels must divide into ", groups,
          " groups, got ", inputs, " and ", outputs);
  const Shape weight{transposed ? inputs : outputs, (transposed ? outputs : inputs) / groups,
                     image.windows[0].size, image.windows[1].size};
  require(shapeOf(op.getWeight()) == weight, "the weight must be ", weight, ", got ",
          shapeOf(op.getWeight()));
  requireSameDType(typeOf(op.getInput()).dtype, typeOf(op.getWeight()).dtype);
  return {typeOf(op.getResult()).dtype, image.flatOutput(outputs)};
}

} // namespace

Image imageOf(mlir::Operation *op) {
  Image image;
  image.input = {readSize(op, "batch_size"), readSize(op, "input_height"),
                 readSize(op, "input_width"),
                 readSize(op, mlir::isa<MaxPool2dOp>(op) ? "channels" : "in_channels")};
  const Shape flat{1, 1, image.input[0] * image.input[1] * image.input[2], image.input[3]};
  require(shapeOf(op->getOperand(0)) == flat, "the input must be ", flat, ", got ",
          shapeOf(op->getOperand(0)));

  // Padding is [height, width] or [top, bottom, left, right].
  Shape padding = readSizes(op, "padding");
  if (padding.size() == 2)
    padding = pick(padding, {0, 0, 1, 1});
  requireLength("padding", padding.size(), 4);
  const Shape kernel = readSizes(op, "kernel_size");
  requireLength("kernel_size", kernel.size(), 2);
  for (const size_t axis : {0, 1}) {
    Window window{kernel[axis], readPair(op, "stride")[axis], padding[2 * axis],
                  padding[2 * axis + 1], readPair(op, "dilation")[axis]};
    if (mlir::isa<ConvTranspose2dOp>(op))
      window = window.transposed(readPair(op, "output_padding")[axis]);
    image.windows.push_back(window);
  }
  return image;
}

Shape Image::flatOutput(const Size &channels) const {
  return {1, 1, input[0] * windows[0].positions(input[1]) * windows[1].positions(input[2]),
          channels};
}

TensorType MatmulOp::inferType() {
  TensorType a = typeOf(getA()), b = typeOf(getB());
  const int64_t rank = a.rank();
  require(rank >= 2 && b.rank() == rank, "operands must have one rank of at least 2, got ", a.shape,
          " and ", b.shape);
  requireSameDType(a.dtype, b.dtype);
  if (getTransposeA())
    std::swap(a.shape[rank - 2], a.shape[rank - 1]);
  if (getTransposeB())
    std::swap(b.shape[rank - 2], b.shape[rank - 1]);
  const Axes batch = axisRange(rank - 2);
  require(pick(a.shape, batch) == pick(b.shape, batch), "batch sizes must match, got ",
          pick(a.shape, batch), " and ", pick(b.shape, batch));
  require(a.shape[rank - 1] == b.shape[rank - 2], "contracting sizes must match, got ",
          a.shape[rank - 1], " and ", b.shape[rank - 2]);
  a.shape.back() = b.shape.back();
  return {typeOf(getResult()).dtype, a.shape};
}

TensorType Conv2dOp::inferType() { return inferConvolutionType(*this, /*transposed=*/false); }

TensorType ConvTranspose2dOp::inferType() {
  return inferConvolutionType(*this, /*transposed=*/true);
}

} // namespace tilewright::ttnn
