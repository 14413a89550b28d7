#include "dialect/stablehlo/ops.h"

namespace tilewright::stablehlo {

TensorType DotGeneralOp::inferType() {
  const TensorType lhs = typeOf(getLhs()), rhs = typeOf(getRhs());
  const DotDimensionsAttr numbers = getDotDimensionNumbers();
  const Axes lhsBatch = numbers.getLhsBatchingDimensions();
  const Axes rhsBatch = numbers.getRhsBatchingDimensions();
  const Axes lhsUsed = join(lhsBatch, numbers.getLhsContractingDimensions());
  const Axes rhsUsed = join(rhsBatch, numbers.getRhsContractingDimensions());
  requireAxes("the left operand's dimensions", lhsUsed, lhs.rank());
  requireAxes("the right operand's dimensions", rhsUsed, rhs.rank());
  requireLength("the right batching dimensions", rhsBatch.size(), std::ssize(lhsBatch));
  requireLength("the right contracting dimensions", rhsUsed.size() - rhsBatch.size(),
                std::ssize(lhsUsed) - std::ssize(lhsBatch));
  for (auto [position, left, right] : llvm::enumerate(lhsUsed, rhsUsed))
    require(lhs.shape[left] == rhs.shape[right],
            position < lhsBatch.size() ? "batching" : "contracting", " sizes must match, got ",
            lhs.shape[left], " and ", rhs.shape[right]);
  return {typeOf(getResult()).dtype,
          join(pick(lhs.shape, lhsBatch), pick(lhs.shape, otherAxes(lhs.rank(), lhsUsed)),
               pick(rhs.shape, otherAxes(rhs.rank(), rhsUsed)))};
}

std::vector<Window> ConvolutionOp::windows() {
  const Axes spatial = getDimensionNumbers().getKernel().drop_front(2);
  return readWindows(*this, pick(shapeOf(getRhs()), spatial), "lhs_dilation", "rhs_dilation");
}

TensorType ConvolutionOp::inferType() {
  const ConvolutionDimensionsAttr numbers = getDimensionNumbers();
  const int64_t rank = std::ssize(numbers.getInput());
  requireRank("the input", typeOf(getLhs()), rank);
  requireRank("the kernel", typeOf(getRhs()), rank);
  requireLength("the kernel's dim_numbers", numbers.getKernel().size(), rank);
  requireLength("the output's dim_numbers", numbers.getOutput().size(), rank);
  if (auto reversal = getWindowReversal())
    requireLength("reverse", reversal->size(), rank - 2);

  const Shape input = pick(shapeOf(getLhs()), numbers.getInput());
  const Shape kernel = pick(shapeOf(getRhs()), numbers.getKernel());
  const int64_t groups = getFeatureGroupCountAttr().getInt();
  const int64_t batchGroups = getBatchGroupCountAttr().getInt();
  requireAtLeast("a group count", std::min(groups, batchGroups), 1);
  require(groups == 1 || batchGroups == 1, "one group count must be 1, got ", groups, " and ",
          batchGroups);
  require(input[1] == kernel[1] * groups, "the input must have ", kernel[1],
          " features in each of ", groups, " groups, got ", input[1]);
  require(kernel[0] % (groups * batchGroups) == 0, "output features must divide into ",
          groups * batchGroups, " groups, got ", kernel[0]);
  require(input[0] % batchGroups == 0, "the batch must divide into ", batchGroups, " groups, got ",
          input[0]);

  Shape output{input[0] / batchGroups, kernel[0]};
  for (const Window &window : windows())
    output.push_back(window.positions(input[output.size()]));
  return {typeOf(getResult()).dtype, pick(output, inversePermutation(numbers.getOutput()))};
}

} // namespace tilewright::stablehlo
