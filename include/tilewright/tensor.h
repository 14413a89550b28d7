#pragma once

#include "tilewright/size.h"

#include <cstddef>
#include <string_view>

namespace tilewright {

enum class DType : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

inline bool isFloat(DType type) { return type >= DType::F16; }
inline bool isSigned(DType type) { return type >= DType::I8 && type <= DType::I64; }
inline bool isUnsigned(DType type) { return type >= DType::U8 && type <= DType::U64; }
/// The type that arithmetic on `type` is carried out in: f32 for the 16-bit floats.
inline DType widened(DType type) {
  return type == DType::F16 || type == DType::BF16 ? DType::F32 : type;
}
int byteWidth(DType type);
/// NumPy's name for the type.
std::string_view nameOf(DType type);
std::optional<DType> dtypeNamed(std::string_view name);
std::ostream &operator<<(std::ostream &stream, DType type);

struct TensorType {
  DType dtype;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  Size bytes() const { return product(shape) * byteWidth(dtype); }
  bool operator==(const TensorType &) const = default;
};
std::ostream &operator<<(std::ostream &stream, const TensorType &type);

/// A dense row-major array. Copies share the data.
struct Tensor {
  DType dtype;
  std::vector<int64_t> shape;
  void *data = nullptr;
  std::shared_ptr<void> owner; ///< Keeps `data` alive. Null if the caller does.

  /// Uninitialised. Throws `Error` if the machine doesn't have the memory.
  static Tensor allocate(DType dtype, std::vector<int64_t> shape);
  TensorType type() const { return {dtype, Shape(shape.begin(), shape.end())}; }
  int64_t bytes() const { return type().bytes().offset(); }
};

} // namespace tilewright
