#pragma once

#include "host/codegen/machine.h"

#include <llvm/Support/CodeGen.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>

namespace tilewright::host {

/// Takes LLVM IR to machine code. One thread may use it at a time.
class ObjectCompiler {
public:
  explicit ObjectCompiler(const Machine &machine);

  /// Compiles the module that `fill` writes.
  std::unique_ptr<llvm::MemoryBuffer>
  compile(llvm::function_ref<void(llvm::Module &)> fill,
          llvm::CodeGenFileType form = llvm::CodeGenFileType::ObjectFile);

private:
  std::unique_ptr<llvm::TargetMachine> target_;
};

} // namespace tilewright::host
