#include "tilewright/tensor.h"

#include "runtime/memory.h"

#include <algorithm>
#include <array>
#include <ostream>

namespace tilewright {
namespace {

struct Description {
  std::string_view name;
  int bytes;
};

/// In the order of `DType`.
constexpr std::array<Description, 13> descriptions{{
    {"bool", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
}};

} // namespace

int byteWidth(DType type) { return descriptions[static_cast<int>(type)].bytes; }

std::string_view nameOf(DType type) { return descriptions[static_cast<int>(type)].name; }

std::optional<DType> dtypeNamed(std::string_view name) {
  const auto *found = std::ranges::find(descriptions, name, &Description::name);
  if (found == descriptions.end())
    return std::nullopt;
  return static_cast<DType>(found - descriptions.begin());
}

std::ostream &operator<<(std::ostream &stream, DType type) { return stream << nameOf(type); }

std::ostream &operator<<(std::ostream &stream, const TensorType &type) {
  return stream << type.dtype << type.shape;
}

Tensor Tensor::allocate(DType dtype, std::vector<int64_t> shape) {
  Tensor tensor{.dtype = dtype, .shape = std::move(shape)};
  tensor.owner = allocateMemory(tensor.bytes());
  tensor.data = tensor.owner.get();
  return tensor;
}

} // namespace tilewright
