#include "host/codegen/object_compiler.h"

#include "host/codegen/lanes.h"
#include "tilewright/error.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Scalar.h>

#include <mutex>

namespace tilewright::host {

ObjectCompiler::ObjectCompiler(const Machine &machine) {
  static std::once_flag once;
  std::call_once(once, [] {
    for (auto initialize :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC,
          LLVMInitializeX86AsmPrinter, LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target,
          LLVMInitializeAArch64TargetMC, LLVMInitializeAArch64AsmPrinter})
      initialize();
  });
  const llvm::Triple triple(machine.triple);
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  require(target != nullptr, error);
  target_.reset(target->createTargetMachine(triple, machine.cpu, machine.features, {},
                                            llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

std::unique_ptr<llvm::MemoryBuffer>
ObjectCompiler::compile(llvm::function_ref<void(llvm::Module &)> fill, llvm::CodeGenFileType form) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("kernel", context);
  module.setTargetTriple(target_->getTargetTriple());
  module.setDataLayout(target_->createDataLayout());
  if (target_->getTargetTriple().isX86() &&
      target_->getMCSubtargetInfo()->checkFeatures("+avx512f"))
    module.addModuleFlag(llvm::Module::Error, avx512Flag, 1);
  fill(module);

  // The generators vectorise and hoist for themselves. These passes only tidy the index arithmetic.
  llvm::legacy::PassManager passes;
  // Without this, LLVM takes the CPU to have no masked loads or gathers, and writes them lane by
  // lane.
  passes.add(llvm::createTargetTransformInfoWrapperPass(target_->getTargetIRAnalysis()));
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.add(llvm::createLICMPass());
  llvm::SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  target_->addPassesToEmitFile(passes, stream, nullptr, form, /*DisableVerify=*/false);
  passes.run(module);
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                         /*RequiresNullTerminator=*/false);
}

} // namespace tilewright::host
