#pragma once

#include "runtime/plan.h"

namespace tilewright {

/// An interval that holds every byte of `read` at these positions of `strips`. It may reach beyond
/// the buffer.
Interval footprintOf(const Strips &strips, const Strips::Read &read, Interval positions,
                     std::span<const int64_t> sizes);

/// An interval that holds every value of `index`, which has no symbol, not even in an extent.
Interval valuesOf(const Size &index);

/// The least interval that holds both. An empty one holds nothing.
inline Interval hull(Interval a, Interval b) {
  if (a.length() <= 0 || b.length() <= 0)
    return a.length() > 0 ? a : b;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

} // namespace tilewright
