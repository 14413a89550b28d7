#pragma once

#include "tilewright/tensor.h"

namespace tilewright {

/// Whether `target` names a Tenstorrent card and not the host. Throws `Error` if it names neither.
bool isCard(std::string_view target);

/// The name of `dtype` in a tile, if the cards have that type.
std::optional<std::string_view> cardTypeName(DType dtype);

} // namespace tilewright
