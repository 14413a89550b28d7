#pragma once

#include "runtime/snapshot.h"

namespace tilewright {

/// For each buffer of `plan`. They follow from the weights' values, so a weight that has changed
/// since an earlier snapshot shares nothing with it.
std::vector<std::optional<Fingerprint>> fingerprintsOf(const Plan &plan,
                                                       std::span<void *const> weights);

} // namespace tilewright
