#include "host/codegen/lanes.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace tilewright::host {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

llvm::Type *vectorOf(llvm::Type *element, unsigned lanes) {
  return lanes == 0 ? element : llvm::FixedVectorType::get(element, lanes);
}

unsigned lanesOf(const llvm::Value *value) {
  const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector ? vector->getNumElements() : 0;
}

/// The operands' values, all scalars or all vectors.
llvm::SmallVector<llvm::Value *, 3> matched(llvm::ArrayRef<Lanes> operands) {
  unsigned lanes = 0;
  for (const Lanes &operand : operands)
    lanes = std::max(lanes, operand.count());
  llvm::SmallVector<llvm::Value *, 3> values;
  for (const Lanes &operand : operands)
    values.push_back(operand.spread(lanes).value);
  return values;
}

Lanes binary(Instruction::BinaryOps op, const Lanes &a, const Lanes &b) {
  const auto values = matched({a, b});
  return a.with(a.ir->CreateBinOp(op, values[0], values[1]));
}

Lanes compare(CmpInst::Predicate onFloats, CmpInst::Predicate onSigned, const Lanes &a,
              const Lanes &b) {
  const auto values = matched({a, b});
  const auto predicate = isFloat(a.type)    ? onFloats
                         : isSigned(a.type) ? onSigned
                                            : llvm::ICmpInst::getUnsignedPredicate(onSigned);
  return {a.ir, a.ir->CreateCmp(predicate, values[0], values[1]), DType::Bool};
}

/// `b`, or 1 where dividing by it would trap. The least integer over 1 is what StableHLO wants of
/// it over -1, and so is the remainder.
Lanes safeDivisor(const Lanes &a, const Lanes &b) {
  Lanes traps = b == 0;
  if (isSigned(a.type))
    traps = traps | ((b == -1) & (a == -a));
  return select(traps, b.like(1), b);
}

/// An amount of the type's width or more shifts every bit out.
Lanes shift(Instruction::BinaryOps op, const Lanes &a, const Lanes &b) {
  const int width = 8 * byteWidth(a.type);
  const Lanes within = (b & -width) == 0;
  const Lanes shifted = binary(op, a, select(within, b, b.like(width - 1)));
  return op == Instruction::AShr ? shifted : select(within, shifted, a.like(0));
}

/// The other operand and the bound, if either is a float constant other than NaN and -0. One
/// comparison then gives the extreme, where in general it takes several instructions.
std::pair<Lanes, Lanes> splitBound(const Lanes &a, const Lanes &b) {
  auto isBound = [](const Lanes &x) {
    const auto *constant = llvm::dyn_cast<llvm::ConstantFP>(x.value);
    return constant && !constant->isNaN() && !constant->getValueAPF().isNegZero();
  };
  return isBound(b) ? std::pair(a, b) : std::pair(b, isBound(a) ? a : Lanes());
}

/// Joins what `part` gives for each AVX-512 register's worth of the lanes of `x`.
llvm::Value *inRegisters(const Lanes &x,
                         llvm::function_ref<llvm::Value *(llvm::ArrayRef<int>)> part) {
  constexpr unsigned lanes = 16;
  llvm::SmallVector<llvm::Value *> parts;
  for (unsigned first = 0; first < x.count(); first += lanes)
    parts.push_back(part(llvm::createSequentialMask(first, lanes, 0)));
  return parts.size() == 1 ? parts.front() : llvm::concatenateVectors(*x.ir, parts);
}

bool isPositiveZero(const Lanes &bound) {
  return llvm::cast<llvm::ConstantFP>(bound.value)->isZero();
}

} // namespace

unsigned Lanes::count() const { return lanesOf(value); }

Lanes Lanes::like(double constant) const {
  llvm::Type *scalar = registerType(*ir, type);
  if (isFloat(type))
    return with(llvm::ConstantFP::get(scalar, constant));
  return with(ir->CreateTrunc(ir->getInt64(static_cast<int64_t>(constant)), scalar));
}

Lanes Lanes::spread(unsigned lanes) const {
  return lanes == 0 || count() != 0 ? *this : with(ir->CreateVectorSplat(lanes, value));
}

llvm::Type *registerType(llvm::IRBuilder<> &ir, DType type, unsigned lanes) {
  return type == DType::Bool ? vectorOf(ir.getInt1Ty(), lanes)
                             : memoryType(ir, widened(type), lanes);
}

llvm::Type *memoryType(llvm::IRBuilder<> &ir, DType type, unsigned lanes) {
  return vectorOf(type == DType::F64   ? ir.getDoubleTy()
                  : type == DType::F32 ? ir.getFloatTy()
                                       : ir.getIntNTy(8 * byteWidth(type)),
                  lanes);
}

