#pragma once

#include "host/codegen/machine.h"
#include "host/ir/program.h"

namespace tilewright::host {

/// Fuses, lays out and schedules the stages of `program`, and generates their code.
Plan makePlan(Program &program, const Machine &machine);

} // namespace tilewright::host
