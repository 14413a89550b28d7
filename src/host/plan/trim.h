#pragma once

#include "host/ir/program.h"

namespace tilewright::host {

/// Cuts each stage down to the box that its readers read. A classifier that reads one token then
/// computes only that row of its last layer.
void trimStages(Program &program);

} // namespace tilewright::host
