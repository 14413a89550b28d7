#pragma once

#include "tilewright/tensor.h"

namespace tilewright {

/// The same on every call: floats from a standard normal distribution, and integers and booleans
/// that are 0 or 1, so that they serve as indices.
std::vector<Tensor> randomTensors(const std::vector<TensorType> &types);

} // namespace tilewright
