#include "host/codegen/function.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace tilewright::host {

FunctionWriter::FunctionWriter(llvm::Module &module, const std::string &name, unsigned arguments)
    : ir(module.getContext()) {
  auto *type = llvm::FunctionType::get(
      ir.getVoidTy(), llvm::SmallVector<llvm::Type *>(arguments, ir.getPtrTy()), false);
  function_ = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function_->addFnAttr(llvm::Attribute::NoUnwind);
  function_->addFnAttr("min-legal-vector-width", "512");
  ir.SetInsertPoint(newBlock());
}

Lanes FunctionWriter::loadInteger(llvm::Value *pointer, int64_t byteOffset) {
  return {&ir, ir.CreateLoad(ir.getInt64Ty(), offset(pointer, integer(byteOffset))), DType::I64};
}

llvm::Value *FunctionWriter::loadPointer(llvm::Value *pointer, int64_t byteOffset) {
  return ir.CreateLoad(ir.getPtrTy(), offset(pointer, integer(byteOffset)));
}

llvm::Value *FunctionWriter::stackMemory(llvm::Type *type) {
  llvm::BasicBlock &entry = function_->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void FunctionWriter::prefetch(llvm::Value *address, bool transient) {
  llvm::Value *read = ir.getInt32(0), *locality = ir.getInt32(transient ? 0 : 2),
              *data = ir.getInt32(1);
  ir.CreateIntrinsic(llvm::Intrinsic::prefetch, {ir.getPtrTy()}, {address, read, locality, data});
}

Values FunctionWriter::merge(llvm::BasicBlock *join, llvm::BasicBlock *first, const Values &a,
                             llvm::BasicBlock *second, const Values &b) {
  ir.SetInsertPoint(join);
  Values merged;
  for (auto [x, y] : llvm::zip_equal(a, b)) {
    llvm::PHINode *phi = ir.CreatePHI(x->getType(), 2);
    phi->addIncoming(x, first);
    phi->addIncoming(y, second);
    merged.push_back(phi);
  }
  return merged;
}

Values FunctionWriter::loop(const Lanes &begin, const Lanes &end, int64_t step,
                            const Values &carried,
                            llvm::function_ref<Values(const Lanes &, const Values &)> body) {
  auto run = [&] {
    llvm::BasicBlock *before = ir.GetInsertBlock(), *header = newBlock();
    ir.CreateBr(header);
    ir.SetInsertPoint(header);
    Values phis = carried;
    phis.push_back(begin.value);
    for (llvm::Value *&value : phis) {
      llvm::PHINode *phi = ir.CreatePHI(value->getType(), 2);
      phi->addIncoming(std::exchange(value, phi), before);
    }
    const Lanes counter = begin.with(phis.back());
    Values next = body(counter, Values(phis.begin(), phis.end() - 1));
    next.push_back(ir.CreateNSWAdd(counter.value, ir.getInt64(step)));
    for (auto [phi, value] : llvm::zip_equal(phis, next))
      llvm::cast<llvm::PHINode>(phi)->addIncoming(value, ir.GetInsertBlock());
    llvm::BasicBlock *after = newBlock();
    ir.CreateCondBr((begin.with(next.pop_back_val()) < end).value, header, after);
    ir.SetInsertPoint(after);
    return next;
  };
  return branch(begin < end, run, [&] { return carried; });
}

Values FunctionWriter::branch(const Lanes &condition, llvm::function_ref<Values()> taken,
                              llvm::function_ref<Values()> otherwise, bool isLikely) {
  if (const auto *known = llvm::dyn_cast<llvm::ConstantInt>(condition.value))
    return known->isOne() ? taken() : otherwise();
  llvm::BasicBlock *first = newBlock(), *second = newBlock(), *join = newBlock();
  ir.CreateCondBr(condition.value, first, second,
                  isLikely ? llvm::MDBuilder(ir.getContext()).createLikelyBranchWeights()
                           : nullptr);
  auto write = [&](llvm::BasicBlock *&block, llvm::function_ref<Values()> side) {
    ir.SetInsertPoint(block);
    Values values = side();
    block = ir.GetInsertBlock();
    ir.CreateBr(join);
    return values;
  };
  const Values a = write(first, taken), b = write(second, otherwise);
  return merge(join, first, a, second, b);
}

} // namespace tilewright::host
