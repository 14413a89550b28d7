
#include "frontend/call.h"

namespace tilewright::aten {
namespace {

Array matrixProduct(const Array &a, const Array &b, DType result) {
  const int64_t batch = std::max<int64_t>(b.rank() - 2, 0);
  return dot(a, a.rank() - 1, b, batch, batch, result);
}

/// `beta * input + alpha * (a @ b)`, rounded once.
Array addProduct(const Call &call) {
  Array sum = matrixProduct(call.tensor(1), call.tensor(2), widened(call.result().dtype));
  if (sum.rank() > call.result().rank()) // As for `addbmm`.
    sum = reduce(sum, Opcode::Add, {0});
  if (!call.equals(4, 1))
    sum = sum * call.operand(4);
  if (call.equals(3, 0)) // Then a NaN in the input doesn't count.
    return sum;
  return sum + (call.equals(3, 1) ? call.operand(0) : call.operand(0) * call.operand(3));
}

/// The `p`-norm of the difference between each row of one array and each row of another.
Array distances(const Call &call) {
  const Array a = call.operand(0), b = call.operand(1);
  Shape rows = a.shape(), columns = b.shape();
  rows.insert(rows.end() - 1, 1);
  columns.insert(columns.end() - 2, 1);
  const Array gaps = abs(reshape(a, rows) - reshape(b, columns));
  const Axes last{gaps.rank() - 1};
  const double p = call.real(2);
  if (p == HUGE_VAL)
    return max(reduce(gaps, Opcode::Maximum, last), 0);
  if (p == 0 || p == 1)
    return reduce(p == 1 ? gaps : convert(notEqual(gaps, 0), gaps.dtype()), Opcode::Add, last);
  if (p == 2)
    return elementwise(Opcode::Sqrt, {reduce(gaps * gaps, Opcode::Add, last)});
  const Array total = reduce(elementwise(Opcode::Power, {gaps, gaps.like(p)}), Opcode::Add, last);
  return elementwise(Opcode::Power, {total, total.like(1 / p)});
}

} // namespace

void addContractions(Lowerings &table) {
  table.add("mm bmm mv dot", [](const Call &call) {
    return matrixProduct(call.tensor(0), call.tensor(1), call.result().dtype);
  });
  table.add("addmm addmv addbmm baddbmm", addProduct);
  table.add("_cdist_forward", distances);
}

} // namespace tilewright::aten
