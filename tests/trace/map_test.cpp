// `map`: control flow, operands and results, fusion, and what compiles a kernel.
#include "kiln/map.hpp"

#include <complex>
#include <cstdint>
#include <thread>
#include <vector>

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::int32_t;
using std::int64_t;
using test::HasValues;
using test::IsArray;

KILN_DEVICE_SUITE(Map);
using MapOnCpu = test::CpuTest;

/// The function's values at 0, 1, 2…
template <class Function>
auto tabulate(int count, Function function) {
  std::vector<decltype(function(0))> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(function(i));
  return values;
}

TEST_P(Map, LoopsAndFusesWithItsNeighbours) {
  const auto starts = tabulate(101, [](int i) { return static_cast<float>(i) / 16 - 2; });
  const auto a = from_host(starts);
  const test::LaunchCounter launches;
  const auto steps = map(
                         [](Value<float> x) {
                           Var<int32_t> n = 0;
                           Var<float> y = x;
                           while_([&] { return y < 100.f && n < 50; },
                                  [&] {
                                    y = y * y + 0.25f;
                                    n += 1;
                                  });
                           return n;
                         },
                         a * 0.5f) +
                     1;
  EXPECT_EQ(launches.count(), 0);
  EXPECT_THAT(steps, HasValues(tabulate(101, [&](int i) {
                int32_t n = 0;
                for (float y = starts[i] * 0.5f; y < 100.f && n < 50; ++n) y = y * y + 0.25f;
                return n + 1;
              })));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Map, BreaksAndContinuesInNestedLoops) {
  const auto traced = [](Value<int32_t> n) {
    Var<int32_t> total = 0;
    for_(0, n, [&](Value<int64_t> i) {
      if_(i % 3 == 1, continue_);
      Var<int32_t> j;
      while_([&] { return j++ < i; },
             [&] {
               if_(j * i > 40, [&] {
                 if_(j % 2 == 0, break_).else_([&] { total += 100; });
                 total += 1000;
                 continue_();
               });
               total += j;
             });
      total += j;
      if_(total > 5000, break_);
      for_(i, -1, -4, [&](Value<int64_t> k) { total -= k; });
    });
    return total;
  };
  const auto plain = [](int32_t n) {
    int32_t total = 0;
    for (int i = 0; i < n; ++i) {
      if (i % 3 == 1) continue;
      int j = 0;
      while (j++ < i) {
        if (j * i > 40) {
          if (j % 2 == 0) break;
          total += 1100;
          continue;
        }
        total += j;
      }
      total += j;
      if (total > 5000) break;
      for (int k = i; k > -1; k -= 4) total -= k;
    }
    return total;
  };
  EXPECT_THAT(map(traced, arange<int32_t>(41)), HasValues(tabulate(41, plain)));
}

TEST_P(Map, BroadcastsOperandsAndGivesSeveralResults) {
  const auto rows = array<int32_t>({{7}, {-7}});
  const auto columns = array<int32_t>({2, 3, -4});
  const test::LaunchCounter launches;
  auto [quotient, rest, ratio] = map(
      [](Value<int32_t> a, Value<int32_t> b, Value<float> scale) {
        return std::tuple(floor_divide(a, b), a % b, astype<float>(a) * scale / astype<float>(b));
      },
      rows, columns, 6);
  eval(quotient, rest, ratio);
  EXPECT_EQ(launches.count(), 1);
  EXPECT_THAT(quotient, IsArray<int32_t>({2, 3}, {3, 2, -2, -4, -3, 1}));
  EXPECT_THAT(rest, IsArray<int32_t>({2, 3}, {1, 1, -1, 1, 2, -3}));
  EXPECT_THAT(ratio, IsArray<float>({2, 3}, {21, 14, -10.5, -21, -14, 10.5}));
  EXPECT_EQ(rest.strides(), (Strides{12, 4}));
}

TEST_P(Map, ReadsCapturedArraysWithinBounds) {
  auto squares = reshape(square(arange<int32_t>(6)), {2, 3});
  const auto flipped = flip(squares, 1);
  const auto look_up = [&](const Array<int64_t>& positions) {
    return map(
        [&](Value<int64_t> i) {
          const In<int32_t> table(flipped);
          Var<int32_t> found = -1;
          if_(and_(i >= 0, [&] { return table[i] > 0; }), [&] { found = table(1, i % 3); });
          return found;
        },
        positions);
  };
  const auto found = look_up(array<int64_t>({0, 2, -5, 4}));
  squares.fill(1);
  EXPECT_THAT(found, HasValues<int32_t>({25, -1, -1, 16}));
  KILN_EXPECT_ERROR(look_up(array<int64_t>({0, 6, 1, 1})).to_vector(), IndexError,
                    "map: index 6 is out of range for captured array 0, whose shape is (2, 3)");
  EXPECT_THAT(look_up(array<int64_t>({5, 5, 5, -1})), HasValues<int32_t>({1, 1, 1, -1}));
}