Lanes fromMemory(llvm::IRBuilder<> &ir, llvm::Value *stored, DType type) {
  const unsigned lanes = lanesOf(stored);
  llvm::Type *held = registerType(ir, type, lanes);
  if (type == DType::Bool)
    stored = ir.CreateIsNotNull(stored);
  else if (type == DType::F16)
    stored = ir.CreateFPExt(ir.CreateBitCast(stored, vectorOf(ir.getHalfTy(), lanes)), held);
  else if (type == DType::BF16)
    stored = ir.CreateBitCast(
        ir.CreateShl(ir.CreateZExt(stored, memoryType(ir, DType::U32, lanes)), 16), held);
  return {&ir, stored, type};
}

llvm::Value *toMemory(const Lanes &x) {
  llvm::IRBuilder<> &ir = *x.ir;
  llvm::Type *stored = memoryType(ir, x.type, x.count());
  if (x.type == DType::F16)
    return ir.CreateBitCast(ir.CreateFPTrunc(x.value, vectorOf(ir.getHalfTy(), x.count())), stored);
  if (x.type == DType::BF16)
    return ir.CreateTrunc(
        ir.CreateLShr(ir.CreateBitCast(x.value, memoryType(ir, DType::U32, x.count())), 16),
        stored);
  return x.type == DType::Bool ? ir.CreateZExt(x.value, stored) : x.value;
}

Lanes rounded(const Lanes &x) {
  if (x.type == DType::F16)
    return fromMemory(*x.ir, toMemory(x), x.type);
  if (x.type != DType::BF16)
    return x;
  // To the nearest, ties to even. The carry could turn a NaN into something else, so it stays out.
  const Lanes bits = bitcast({x.ir, x.value, DType::F32}, DType::U32);
  const Lanes isNan = compare(CmpInst::FCMP_UNO, CmpInst::ICMP_NE, x, x);
  const Lanes nearest = (bits | (shiftRightLogical(bits, 16) & 1)) + 0x7fff;
  return x.with(
      bitcast(select(isNan, bits.like(0x7fc00000), nearest) & 0xffff0000, DType::F32).value);
}

std::optional<Lanes> scaledByInstruction(const Lanes &x, const Lanes &exponent) {
  llvm::IRBuilder<> &ir = *x.ir;
  if (x.count() == 0 || !ir.GetInsertBlock()->getModule()->getModuleFlag(avx512Flag))
    return std::nullopt;
  llvm::Value *allLanes = ir.getInt16(0xffff), *currentRounding = ir.getInt32(4);
  return x.with(inRegisters(x, [&](llvm::ArrayRef<int> lanes) {
    llvm::Value *part = ir.CreateShuffleVector(x.value, lanes);
    return ir.CreateIntrinsic(
        llvm::Intrinsic::x86_avx512_mask_scalef_ps_512,
        {part, ir.CreateShuffleVector(exponent.value, lanes), part, allLanes, currentRounding});
  }));
}

Lanes roundedByInstruction(const Lanes &x) {
  llvm::IRBuilder<> &ir = *x.ir;
  llvm::Value *narrow = inRegisters(x, [&](llvm::ArrayRef<int> lanes) {
    return ir.CreateIntrinsic(llvm::Intrinsic::x86_avx512bf16_cvtneps2bf16_512,
                              {ir.CreateShuffleVector(x.value, lanes)});
  });
  return fromMemory(ir, ir.CreateBitCast(narrow, memoryType(ir, DType::BF16, x.count())),
                    DType::BF16);
}

Lanes operator+(const Lanes &a, const Lanes &b) {
  return binary(isFloat(a.type)         ? Instruction::FAdd
                : a.type == DType::Bool ? Instruction::Or
                                        : Instruction::Add,
                a, b);
}
Lanes operator-(const Lanes &a, const Lanes &b) {
  return binary(isFloat(a.type) ? Instruction::FSub : Instruction::Sub, a, b);
}
Lanes operator*(const Lanes &a, const Lanes &b) {
  return binary(isFloat(a.type) ? Instruction::FMul : Instruction::Mul, a, b);
}

Lanes operator/(const Lanes &a, const Lanes &b) {
  if (isFloat(a.type))
    return binary(Instruction::FDiv, a, b);
  return select(
      b == 0, a.like(-1),
      binary(isSigned(a.type) ? Instruction::SDiv : Instruction::UDiv, a, safeDivisor(a, b)));
}

Lanes operator%(const Lanes &a, const Lanes &b) {
  if (isFloat(a.type))
    return libm("fmod", {a, b});
  return select(
      b == 0, a,
      binary(isSigned(a.type) ? Instruction::SRem : Instruction::URem, a, safeDivisor(a, b)));
}

