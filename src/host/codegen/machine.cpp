#include "host/codegen/machine.h"

#include "tilewright/error.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/Triple.h>

namespace tilewright::host {

Machine Machine::neon() { return {"aarch64-unknown-linux-gnu", "generic", "+neon", 4, 32}; }

Machine Machine::host() {
  const char *setting = std::getenv("TILEWRIGHT_ISA");
  const std::string_view cap = setting && *setting ? setting : "avx512";
  require(cap == "avx512" || cap == "avx2" || cap == "simd128",
          "TILEWRIGHT_ISA must be avx512, avx2 or simd128, got '", cap, "'");

  Machine machine = neon();
  machine.triple = llvm::sys::getProcessTriple();
  machine.cpu = llvm::sys::getHostCPUName();
  const llvm::Triple triple(machine.triple);
  if (triple.isAArch64())
    return machine;
  require(triple.getArch() == llvm::Triple::x86_64, "the CPU must be x86-64 or AArch64, got ",
          machine.triple);

  const llvm::StringMap<bool> has = llvm::sys::getHostCPUFeatures();
  const bool avx512 =
      cap == "avx512" && has.lookup("avx512bw") && has.lookup("avx512vl") && has.lookup("avx512dq");
  llvm::SubtargetFeatures features;
  for (const auto &feature : has)
    features.AddFeature(feature.getKey(), feature.getValue());
  if (!avx512)
    features.AddFeature("avx512f", false); // And with it, all that builds on it.
  machine.features = features.getString();
  machine.lanes = avx512 ? 16 : has.lookup("avx2") && cap != "simd128" ? 8 : 4;
  // simd128 takes NEON's tile shapes too, so that they can be tested on x86.
  machine.registers = avx512 || cap == "simd128" ? 32 : 16;
  const bool isZen = machine.cpu.starts_with("znver");
  // Intel's cores have the instruction, but run it no faster than f32.
  machine.bf16Dot = avx512 && has.lookup("avx512bf16") && isZen;
  machine.transientPrefetch = machine.prefersOneStream = isZen;
  return machine;
}

} // namespace tilewright::host
