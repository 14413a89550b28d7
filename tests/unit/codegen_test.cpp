#include "host/codegen/generators.h"
#include "host/codegen/object_compiler.h"

#include <gtest/gtest.h>

namespace tilewright::host {
namespace {

template <typename Kernel> std::string assemblyOf(const Kernel &kernel, const Machine &machine) {
  auto fill = [&](llvm::Module &module) { generate(kernel, machine, "kernel", module); };
  return ObjectCompiler(machine)
      .compile(fill, llvm::CodeGenFileType::AssemblyFile)
      ->getBuffer()
      .str();
}

Machine avx2() { return {"x86_64-unknown-linux-gnu", "haswell", "", 8, 16}; }
Machine avx512() { return {"x86_64-unknown-linux-gnu", "znver4", "", 16, 32, true}; }

TEST(TileKernel, UsesEachMachinesMultiplyAdd) {
  const Tile wide{DType::F32, DType::F32, false, 6, 4}, narrow{DType::F32, DType::F32, false, 6, 2};
  EXPECT_EQ(llvm::StringRef(assemblyOf(wide, Machine::neon())).count("fmla"), 24);
  EXPECT_EQ(llvm::StringRef(assemblyOf(wide, avx512())).count("vfmadd"), 24);
  EXPECT_EQ(llvm::StringRef(assemblyOf(narrow, avx2())).count("vfmadd"), 12);
  EXPECT_EQ(llvm::StringRef(assemblyOf(Tile{DType::BF16, DType::BF16, true, 6, 4}, avx512()))
                .count("vdpbf16ps"),
            24);
}

TEST(LoopKernel, RunsInEachMachinesVectors) {
  Pool pool;
  const Size column = pool.variable(Size::symbol(0));
  const Nest nest{.loops = {column},
                  .destination = pool.access(DType::F32, 0, column * 4),
                  .value = pool.apply(Opcode::Exp, {pool.access(DType::F32, 1, column * 4)}),
                  .vector = column};
  EXPECT_TRUE(llvm::StringRef(assemblyOf(nest, Machine::neon())).contains(".4s"));
  EXPECT_TRUE(llvm::StringRef(assemblyOf(nest, avx512())).contains("%zmm"));
  const std::string capped = assemblyOf(nest, avx2());
  EXPECT_TRUE(llvm::StringRef(capped).contains("%ymm"));
  EXPECT_FALSE(llvm::StringRef(capped).contains("%zmm"));
}

} // namespace
} // namespace tilewright::host