Lanes operator&(const Lanes &a, const Lanes &b) { return binary(Instruction::And, a, b); }
Lanes operator|(const Lanes &a, const Lanes &b) { return binary(Instruction::Or, a, b); }
Lanes operator^(const Lanes &a, const Lanes &b) { return binary(Instruction::Xor, a, b); }
Lanes operator<<(const Lanes &a, const Lanes &b) { return shift(Instruction::Shl, a, b); }
Lanes shiftRightLogical(const Lanes &a, const Lanes &b) { return shift(Instruction::LShr, a, b); }
Lanes shiftRightArithmetic(const Lanes &a, const Lanes &b) {
  return shift(Instruction::AShr, a, b);
}

Lanes operator==(const Lanes &a, const Lanes &b) {
  return compare(CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ, a, b);
}
Lanes operator!=(const Lanes &a, const Lanes &b) {
  return compare(CmpInst::FCMP_UNE, CmpInst::ICMP_NE, a, b);
}
Lanes operator<(const Lanes &a, const Lanes &b) {
  return compare(CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, a, b);
}
Lanes operator<=(const Lanes &a, const Lanes &b) {
  return compare(CmpInst::FCMP_OLE, CmpInst::ICMP_SLE, a, b);
}
Lanes operator>(const Lanes &a, const Lanes &b) { return b < a; }
Lanes operator>=(const Lanes &a, const Lanes &b) { return b <= a; }

Lanes max(const Lanes &a, const Lanes &b) {
  using namespace llvm::Intrinsic;
  if (const auto [x, bound] = splitBound(a, b); bound.value)
    return select(isPositiveZero(bound) ? x <= bound : x < bound, bound, x);
  return intrinsic(isFloat(a.type) ? maximum : isSigned(a.type) ? smax : umax, {a, b});
}

Lanes min(const Lanes &a, const Lanes &b) {
  using namespace llvm::Intrinsic;
  if (const auto [x, bound] = splitBound(a, b); bound.value)
    return select(x > bound, bound, x);
  return intrinsic(isFloat(a.type) ? minimum : isSigned(a.type) ? smin : umin, {a, b});
}

Lanes operator-(const Lanes &x) {
  return x.with(isFloat(x.type) ? x.ir->CreateFNeg(x.value) : x.ir->CreateNeg(x.value));
}

Lanes operator~(const Lanes &x) { return x.with(x.ir->CreateNot(x.value)); }

Lanes abs(const Lanes &x) {
  return isFloat(x.type) ? intrinsic(llvm::Intrinsic::fabs, {x}) : select(x < 0, -x, x);
}

Lanes select(const Lanes &condition, const Lanes &a, const Lanes &b) {
  const auto values = matched({condition, a, b});
  return a.with(a.ir->CreateSelect(values[0], values[1], values[2]));
}

Lanes convert(const Lanes &x, DType to) {
  if (to == DType::Bool)
    return x != 0;
  llvm::IRBuilder<> &ir = *x.ir;
  llvm::Type *held = registerType(ir, to, x.count());
  if (isFloat(x.type) && !isFloat(to))
    return {&ir,
            ir.CreateIntrinsic(
                held, isSigned(to) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat,
                {x.value}),
            to};
  return {
      &ir,
      ir.CreateCast(llvm::CastInst::getCastOpcode(x.value, isSigned(x.type), held, isSigned(to)),
                    x.value, held),
      to};
}

Lanes bitcast(const Lanes &x, DType to) {
  return fromMemory(*x.ir, x.ir->CreateBitCast(toMemory(x), memoryType(*x.ir, to, x.count())), to);
}

Lanes intrinsic(llvm::Intrinsic::ID id, llvm::ArrayRef<Lanes> operands) {
  const auto values = matched(operands);
  return operands[0].with(operands[0].ir->CreateIntrinsic(values[0]->getType(), id, values));
}

Lanes libm(llvm::StringRef name, llvm::ArrayRef<Lanes> operands) {
  llvm::IRBuilder<> &ir = *operands[0].ir;
  llvm::Type *scalar = registerType(ir, operands[0].type);
  const llvm::FunctionCallee function = ir.GetInsertBlock()->getModule()->getOrInsertFunction(
      (name + (scalar->isFloatTy() ? "f" : "")).str(),
      llvm::FunctionType::get(scalar, llvm::SmallVector<llvm::Type *>(operands.size(), scalar),
                              false));
  const auto values = matched(operands);
  if (lanesOf(values[0]) == 0)
    return operands[0].with(ir.CreateCall(function, values));
  llvm::Value *result = values[0];
  for (unsigned lane = 0; lane < lanesOf(result); ++lane) {
    llvm::SmallVector<llvm::Value *> arguments;
    for (llvm::Value *value : values)
      arguments.push_back(ir.CreateExtractElement(value, lane));
    result = ir.CreateInsertElement(result, ir.CreateCall(function, arguments), lane);
  }
  return operands[0].with(result);
}

} // namespace tilewright::host
