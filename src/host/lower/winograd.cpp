#include "host/lower/stages.h"

// Winograd's minimal filtering for 3x3 convolutions. Each `side` by `side` tile of the output comes
// from `(side + 2)^2` products a channel, where the direct form takes `9 * side^2`.

namespace tilewright::host {
namespace {

using Row = std::vector<double>;
using Matrix = std::vector<Row>;

/// In multiply-adds: what fetching one weight from memory costs, and writing and reading back one
/// transformed value. Too low, and small maps with many channels get slower.
constexpr double costOfWeight = 22;
constexpr double costOfTransformed = 16;
/// And making one weight in every run, if the kernel is not frozen.
constexpr int costOfNewWeight = 60;
/// Transformed weights are several times the size of the kernel. A snapshot keeps this much of
/// them, and the rest are made in every run.
constexpr double mostKeptBytes = 48 << 20;
/// It must save this much, since it also costs memory and a little accuracy.
constexpr double leastGain = 1.3;

/// Lowest power first.
Row polynomialWithRoots(const Row &roots) {
  Row coefficients{1};
  for (const double root : roots) {
    coefficients.insert(coefficients.begin(), 0);
    for (size_t power = 0; power + 1 < coefficients.size(); ++power)
      coefficients[power] -= root * coefficients[power + 1];
  }
  return coefficients;
}

/// Toom-Cook: evaluate at some points and at infinity, multiply, and interpolate.
struct Transforms {
  Matrix input, kernel, output;

