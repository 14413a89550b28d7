#pragma once

#include "dialect/module.h"
#include "dialect/ttnn/builder.h"

// One function for each StableHLO op that may have a TT-NN form. It builds nothing if there is
// none.

namespace tilewright::ttnn {

using stablehlo::Builder;

Replacement lower(stablehlo::ConstantOp op, Builder &builder);
Replacement lower(stablehlo::IotaOp op, Builder &builder);
Replacement lower(stablehlo::BroadcastInDimOp op, Builder &builder);
Replacement lower(stablehlo::ReshapeOp op, Builder &builder);
Replacement lower(stablehlo::TransposeOp op, Builder &builder);
Replacement lower(stablehlo::SliceOp op, Builder &builder);
Replacement lower(stablehlo::ConcatenateOp op, Builder &builder);
Replacement lower(stablehlo::PadOp op, Builder &builder);
Replacement lower(stablehlo::GatherOp op, Builder &builder);
Replacement lower(stablehlo::DotGeneralOp op, Builder &builder);
Replacement lower(stablehlo::ConvolutionOp op, Builder &builder);
Replacement lower(stablehlo::ReduceOp op, Builder &builder);
Replacement lower(stablehlo::ReduceWindowOp op, Builder &builder);

/// `[N, H, W, C]` as `[1, 1, N * H * W, C]`.
Array flattenImage(const Array &image);
/// The attributes that convolutions and pools share, from the windows of height and width.
Attributes windowAttributes(Builder &builder, llvm::ArrayRef<Window> windows);

} // namespace tilewright::ttnn
