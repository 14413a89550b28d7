#include "device/card.h"

#include "tilewright/error.h"

namespace tilewright {

bool isCard(std::string_view target) {
  require(target == "host" || target == "n150" || target == "p150",
          "the target must be host, n150 or p150, got '", target, "'");
  return target != "host";
}

std::optional<std::string_view> cardTypeName(DType dtype) {
  switch (dtype) {
  case DType::F32:
    return "f32";
  case DType::BF16:
    return "bf16";
  case DType::I32:
    return "si32";
  case DType::U32:
    return "u32";
  case DType::U16:
    return "u16";
  case DType::U8:
    return "u8";
  default:
    return std::nullopt;
  }
}

} // namespace tilewright
