#pragma once

#include "host/ir/kernel.h"

namespace tilewright::host {

/// For judging how `value` moves through memory, and not for running: each index that is read from
/// a tensor is replaced by a strided one in the same variables.
Expr withoutLets(Pool &pool, Expr value);

/// Orders `variables` from the one whose step moves `offset` most to the one that moves it least.
void sortByStride(Shape &variables, const Size &offset);

/// Cuts each loop that an index divides by a factor of its extent into two, so that the index is
/// linear. Ranged loops are left whole, and the others of one iteration are dropped.
void splitLoops(Pool &pool, Nest &nest);

/// Orders and merges the loops of a nest whose loops are split, and chooses those that run in
/// vectors and on threads.
void schedule(Pool &pool, Nest &nest, int lanes);

/// Sets `Nest::interleaved`, for a nest whose vector loop is chosen. Its ranges begin at multiples
/// of `alignment`.
void interleave(Nest &nest, int lanes, int64_t alignment = 0);

/// Lets the products that go into a sum, or that scale one, fuse with the addition after them, and
/// an error function that is added to 1 be only as exact as that sum.
void grantLicences(Pool &pool, Nest &nest);

/// Roughly, how often a nest evaluates the nodes that `counts`.
Size countOf(const Nest &nest, llvm::function_ref<bool(Expr)> counts);

} // namespace tilewright::host
