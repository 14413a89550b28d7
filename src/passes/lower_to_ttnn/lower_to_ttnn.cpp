#include "passes/lower_to_ttnn/lowerings.h"
#include "passes/passes.h"

namespace tilewright {
namespace {

using namespace stablehlo;

Replacement lowerElementwise(mlir::Operation *op, Builder &builder) {
  const ElementwiseRow *row = findRow(op);
  if (!row || mlir::isa<ttnn::TtnnDialect>(op->getDialect()))
    return std::nullopt;
  const std::string_view name = row->ttnnName(typeOf(op->getOperands().back()).dtype);
  if (name.empty())
    return std::nullopt;
  return builder.create(name, builder.wrap(op->getOperands()), typeOf(op->getResult(0)));
}

Replacement lowerClamp(ClampOp op, Builder &builder) {
  const std::vector<Array> x = builder.wrap(op.getInputs());
  auto bound = [&](Opcode opcode, const Array &value, const Array &limit) {
    return builder.create(rowOf(opcode).ttnnName(value.dtype()), {value, limit}, value.type());
  };
  return bound(Opcode::Minimum, bound(Opcode::Maximum, x[1], x[0]), x[2]);
}

} // namespace

void lowerToTtnn(mlir::ModuleOp module) {
  rewriteOps(module, [](mlir::Operation *op, Builder &builder) {
    return llvm::TypeSwitch<mlir::Operation *, Replacement>(op)
        .Case<ConstantOp, IotaOp, BroadcastInDimOp, ReshapeOp, TransposeOp, SliceOp, ConcatenateOp,
              PadOp, GatherOp, DotGeneralOp, ConvolutionOp, ReduceOp, ReduceWindowOp>(
            [&](auto typed) { return ttnn::lower(typed, builder); })
        .Case([&](ClampOp clamp) { return lowerClamp(clamp, builder); })
        .Default([&](mlir::Operation *) { return lowerElementwise(op, builder); });
  });
}

} // namespace tilewright
