#include "dialect/module.h"
#include "passes/passes.h"

#include <mlir/IR/Matchers.h>

namespace tilewright {
namespace {

using stablehlo::Builder;

bool isZero(mlir::Value value) {
  while (auto convert = value.getDefiningOp<stablehlo::ConvertOp>())
    value = convert.getOperand(0);
  auto constant = value.getDefiningOp<stablehlo::ConstantOp>();
  return constant && (mlir::matchPattern(constant.getValue(), mlir::m_PosZeroFloat()) ||
                      mlir::matchPattern(constant.getValue(), mlir::m_Zero()));
}

Replacement fold(mlir::Operation *op, Builder &builder) {
  auto convolution = mlir::dyn_cast<stablehlo::ConvolutionOp>(op);
  auto pad = convolution ? convolution.getLhs().getDefiningOp<stablehlo::PadOp>() : nullptr;
  if (!pad || !isZero(pad.getPaddingValue()))
    return std::nullopt;

  const Shape low = readSizes(pad, "edge_padding_low"), high = readSizes(pad, "edge_padding_high");
  std::vector<Window> windows = convolution.windows();
  for (auto [position, axis] : llvm::enumerate(convolution.getDimensionNumbers().getInput())) {
    if (pad.getInteriorPadding()[axis] != 0 || !low[axis].isNonNegative() ||
        !high[axis].isNonNegative())
      return std::nullopt;
    if (low[axis] == 0 && high[axis] == 0)
      continue;
    if (position < 2 || windows[position - 2].inputDilation != 1)
      return std::nullopt;
    Window &window = windows[position - 2];
    if (!window.low.isNonNegative() || !window.high.isNonNegative())
      return std::nullopt;
    window.low = window.low + low[axis];
    window.high = window.high + high[axis];
  }

  mlir::NamedAttrList attributes(op->getAttrDictionary());
  for (const mlir::NamedAttribute attribute :
       stablehlo::windowAttributes(builder, windows, "lhs_dilation", "rhs_dilation").list())
    attributes.set(attribute.getName(), attribute.getValue());
  return builder.create("stablehlo.convolution",
                        {builder.wrap(pad.getInput()), builder.wrap(convolution.getRhs())},
                        typeOf(convolution.getResult()), attributes);
}

} // namespace

void foldPadding(mlir::ModuleOp module) { rewriteOps(module, fold); }

} // namespace tilewright
