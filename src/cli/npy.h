#pragma once

#include "tilewright/tensor.h"

#include <filesystem>

// NumPy's .npy files. bf16 is the two-byte void type, as ml_dtypes saves it.

namespace tilewright {

Tensor readNpy(const std::filesystem::path &path);
void writeNpy(const std::filesystem::path &path, const Tensor &tensor);

} // namespace tilewright
