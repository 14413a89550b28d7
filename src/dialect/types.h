#pragma once

#include "tilewright/error.h"
#include "tilewright/tensor.h"

#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Operation.h>

// How `TensorType` and `Size` are written in the IR.
//
// A symbolic dimension is `?`, with the whole shape as the tensor's encoding:
//   tensor<?x768xf32, affine_map<()[s0] -> (s0, 768)>>
// A symbolic attribute `name` holds -1, with a companion `tilewright.name` in the same form.

namespace tilewright {

using Axes = std::vector<int64_t>;

inline constexpr int64_t maxRank = 32;
/// Bounds element counts, so that no byte offset overflows.
inline constexpr int64_t maxElements = int64_t{1} << 48;

/// Marks a function argument as a weight to be frozen.
inline constexpr llvm::StringLiteral frozenAttribute = "tilewright.frozen";

/// These throw `Error` for a type that Tilewright doesn't run.
DType dtypeOf(mlir::Type element);
TensorType typeOf(mlir::Type type);
inline TensorType typeOf(mlir::Value value) { return typeOf(value.getType()); }
inline Shape shapeOf(mlir::Value value) { return typeOf(value).shape; }

mlir::Type mlirType(mlir::MLIRContext *context, DType dtype);
mlir::RankedTensorType mlirType(mlir::MLIRContext *context, const TensorType &type);

inline Shape toShape(llvm::ArrayRef<int64_t> values) { return {values.begin(), values.end()}; }

/// Reads an integer attribute or a list of them, in any form. Absent, it is `otherwise`.
Shape readSizes(mlir::Operation *op, llvm::StringRef name, const Shape &otherwise = {});
/// The same for values that can't be symbolic.
Axes readIntegers(mlir::Operation *op, llvm::StringRef name, const Axes &otherwise = {});

/// Collects the attributes of a new op.
class Attributes {
public:
  explicit Attributes(mlir::MLIRContext *context) : builder_(context) {}

  Attributes &set(llvm::StringRef name, mlir::Attribute value);
  Attributes &flag(llvm::StringRef name, bool value);
  Attributes &integer(llvm::StringRef name, const Size &value, DType type = DType::I64);
  /// As `si32` or `si64`.
  Attributes &signedInteger(llvm::StringRef name, const Size &value, unsigned bits);
  /// As `array<i64: 1, 2>`.
  Attributes &array64(llvm::StringRef name, const Shape &values);
  /// As `array<i32: 1, 2>`.
  Attributes &array32(llvm::StringRef name, const Shape &values);
  /// As `[1 : i32, 2 : i32]`.
  Attributes &list32(llvm::StringRef name, const Shape &values);
  /// As `dense<[[1, 2]]> : tensor<1x2xi64>`.
  Attributes &pairs(llvm::StringRef name, const Shape &values);
  /// Only the companion.
  Attributes &symbolic(llvm::StringRef name, const Shape &values);

  const mlir::NamedAttrList &list() const { return list_; }

private:
  template <typename Integer> std::vector<Integer> plain(llvm::StringRef name, const Shape &values);

  mlir::Builder builder_;
  mlir::NamedAttrList list_;
};

} // namespace tilewright
