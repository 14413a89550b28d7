#include "cli/random.h"

#include "tilewright/error.h"

#include <bit>
#include <cstring>
#include <random>

namespace tilewright {
namespace {

/// The element is in the low bytes.
uint64_t randomBits(DType dtype, std::mt19937 &generator, std::normal_distribution<float> &normal) {
  switch (dtype) {
  case DType::F64:
    return std::bit_cast<uint64_t>(static_cast<double>(normal(generator)));
  case DType::F32:
    return std::bit_cast<uint32_t>(normal(generator));
  case DType::BF16:
    return std::bit_cast<uint32_t>(normal(generator)) >> 16;
  case DType::F16:
    return std::bit_cast<uint16_t>(static_cast<_Float16>(normal(generator)));
  default:
    return generator() & 1;
  }
}

} // namespace

std::vector<Tensor> randomTensors(const std::vector<TensorType> &types) {
  std::mt19937 generator;
  std::normal_distribution<float> normal;
  std::vector<Tensor> tensors;
  for (const TensorType &type : types) {
    std::vector<int64_t> shape;
    for (const Size &size : type.shape) {
      require(size.isConstant(), "random inputs need static shapes, got ", type, "; pass --input");
      shape.push_back(size.offset());
    }
    const Tensor &tensor = tensors.emplace_back(Tensor::allocate(type.dtype, shape));
    const int64_t width = byteWidth(type.dtype), bytes = tensor.bytes();
    for (int64_t offset = 0; offset < bytes; offset += width) {
      const uint64_t bits = randomBits(type.dtype, generator, normal);
      std::memcpy(static_cast<char *>(tensor.data) + offset, &bits, width);
    }
  }
  return tensors;
}

} // namespace tilewright
