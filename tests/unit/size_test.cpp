#include "host/ir/index.h"
#include "tilewright/error.h"

#include <gtest/gtest.h>

#include <random>

namespace tilewright {
namespace {

TEST(Size, EqualFormulasCompareEqual) {
  const Size s = Size::symbol(0), t = Size::symbol(1);
  EXPECT_EQ((s + 1) * (t + 2), t * s + s * 2 + t + 2);
  EXPECT_EQ((s + 2 - 3) / 2 + 1, (s + 1) / 2);
  EXPECT_EQ(s / 2 / 3, s / 6);
  EXPECT_EQ((s * t + t) / (s + 1), t);
  EXPECT_NE(s / 2 * 2, s);
}

TEST(Size, ReshapesCancel) {
  const Shape shape{2, Size::symbol(0) + 1, 12, 64};
  const Shape index{Size::variable(0, 2), Size::variable(1, shape[1]), Size::variable(2, 12),
                    Size::variable(3, 64)};
  EXPECT_EQ(host::delinearize(host::linearize(index, shape), shape), index);
  const Size flat = Size::variable(4, product(shape));
  EXPECT_EQ(host::linearize(host::delinearize(flat, shape), shape), flat);
}

TEST(Size, OverflowIsAnError) {
  EXPECT_THROW(Size(int64_t{1} << 40) * (int64_t{1} << 40), Error);
  const std::array<int64_t, 1> large{int64_t{1} << 40};
  EXPECT_THROW((Size::symbol(0) * Size::symbol(0)).evaluate(large), Error);
}

/// Builds random formulas beside their values, so every simplification is checked by arithmetic.
TEST(Size, SimplifiesWithoutChangingValues) {
  std::mt19937 random(1);
  auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int trial = 0; trial < 5000; ++trial) {
    const std::array symbols{1 + below(6), 1 + below(6)};
    const Shape positives{
        2, 3, 4, 6, 12, Size::symbol(0), Size::symbol(1) * 2, Size::symbol(0) + 1};
    auto positive = [&] { return positives[below(std::ssize(positives))]; };
    std::vector<int64_t> variables;
    std::vector<std::pair<Size, int64_t>> known;
    for (int id = 0; id < 3; ++id) {
      const Size extent = positive();
      variables.push_back(below(extent.evaluate(symbols)));
      known.emplace_back(Size::variable(id, extent), variables.back());
    }
    for (int step = 0; step < 10; ++step) {
      const auto [a, x] = known[below(std::ssize(known))];
      const auto [b, y] = known[below(std::ssize(known))];
      const Size c = positive();
      const int64_t z = c.evaluate(symbols), rest = (x % z + z) % z;
      const std::array<std::pair<Size, int64_t>, 5> choices{{{a * c + b, x * z + y},
                                                             {a - b, x - y},
                                                             {a - 2, x - 2},
                                                             {a / c, (x - rest) / z},
                                                             {a % c, rest}}};
      const auto &[formula, value] = known.emplace_back(choices[below(5)]);
      ASSERT_EQ(formula.evaluate(symbols, variables), value) << formula;
      ASSERT_TRUE(value >= 0 || !formula.isNonNegative()) << formula;
    }
  }
}

} // namespace
} // namespace tilewright