  explicit Transforms(int64_t side) : output(side) {
    // The second set is exact in f32, and errs less than the usual 0, 1, -1, 2, -2.
    const Row points = side == 2 ? Row{0, 1, -1} : Row{0, 0.625, -0.625, 1.5, -1.5};
    for (const double point : points) {
      Row others = points;
      std::erase(others, point);
      double scale = 1;
      for (const double other : others)
        scale /= point - other;
      input.push_back(join(polynomialWithRoots(others), Row{0}));
      kernel.push_back({scale, scale * point, scale * point * point});
      for (auto [power, row] : llvm::enumerate(output))
        row.push_back(std::pow(point, power));
    }
    input.push_back(polynomialWithRoots(points));
    kernel.push_back({0, 0, 1});
    for (Row &row : output)
      row.push_back(&row == &output.back() ? 1 : 0);
  }
};

using Element = llvm::function_ref<Expr(int64_t)>;

/// Element `row` of `matrix * vector`. It chooses among the rows, which the scheduler unrolls.
Expr transformed(Pool &pool, const Matrix &matrix, const Size &row, Element vector) {
  Expr chosen = nullptr;
  for (auto [position, coefficients] : llvm::enumerate(matrix)) {
    Expr sum = nullptr;
    for (auto [column, coefficient] : llvm::enumerate(coefficients)) {
      if (coefficient == 0)
        continue;
      const bool subtracts = sum && coefficient < 0;
      Expr term = vector(static_cast<int64_t>(column));
      if (const double factor = subtracts ? -coefficient : coefficient; factor != 1)
        term = pool.unrounded(pool.apply(Opcode::Multiply, {term, pool.real(term->type, factor)}));
      sum = sum ? pool.apply(subtracts ? Opcode::Subtract : Opcode::Add, {sum, term}) : term;
    }
    chosen = chosen ? pool.guard({row - static_cast<int64_t>(position)}, sum, chosen) : sum;
  }
  return chosen;
}

/// Element `(row, column)` of `matrix * tile * matrix^T`.
Expr transformed(Pool &pool, const Matrix &matrix, const Size &row, const Size &column,
                 llvm::function_ref<Expr(int64_t, int64_t)> tile) {
  llvm::SmallVector<Expr> half;
  for (int64_t j = 0; j < std::ssize(matrix.front()); ++j)
    half.push_back(transformed(pool, matrix, row, [&](int64_t i) { return tile(i, j); }));
  return transformed(pool, matrix, column, [&](int64_t j) { return half[j]; });
}

/// The best side for a tile, or 0 if the direct form is about as good.
int64_t chooseSide(const Shape &to, const Size &channels, bool frozen) {
  const double inputs = estimate(channels), outputs = estimate(to[3]);
  auto cost = [&](const Size &rows, int64_t products) {
    return static_cast<double>(products) * inputs * outputs *
           std::max(estimate(rows), costOfWeight);
  };
  int64_t best = 0;
  double least = cost(to[0] * to[1] * to[2], 9) / leastGain;
  for (const int64_t side : {2, 4}) {
    const Size tiles = to[0] * ceilDivide(to[1], side) * ceilDivide(to[2], side);
    const int64_t products = (side + 2) * (side + 2);
    const bool ragged =
        to[1] % side != 0 || to[2] % side != 0; // Then the result takes a pass more.
    const double total =
        cost(tiles, products) +
        estimate(tiles * products) * (inputs + (ragged ? 2 : 1) * outputs) * costOfTransformed +
        (frozen ? 0 : static_cast<double>(products) * inputs * outputs * costOfNewWeight);
    if (total < least)
      std::tie(best, least) = std::tie(side, total);
  }
  return best;
}

} // namespace

std::optional<StageId> StageBuilder::convolveByWinograd(StageId image, StageId kernel,
                                                        llvm::ArrayRef<Window> windows,
                                                        const Shape &to) {
  const Size channels = shape(image).back();
  auto fits = [](const Window &w) {
    return w.size == 3 && w.stride == 1 && w.dilation == 1 && w.inputDilation == 1;
  };
  if (windows.size() != 2 || !llvm::all_of(windows, fits) || dtype(image) != DType::F32)
    return std::nullopt;
  auto bytesFor = [&](int64_t side) {
    return estimate(channels * to[3] * (side + 2) * (side + 2)) * sizeof(float);
  };
  const bool frozen = (*this)[kernel].constant &&
                      winogradBytes_ + bytesFor(chooseSide(to, channels, true)) <= mostKeptBytes;
  const int64_t side = chooseSide(to, channels, frozen), span = side + 2;
  if (side == 0)
    return std::nullopt;
  const Transforms transforms(side);
  const Shape grid{to[0], ceilDivide(to[1], side), ceilDivide(to[2], side)};
  auto storeAsIs = [&](StageId id) {
    (*this)[id].stored = (*this)[id].rowMajor = true;
    return id;
  };

  kernel = storeAsIs(transpose(kernel, {1, 2, 3, 0}));
  const StageId weights = storeAsIs(define({channels, span, span, to[3]}, [&](const Shape &at) {
    auto tap = [&](int64_t i, int64_t j) {
      return pool.convert(load(kernel, {at[0], i, j, at[3]}), frozen ? DType::F64 : DType::F32);
    };
    return pool.convert(transformed(pool, transforms.kernel, at[1], at[2], tap), DType::F32);
  }));

  (*this)[weights].constant = frozen;
  winogradBytes_ += frozen ? bytesFor(side) : 0;

  // The transform reads each pixel several times, in vectors of channels.
  image = copy(image);
  (*this)[image].lastAxisInnermost = true;
  auto pixel = [&](const Size &batch, const Size &row, const Size &column, const Size &channel) {
    const Size y = row - windows[0].low, x = column - windows[1].low;
    return pool.guard({y, shape(image)[1] - 1 - y, x, shape(image)[2] - 1 - x},
                      load(image, {batch, y, x, channel}), pool.zero(DType::F32));
  };
  const StageId inputs =
      storeAsIs(define(join(grid, Shape{span, span, channels}), [&](const Shape &at) {
        return transformed(pool, transforms.input, at[3], at[4], [&](int64_t i, int64_t j) {
          return pixel(at[0], at[1] * side + i, at[2] * side + j, at[5]);
        });
      }));

  Contraction c{.batch = pool.variable(span * span),
                .row = pool.variable(product(grid)),
                .column = pool.variable(to[3]),
                .depth = pool.variable(channels),
                .rowsOutermost = true};
  const Shape point = delinearize(c.batch, {span, span});
  c.left = {inputs, join(delinearize(c.row, grid), point, Shape{c.depth}), {}};
  c.right = {weights, join(Shape{c.depth}, point, Shape{c.column}), {}};
  const StageId products = contract(c, DType::F32);

  const Shape whole{to[0], grid[1] * side, grid[2] * side, to[3]};
  const StageId tiles =
      define({grid[0], grid[1], side, grid[2], side, to[3]}, [&](const Shape &at) {
        const Size tile = linearize({at[0], at[1], at[3]}, grid);
        const Expr quick =
            transformed(pool, transforms.output, at[2], at[4], [&](int64_t i, int64_t j) {
              return load(products, {i * span + j, tile, at[5]});
            });
        // An infinity or a NaN spoils its whole tile, so those outputs take the direct form.
        const Size term = pool.variable(channels * 9), channel = term / 9, i = term / 3 % 3,
                   j = term % 3;
        const Expr product =
            pool.apply(Opcode::Multiply,
                       {pixel(at[0], at[1] * side + at[2] + i, at[3] * side + at[4] + j, channel),
                        load(kernel, {channel, i, j, at[5]})});
        return pool.fallback(quick,
                             pool.reduce(Opcode::Add, {term}, product, pool.zero(DType::F32)));
      });
  (*this)[tiles].unrolls = true;
  return slice(reshape(whole == to ? tiles : storeAsIs(tiles), whole), Shape(4, 0), Axes(4, 1), to);
}

} // namespace tilewright::host
