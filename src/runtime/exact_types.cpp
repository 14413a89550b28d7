#include "runtime/exact_types.h"

#include "runtime/thread_pool.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace tilewright {
namespace {

/// A smaller weight would not repay planning again.
constexpr int64_t leastBytes = 256 << 10;

template <typename Test> bool allBits(const Tensor &weight, const Test &test) {
  const auto *bytes = static_cast<const std::byte *>(weight.data);
  for (const std::byte *end = bytes + weight.bytes(); bytes != end; bytes += sizeof(float)) {
    uint32_t bits = 0;
    std::memcpy(&bits, bytes, sizeof bits); // A mapped file's values may be unaligned.
    if (!test(bits))
      return false;
  }
  return true;
}

bool fitsF16(uint32_t bits) {
  const float magnitude = std::abs(std::bit_cast<float>(bits)), steps = magnitude * 0x1p24F;
  return (bits & 0x1fff) == 0 && magnitude <= 65504 &&
         (magnitude >= 0x1p-14F || steps == std::trunc(steps));
}

DType exactTypeOf(const Tensor &weight) {
  if (weight.dtype != DType::F32 || weight.bytes() < leastBytes)
    return weight.dtype;
  if (allBits(weight, [](uint32_t bits) { return (bits & 0xffff) == 0; }))
    return DType::BF16;
  return allBits(weight, fitsF16) ? DType::F16 : DType::F32;
}

} // namespace

std::vector<DType> exactTypesOf(std::span<const Tensor> weights) {
  std::vector<DType> types(weights.size());
  Team().forEach(std::ssize(weights),
                 [&](int64_t task, int) { types[task] = exactTypeOf(weights[task]); });
  return types;
}

} // namespace tilewright
