#pragma once

#include "tilewright/tensor.h"

namespace tilewright {

/// For each large f32 weight, a 16-bit type that holds every value exactly, as after loading a
/// 16-bit checkpoint. For any other weight, its own type.
std::vector<DType> exactTypesOf(std::span<const Tensor> weights);

} // namespace tilewright
