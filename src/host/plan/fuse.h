#pragma once

#include "host/ir/program.h"

namespace tilewright::host {

/// Inlines each stage into its readers where that costs no recomputation, or little. The stages
/// that are left are marked `live`, and read only one another.
void fuseStages(Program &program);

} // namespace tilewright::host
