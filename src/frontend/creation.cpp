#include "frontend/call.h"

namespace tilewright::aten {
namespace {

Array filledWith(const Call &call, int position) {
  return broadcast(call.operand(position, call.result().dtype), call.result().shape);
}

Array arange(const Call &call) {
  // PyTorch computes each element in 64 bits and rounds it once.
  const TensorType &type = call.result();
  const DType wide = isFloat(type.dtype) ? DType::F64 : DType::I64;
  Array range = call.builder.iota({wide, type.shape}, 0);
  if (!call.equals(2, 1))
    range = range * call.operand(2, wide);
  return call.equals(0, 0) ? range : range + call.operand(0, wide);
}

} // namespace

void addCreation(Lowerings &table) {
  table.add("scalar_tensor", [](const Call &call) { return filledWith(call, 0); });
  table.add("full full_like fill.Scalar fill.Tensor",
            [](const Call &call) { return filledWith(call, 1); });
  table.add("empty.memory_format empty_strided empty_permuted empty_like new_empty_strided",
            [](const Call &call) {
              return broadcast(call.builder.scalar(call.result().dtype, 0), call.result().shape);
            });
  table.add("arange.start_step", arange);
  table.add("prims.iota.default", [](const Call &call) {
    const DType dtype = call.result().dtype;
    return call.builder.iota(call.result(), 0) * call.operand(2, dtype) + call.operand(1, dtype);
  });
}

} // namespace tilewright::aten
