#include "passes/lower_to_ttnn/lowerings.h"

namespace tilewright::ttnn {
namespace {

const char *reductionName(Opcode combiner, bool onBooleans) {
  if (combiner == Opcode::Maximum || (onBooleans && combiner == Opcode::Or))
    return "ttnn.max";
  if (combiner == Opcode::Minimum || (onBooleans && combiner == Opcode::And))
    return "ttnn.min";
  return combiner == Opcode::Add && !onBooleans ? "ttnn.sum" : nullptr;
}

Replacement lowerMaxPool(stablehlo::ReduceWindowOp op, Builder &builder) {
  const std::vector<Window> windows = op.windows();
  Axes still, moving;
  for (int64_t axis = 0; axis < std::ssize(windows); ++axis) {
    const Window &window = windows[axis];
    if (window.inputDilation != 1 || !window.low.isNonNegative() || !window.high.isNonNegative())
      return std::nullopt;
    const bool moves = window.size != 1 || window.stride != 1 || window.low + window.high != 0;
    (moves ? moving : still).push_back(axis);
  }
  if (windows.size() != 4 || moving.size() > 2)
    return std::nullopt;
  for (; moving.size() < 2; still.pop_back())
    moving.insert(moving.begin(), still.back());

  const Axes order{still[0], moving[0], moving[1], still[1]};
  const Array image = permute(builder.wrap(op.getInput()), order);
  const Array flat = builder.create("ttnn.max_pool2d", flattenImage(image), image.type(),
                                    windowAttributes(builder, pick(windows, moving))
                                        .signedInteger("batch_size", image.shape()[0], 32)
                                        .signedInteger("input_height", image.shape()[1], 32)
                                        .signedInteger("input_width", image.shape()[2], 32)
                                        .signedInteger("channels", image.shape()[3], 32)
                                        .flag("ceil_mode", false)
                                        .list());
  return permute(reshapeTo(flat, pick(shapeOf(op), order)), inversePermutation(order));
}

} // namespace

Replacement lower(stablehlo::ReduceOp op, Builder &builder) {
  const TensorType type = typeOf(op.getResult());
  const char *name = reductionName(stablehlo::combinerOf(op.getBody()), type.dtype == DType::Bool);
  if (!name || !startsFromIdentity(op))
    return std::nullopt;
  return builder.create(name, builder.wrap(op.getInput()), type,
                        builder.attributes()
                            .list32("dim_arg", toShape(op.getDimensions()))
                            .flag("keep_dim", false)
                            .list());
}

Replacement lower(stablehlo::ReduceWindowOp op, Builder &builder) {
  if (!startsFromIdentity(op))
    return std::nullopt;
  const Opcode combiner = stablehlo::combinerOf(op.getBody());
  if (const auto axis = stablehlo::prefixAxis(op); axis && combiner == Opcode::Add)
    return builder.create("ttnn.cumsum", builder.wrap(op.getInput()), typeOf(op.getResult()),
                          builder.attributes().integer("dim", *axis, DType::I32).list());
  return combiner == Opcode::Maximum && !stablehlo::prefixAxis(op) ? lowerMaxPool(op, builder)
                                                                   : std::nullopt;
}

} // namespace tilewright::ttnn
