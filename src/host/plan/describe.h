#pragma once

#include "host/plan/work.h"

// What the runtime is told of a step besides its code.

namespace tilewright::host {

/// The nest must have been scheduled.
Strips stripsOf(const Plan &plan, const Nest &nest, int lanes);
Strips stripsOf(const Plan &plan, const Product &product);

Description describe(const Plan &plan, const Nest &nest);
Description describe(const Plan &plan, const Product &product);

} // namespace tilewright::host
