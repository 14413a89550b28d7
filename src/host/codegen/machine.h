#pragma once

#include "tilewright/tensor.h"

#include <string>

namespace tilewright::host {

/// The CPU that code is generated for. The generators know it only through this.
struct Machine {
  std::string triple, cpu, features;
  int lanes;     ///< The f32 values in a vector.
  int registers; ///< Vector registers.
  /// It has a bf16 dot product that is faster than widening to f32.
  bool bf16Dot = false;
  /// A non-temporal prefetch fills the second-level cache, and spares only the last.
  bool transientPrefetch = false;
  /// Memory gives a core one stream faster than several.
  bool prefersOneStream = false;

  int lanesOf(DType type) const { return lanes * 4 / byteWidth(type); }

  /// This CPU, capped by `TILEWRIGHT_ISA` if that is set.
  static Machine host();
  /// Any 64-bit Arm CPU.
  static Machine neon();
};

} // namespace tilewright::host
