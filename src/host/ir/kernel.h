#pragma once

#include "host/ir/expression.h"
#include "runtime/tile_call.h"

#include <string>

namespace tilewright::host {

/// One variant of the tile kernel.
struct Tile {
  DType left, right;
  /// A step takes two values of depth, and each lane of the right operand holds two bf16 values. If
  /// the left is bf16 too, they go through a dot-product instruction.
  bool pairs;
  int rows, vectors;
  PrefetchPattern prefetch;
  bool denseLeft = false; ///< A row's values lie side by side.
};

struct Store {
  Expr destination, value;
};

/// A variable of a store that is read from memory. Where it is negative, nothing is stored.
struct Indirection {
  Size variable;
  Expr value;
};

/// Loops around one store: what the code generator takes.
struct Nest {
  std::vector<int> origins; ///< As a stage's.
  Shape loops;              ///< Variables, outermost first.
  Expr destination;         ///< An access.
  Expr value;

  /// The innermost loop stops here if this is less than its extent. If they fit, it stores whole
  /// vectors all the same, so that their last lanes are ordinary numbers.
  std::optional<Size> limit;
  std::optional<Shape> rowVariables; ///< As a stage's.
  Size serial = 0;                   ///< As a stage's.

  std::optional<Indirection> indirect;

  // The schedule.
  int ranged = 0; ///< So many leading loops run over a range that the caller gives.
  /// The caller's ranges begin at multiples of the vector's length.
  bool rangesAreAligned = true;
  Size vector =
      0; ///< The loop that runs in vectors. Reductions outside it have vectors of their own.
  /// The machine's vectors in one of the nest's. With several, their long chains of arithmetic
  /// overlap.
  int interleaved = 1;
  /// The loop just outside the vector loop, if loads that run along it are to be transposed in
  /// tiles.
  Size transposed = 0;
  /// What the next call will read and write is prefetched: it lies so many steps along this loop.
  Size aheadLoop = 0;
  int64_t ahead = 0;
  /// The store for each iteration of the loops that were unrolled, and are no longer in `loops`.
  std::vector<Store> unrolled;

  /// For an epilogue: the nest covers one such tile, and computes it too. Its scratch memory is
  /// then
  /// `TileArguments`, and what it would read there is in registers.
  std::optional<Tile> tile;

  /// What one iteration does.
  std::vector<Store> stores() const {
    return unrolled.empty() ? std::vector{Store{destination, value}} : unrolled;
  }
};

inline const Size &offsetOf(Expr access) { return access->sizes.front(); }
/// Whether steps of `variable` take `access` to neighbouring elements. A loop of one step does.
bool isContiguous(Expr access, const Size &variable);
/// 2 or 4 if steps of `variable` take `access` so many elements on. A wider load serves for those.
std::optional<int> smallStrideOf(Expr access, const Size &variable);
/// The loads that a nest could read along `along` and turn to run along `vector`.
llvm::SmallVector<Expr> transposableLoads(Expr value, const Size &vector, const Size &along);

/// The destination and the value of each store.
llvm::SmallVector<Expr> rootsOf(const Nest &nest);
/// The buffers that a nest names, in the order of its arguments.
std::vector<int32_t> buffersOf(const Nest &nest);
/// Equal for nests that have the same code.
std::string signatureOf(const Nest &nest);

/// Equal for tiles that have the same code.
std::string signatureOf(const Tile &tile);

} // namespace tilewright::host
