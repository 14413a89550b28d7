#pragma once

#include "dialect/stablehlo/ops.h"

// Writes StableHLO as formulas: `x - reduce(x, Opcode::Maximum, {1}, Keep::Axes)`. Elementwise ops
// broadcast as NumPy does, and an op that would change nothing is left out. Everything here throws
// `Error` on a broken rule.

namespace tilewright::stablehlo {

class Array;

/// Where new ops go, and the source location that they get.
class Builder {
public:
  Builder(mlir::OpBuilder &builder, mlir::Location location) : location(location), ops(builder) {}

  Array wrap(mlir::Value value);
  std::vector<Array> wrap(mlir::ValueRange values);
  Array create(llvm::StringRef name, llvm::ArrayRef<Array> operands, const TensorType &declared,
               const mlir::NamedAttrList &attributes = {},
               std::unique_ptr<mlir::Region> body = nullptr);
  Attributes attributes() const { return Attributes(ops.getContext()); }

  Array scalar(DType dtype, double value);
  /// Exact for every 64-bit integer. `value` may be symbolic.
  Array integer(DType dtype, const Size &value);
  /// The value that `combiner` leaves unchanged.
  Array identity(Opcode combiner, DType dtype);
  Array iota(const TensorType &type, int64_t axis);

  mlir::Location location;
  mlir::OpBuilder &ops;
};

class Array {
public:
  Array(Builder &builder, mlir::Value value)
      : builder_(&builder), value_(value), type_(typeOf(value)) {}

  Builder &builder() const { return *builder_; }
  mlir::Value value() const { return value_; }
  const TensorType &type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape &shape() const { return type_.shape; }
  int64_t rank() const { return type_.rank(); }
  /// A scalar of this element type.
  Array like(double value) const { return builder_->scalar(dtype(), value); }

private:
  Builder *builder_;
  mlir::Value value_;
  TensorType type_;
};

Array elementwise(Opcode opcode, llvm::ArrayRef<Array> operands);
Array convert(const Array &x, DType dtype);
Array bitcast(const Array &x, DType dtype);
/// A float's bits, as the signed integer of its width.
Array bitsOf(const Array &x);
inline Array widen(const Array &x) { return convert(x, widened(x.dtype())); }
inline Array select(const Array &condition, const Array &a, const Array &b) {
  return elementwise(Opcode::Select, {condition, a, b});
}

#define TILEWRIGHT_BINARY(name, opcode)                                                            \
  inline Array name(const Array &a, const Array &b) {                                              \
    return elementwise(Opcode::opcode, {a, b});                                                    \
  }                                                                                                \
  inline Array name(const Array &a, double b) { return name(a, a.like(b)); }                       \
  inline Array name(double a, const Array &b) { return name(b.like(a), b); }
TILEWRIGHT_BINARY(operator+, Add)
TILEWRIGHT_BINARY(operator-, Subtract)
TILEWRIGHT_BINARY(operator*, Multiply)
TILEWRIGHT_BINARY(operator/, Divide)
TILEWRIGHT_BINARY(operator%, Remainder)
TILEWRIGHT_BINARY(operator&, And)
TILEWRIGHT_BINARY(operator|, Or)
TILEWRIGHT_BINARY(operator<, Less)
TILEWRIGHT_BINARY(operator<=, LessEqual)
TILEWRIGHT_BINARY(operator>, Greater)
TILEWRIGHT_BINARY(operator>=, GreaterEqual)
TILEWRIGHT_BINARY(equal, Equal)
TILEWRIGHT_BINARY(notEqual, NotEqual)
TILEWRIGHT_BINARY(max, Maximum)
TILEWRIGHT_BINARY(min, Minimum)
#undef TILEWRIGHT_BINARY

inline Array operator-(const Array &x) { return elementwise(Opcode::Negate, {x}); }
inline Array abs(const Array &x) { return elementwise(Opcode::Abs, {x}); }
inline Array isNan(const Array &x) { return notEqual(x, x); }
inline Array exp(const Array &x) { return elementwise(Opcode::Exp, {x}); }
inline Array log(const Array &x) { return elementwise(Opcode::Log, {x}); }
inline Array rsqrt(const Array &x) { return elementwise(Opcode::Rsqrt, {x}); }

/// Axis `i` of `x` becomes axis `axes[i]` of the result.
Array broadcast(const Array &x, const Shape &shape, const Axes &axes);
/// Aligns the trailing axes.
Array broadcast(const Array &x, const Shape &shape);
Array reshape(const Array &x, const Shape &shape);
Array transpose(const Array &x, const Axes &permutation);
Array reverse(const Array &x, const Axes &axes);
Array slice(const Array &x, int64_t axis, const Size &start, const Size &limit, int64_t stride = 1);
Array concatenate(llvm::ArrayRef<Array> parts, int64_t axis);
Array pad(const Array &x, const Array &value, const Shape &low, const Shape &high,
          const Axes &interior);

enum class Keep : uint8_t { Nothing, Axes };
/// With `Keep::Axes`, the reduced axes stay, with size 1.
Array reduce(const Array &x, Opcode combiner, const Axes &axes, Keep keep = Keep::Nothing);
Array mean(const Array &x, const Axes &axes, Keep keep = Keep::Nothing);
Array reduceWindow(const Array &x, Opcode combiner, llvm::ArrayRef<Window> windows);
/// Reduces every prefix along `axis`.
Array scan(const Array &x, Opcode combiner, int64_t axis);

/// How indices pick from an array. Their last axis holds a coordinate for each of `axes`.
struct Picks {
  Axes axes;
  int64_t place = 0; ///< Of the indices' other axes in what is picked, among the array's.
  Axes batching;     ///< The axes that the array and the indices share.
};
/// Clamps an index that is out of range.
Array gather(const Array &x, const Array &indices, const Picks &picks);
/// Skips an index that is out of range. Without a `combiner`, the last update of an element stays.
Array scatter(const Array &x, const Array &indices, const Picks &picks, const Array &updates,
              std::optional<Opcode> combiner);
/// Ascending. `x` is i64.
Array sort(const Array &x, int64_t axis);

/// Contracts axis `lhsAxis` with `rhsAxis`. The first `batch` axes of both are batch axes.
Array dot(const Array &lhs, int64_t lhsAxis, const Array &rhs, int64_t rhsAxis, int64_t batch,
          DType result);
/// Strides, padding, and the two dilations under the names that the op gives them.
Attributes windowAttributes(Builder &builder, llvm::ArrayRef<Window> windows,
                            llvm::StringRef inputDilations, llvm::StringRef dilations);
/// The input is NCHW and the kernel OIHW, in any number of spatial dimensions.
Array convolution(const Array &input, const Array &kernel, llvm::ArrayRef<Window> windows,
                  int64_t groups, DType result);

/// Fails the run with `text` unless all of `condition` is true.
void assertAll(const Array &condition, const std::string &text, bool isIndex);

} // namespace tilewright::stablehlo