TEST_F(MapOnCpu, AViewThatIsCapturedOftenIsPassedOnce) {
  const auto rising = array<int32_t>({1, 2, 3});
  const auto falling = flip(rising, 0);
  const auto add_up = [&](Value<int64_t> i) {
    Var<int32_t> total;
    for (int tap = 0; tap < 300; ++tap) total += In<int32_t>(tap % 3 == 0 ? falling : rising)[i];
    return total;
  };
  EXPECT_THAT(map(add_up, arange<int64_t>(3)), HasValues<int32_t>({500, 600, 700}));
}

TEST_P(Map, CapturedFloatsAndScalarsCompileNothing) {
  const auto a = array<float>({1, 2, 3});
  const auto run = [&](float factor, int32_t shift) {
    return map([&](Value<float> x, Value<int32_t> k) { return x * factor + astype<float>(k); }, a,
               shift);
  };
  EXPECT_THAT(run(1, 0), HasValues<float>({1, 2, 3}));
  const test::CompilationCounter compilations;
  EXPECT_THAT(run(2.5f, 1), HasValues<float>({3.5, 6, 8.5}));
  EXPECT_THAT(run(0, 7), HasValues<float>({7, 7, 7}));
  EXPECT_EQ(compilations.count(), 0);
}

TEST_F(MapOnCpu, CapturedIntegersCompileOnceMore) {
  const auto a = array<int16_t>({100, -100});
  const auto run = [&](int limit) {
    return map([&](auto x) { return clip(x, -limit, limit); }, a);
  };
  run(1).to_vector();
  const test::CompilationCounter compilations;
  for (int16_t limit = 2; limit < 20; ++limit)
    EXPECT_THAT(run(limit), HasValues<int16_t>({limit, static_cast<int16_t>(-limit)}));
  EXPECT_LE(compilations.count(), 1);
}

TEST_F(MapOnCpu, TakesMoreConstantsThanAKernelHasArguments) {
  const auto run = [](double first) {
    const auto add_all = [&](Value<double> x) {
      Var<double> total = x;
      for (int i = 0; i < 300; ++i) total += first + i;
      return total;
    };
    return map(add_all, array<double>({0.5})).item();
  };
  EXPECT_EQ(run(0), 44850.5);
  EXPECT_EQ(run(1), 45150.5);
}

TEST_F(MapOnCpu, LambdasOfOneShapeStayApart) {
  const auto x = array<int32_t>({5});
  EXPECT_EQ(map([](auto v) { return v + 1; }, x).item(), 6);
  EXPECT_EQ(map([](auto v) { return v * 3; }, x).item(), 15);
  EXPECT_EQ(map([](auto v) { return v + 2; }, x).item(), 7);
  EXPECT_EQ(map([](auto v) { return v + 1; }, astype<double>(x)).item(), 6.0);
}

TEST_F(MapOnCpu, VariablesAreCopiedAndSwappedLikeCpps) {
  const auto fibonacci = [](Value<int64_t> n) {
    Var<int64_t> a = 0;
    Var<int64_t> b = 1;
    const Var<int64_t> first = b;
    for_(0, n, [&](Value<int64_t> /*turn*/) {
      a += b;
      std::swap(a, b);
    });
    return std::pair(a, first);
  };
  const auto [numbers, ones] = map(fibonacci, array<int64_t>({0, 1, 10, 50}));
  EXPECT_THAT(numbers, HasValues<int64_t>({0, 1, 55, 12586269025}));
  EXPECT_THAT(ones, HasValues<int64_t>({1, 1, 1, 1}));
}

TEST_F(MapOnCpu, ALoopWithoutAPositiveTracedStepDoesNotRun) {
  const auto turns = [](Value<int32_t> step) {
    Var<int32_t> count;
    for_(0, 10, step, [&](Value<int64_t> /*index*/) { ++count; });
    return count;
  };
  EXPECT_THAT(map(turns, array<int32_t>({3, 0, -1, 20})), HasValues<int32_t>({4, 0, 0, 1}));
}

