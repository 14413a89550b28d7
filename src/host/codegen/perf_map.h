#pragma once

#include <cstdint>
#include <string>

namespace tilewright::host {

/// Tells `perf` what generated code lies at `address`, if the process runs under `perf` or has
/// `TILEWRIGHT_PERF_MAP` set.
void nameInPerf(uint64_t address, uint64_t bytes, const std::string &name);

} // namespace tilewright::host
