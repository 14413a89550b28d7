#pragma once

#include "tilewright/tensor.h"

#include <llvm/IR/IRBuilder.h>

// The typed layer over LLVM in which kernels are written. Arithmetic follows StableHLO: it never
// traps, and NaN spreads.

namespace tilewright::host {

/// Set on a module that is for AVX-512.
inline constexpr const char *avx512Flag = "avx512";

/// A scalar or a vector in registers. A scalar that meets a vector is spread over its lanes.
/// The 16-bit floats are held as f32, and booleans as i1.
struct Lanes {
  llvm::IRBuilder<> *ir = nullptr;
  llvm::Value *value = nullptr;
  DType type = {};

  /// 0 for a scalar.
  unsigned count() const;
  Lanes with(llvm::Value *other) const { return {ir, other, type}; }
  /// A scalar constant of this type.
  Lanes like(double constant) const;
  Lanes spread(unsigned lanes) const;
};

llvm::Type *registerType(llvm::IRBuilder<> &ir, DType type, unsigned lanes = 0);
llvm::Type *memoryType(llvm::IRBuilder<> &ir, DType type, unsigned lanes = 0);
Lanes fromMemory(llvm::IRBuilder<> &ir, llvm::Value *stored, DType type);
/// A 16-bit float must be `rounded` already.
llvm::Value *toMemory(const Lanes &x);
/// Drops the precision that a 16-bit float has gained in arithmetic.
Lanes rounded(const Lanes &x);
/// `x * 2^exponent` for vectors of f32, if the CPU has an instruction for it.
std::optional<Lanes> scaledByInstruction(const Lanes &x, const Lanes &exponent);
/// A vector of f32 to bf16, with subnormals as zero. It takes `Machine::bf16Dot`.
Lanes roundedByInstruction(const Lanes &x);

#define TILEWRIGHT_BINARY(name)                                                                    \
  Lanes name(const Lanes &a, const Lanes &b);                                                      \
  inline Lanes name(const Lanes &a, double b) { return name(a, a.like(b)); }
TILEWRIGHT_BINARY(operator+)
TILEWRIGHT_BINARY(operator-)
TILEWRIGHT_BINARY(operator*)
TILEWRIGHT_BINARY(operator/)
TILEWRIGHT_BINARY(operator%)
TILEWRIGHT_BINARY(operator&)
TILEWRIGHT_BINARY(operator|)
TILEWRIGHT_BINARY(operator^)
TILEWRIGHT_BINARY(operator<<)
TILEWRIGHT_BINARY(shiftRightLogical)
TILEWRIGHT_BINARY(shiftRightArithmetic)
TILEWRIGHT_BINARY(operator==)
TILEWRIGHT_BINARY(operator!=)
TILEWRIGHT_BINARY(operator<)
TILEWRIGHT_BINARY(operator<=)
TILEWRIGHT_BINARY(operator>)
TILEWRIGHT_BINARY(operator>=)
TILEWRIGHT_BINARY(max)
TILEWRIGHT_BINARY(min)
#undef TILEWRIGHT_BINARY

Lanes operator-(const Lanes &x);
Lanes operator~(const Lanes &x);
Lanes abs(const Lanes &x);
Lanes select(const Lanes &condition, const Lanes &a, const Lanes &b);
/// Floats saturate on the way to integers. The result is not `rounded`.
Lanes convert(const Lanes &x, DType to);
Lanes bitcast(const Lanes &x, DType to);
/// One whose operands and result all have one type.
Lanes intrinsic(llvm::Intrinsic::ID id, llvm::ArrayRef<Lanes> operands);
inline Lanes multiplyAdd(const Lanes &a, const Lanes &b, const Lanes &c) {
  return intrinsic(llvm::Intrinsic::fmuladd, {a, b, c});
}
/// Calls the C library's function on each lane. `name` is the one for doubles.
Lanes libm(llvm::StringRef name, llvm::ArrayRef<Lanes> operands);

} // namespace tilewright::host