TEST_P(Map, ALoopsIndexDoesNotWrapAtTheEndOfItsType) {
  const auto turns = [](Value<int64_t> top, Value<int64_t> step) {
    // Each loop adds a digit: its number of turns.
    Var<int64_t> digits;
    Var<int64_t> last;
    const auto count = [&](Value<int64_t> /*index*/) { ++digits; };
    for_(top - 10, top, 4, [&](Value<int64_t> index) { ++digits, last = index; });
    digits *= 10;
    for_(top - 10, top, step, count);
    digits *= 10;
    for_(-top + 10, -top - 1, -4, count);
    digits *= 10;
    for_(-top - 1, top, int64_t{1} << 62, count);
    digits *= 10;
    for_(top - 10, top, step, [&](Value<int64_t> index) {
      ++digits;
      if_(index < 0, [] { break_(); });
    });
    return digits * 10 + (top - last);
  };
  EXPECT_THAT(map(turns, array<int64_t>({INT64_MAX}), array<int64_t>({7, INT64_MAX})),
              HasValues<int64_t>({323'422, 313'412}));
}

TEST_F(MapOnCpu, OrSkipsItsRightSide) {
  const auto flags = array<bool>({true, false});
  const auto test = [&](Value<int32_t> i) {
    return or_(i >= 2, [&] { return In<bool>(flags)[i]; });
  };
  EXPECT_THAT(map(test, arange<int32_t>(4)), HasValues<bool>({true, false, true, true}));
}

TEST_F(MapOnCpu, ComputesWithComplexNumbersAndHalves) {
  using Complex = std::complex<float>;
  const auto squared = [](Value<float> x, Value<float16> y) {
    Var<Complex> z = Value<Complex>(x, y);
    if_(x > 1, [&] { z *= z; });
    return std::pair(z, y + 2048);
  };
  const auto [z, rounded] =
      map(squared, array<float>({1, 3}), astype<float16>(array<float>({1, 2})));
  EXPECT_THAT(z, HasValues<Complex>({{1, 1}, {5, 12}}));
  EXPECT_THAT(rounded, HasValues<float16>({2048, 2050}));
}

TEST_F(MapOnCpu, ResultsNeverShareStorage) {
  const auto a = array<int32_t>({1, 2});
  auto [same, again] = map([](auto x) { return std::pair(x, x); }, a);
  auto constant = map([](auto /*x*/) { return 1.5f; }, a);
  same.fill(0);
  EXPECT_THAT(again, HasValues<int32_t>({1, 2}));
  EXPECT_THAT(a, HasValues<int32_t>({1, 2}));
  EXPECT_THAT(constant, HasValues<float>({1.5, 1.5}));
}

TEST_F(MapOnCpu, TakesEmptyScalarAndUntypedArrays) {
  const auto twice = [](Value<float> x) { return x * 2; };
  EXPECT_THAT(map(twice, zeros<float>({0, 3})), IsArray<float>({0, 3}, {}));
  EXPECT_THAT(map(twice, full<float>({}, 4)), IsArray<float>({}, {8}));
  EXPECT_THAT(map(twice, AnyArray(ones<float>({2}))), HasValues<float>({2, 2}));
  KILN_EXPECT_ERROR(map(twice, AnyArray(ones<double>({2}))), TypeError,
                    "map: operand 0 holds float64, and its parameter takes float32");
}

TEST_F(MapOnCpu, RefusesOperandsThatDoNotMeetAndKeepsThem) {
  const auto add = [](Value<int8_t> x, Value<int8_t> y) { return x + y; };
  auto a = ones<int8_t>({3});
  KILN_EXPECT_ERROR(map(add, std::move(a), ones<int8_t>({2})), ShapeError,
                    "map: shapes (3,) and (2,)");
  // NOLINTBEGIN(bugprone-use-after-move): a call that fails takes nothing.
  KILN_EXPECT_ERROR(map(add, std::move(a), 300), ValueError,
                    "map: 300 is outside the range of int8");
  EXPECT_THAT(map(add, std::move(a), a), HasValues<int8_t>({2, 2, 2}));
  // NOLINTEND(bugprone-use-after-move)
}

TEST_F(MapOnCpu, IsSafeFromSeveralThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int32_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([thread] {
      const auto x = full<int32_t>({1}, 1000, device("cpu"));
      for (int32_t i = 0; i < 50; ++i)
        EXPECT_EQ(map([&](auto v) { return v * thread - i; }, x).item(), 1000 * thread - i);
    });
  }
}

}  // namespace
}  // namespace kiln
