#pragma once

#include "host/codegen/lanes.h"
#include "host/codegen/machine.h"

namespace tilewright::host {

using Values = llvm::SmallVector<llvm::Value *, 4>;

/// A function of pointers that is being written, with loops and branches as lambdas.
class FunctionWriter {
public:
  FunctionWriter(llvm::Module &module, const std::string &name, unsigned arguments);
  ~FunctionWriter() { ir.CreateRetVoid(); }
  FunctionWriter(const FunctionWriter &) = delete;
  FunctionWriter &operator=(const FunctionWriter &) = delete;

  llvm::Value *argument(unsigned position) const { return function_->getArg(position); }
  Lanes integer(int64_t value) { return {&ir, ir.getInt64(value), DType::I64}; }
  llvm::Value *offset(llvm::Value *pointer, const Lanes &bytes) {
    return ir.CreatePtrAdd(pointer, bytes.value);
  }
  Lanes loadInteger(llvm::Value *pointer, int64_t byteOffset);
  llvm::Value *loadPointer(llvm::Value *pointer, int64_t byteOffset);
  llvm::Value *stackMemory(llvm::Type *type);
  /// Into the second-level cache. Any address will do.
  void prefetch(llvm::Value *address, bool transient = false);

  /// `for (i = begin; i < end; i += step) carried = body(i, carried)`
  Values loop(const Lanes &begin, const Lanes &end, int64_t step, const Values &carried,
              llvm::function_ref<Values(const Lanes &, const Values &)> body);
  /// `condition ? taken() : otherwise()`
  Values branch(const Lanes &condition, llvm::function_ref<Values()> taken,
                llvm::function_ref<Values()> otherwise, bool isLikely = false);

  llvm::IRBuilder<> ir;

private:
  llvm::BasicBlock *newBlock() { return llvm::BasicBlock::Create(ir.getContext(), "", function_); }
  /// Continues in `join`, with the values that came by either of two blocks.
  Values merge(llvm::BasicBlock *join, llvm::BasicBlock *first, const Values &a,
               llvm::BasicBlock *second, const Values &b);

  llvm::Function *function_;
};

} // namespace tilewright::host
