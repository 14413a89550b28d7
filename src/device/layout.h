#pragma once

#include "dialect/ttnn/ops.h"

namespace tilewright {

/// The layout of a tensor that is interleaved in a card's DRAM. One whose element type the card
/// lacks is row-major in system memory, whatever `page` asks.
ttnn::LayoutAttr layoutFor(mlir::RankedTensorType type, ttnn::PageLayout page);

} // namespace tilewright
