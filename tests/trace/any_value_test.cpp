// Tracing with types that are known at run time.
#include "kiln/any_value.hpp"

#include <cstdint>
#include <vector>

#include "kiln/creation.hpp"
#include "kiln/evaluation.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::int32_t;
using std::int64_t;
using test::HasValues;
using test::IsArray;

KILN_DEVICE_SUITE(AnyValueMap);
using AnyValueOnCpu = test::CpuTest;

TEST_P(AnyValueMap, LoopsBranchesAndReadsInOneKernel) {
  const auto squares = array<int32_t>({0, 1, 4, 9});
  const auto function = [&](const AnyValues& x) {
    const AnyValues collatz =
        while_loop([](const AnyValues& state) { return state[0] != 1; },
                   [](const AnyValues& state) -> AnyValues {
                     const AnyValue& n = state[0];
                     return {where(n % 2 == 0, n >> 1, 3 * n + 1), state[1] + 1};
                   },
                   {x[0], 0});
    const AnyValues total = for_loop(
        0, x[0], [](const AnyValue& i, const AnyValues& sum) { return AnyValues{sum[0] + i}; },
        {int64_t{0}});
    // The read would be out of range where the branch is not taken.
    const AnyValues chosen = cond(
        x[0] < 4, [&] { return AnyValues{element_at(squares, {x[0]}), 0.5}; },
        [&] { return AnyValues{-1, astype(x[0], DType::float32)}; });
    return AnyValues{collatz[1], total[0], chosen[0], chosen[1]};
  };
  const auto starts = array<int32_t>({1, 3, 6, 27});
  const test::LaunchCounter launches;
  const std::vector<AnyArray> results = map_any(function, {starts});
  eval(results);
  EXPECT_EQ(launches.count(), 1);
  EXPECT_THAT(results[0], HasValues<int32_t>({0, 7, 8, 111}));
  EXPECT_THAT(results[1], HasValues<int64_t>({0, 3, 15, 351}));
  EXPECT_THAT(results[2], HasValues<int32_t>({1, 9, -1, -1}));
  EXPECT_THAT(results[3], HasValues<float>({0.5F, 0.5F, 6, 27}));
}

TEST_F(AnyValueOnCpu, PromotesAsArraysDoAndMixesWithTypedValues) {
  const auto function = [](const AnyValues& x) {
    const Value<float> typed = x[1].as<float>() * 2;
    return AnyValues{x[0] + 1, clip(x[0] + typed, std::nullopt, 12)};
  };
  const auto results = map_any(function, {array<std::uint8_t>({{1}, {255}}), array<float>({1, 2})});
  EXPECT_THAT(results[0], IsArray<std::uint8_t>({2, 2}, {2, 2, 0, 0}));
  EXPECT_THAT(results[1], IsArray<float>({2, 2}, {3, 5, 12, 12}));
}

TEST_F(AnyValueOnCpu, MistakesAreNamed) {
  const auto a = array<float>({1, 2});
  const auto run = [&](const std::function<AnyValues(const AnyValue&)>& body) {
    map_any([&](const AnyValues& x) { return body(x[0]); }, {a});
  };
  using Body = std::function<AnyValues(const AnyValue&, const AnyValues&)>;
  const auto loop = [&](const Body& body) {
    run([&](const AnyValue& x) {
      return for_loop(0, 2, [&](auto&, const AnyValues& state) { return body(x, state); }, {0});
    });
  };
  const auto uneven = [](const AnyValue& x) {
    return cond(x, [&] { return AnyValues{x}; }, [] { return AnyValues{}; });
  };
  KILN_EXPECT_ERROR(run([](auto& x) { return AnyValues{x & 1}; }), TypeError, "take float32");
  KILN_EXPECT_ERROR(run([](auto&) { return AnyValues{}; }), ValueError, "at least one value");
  KILN_EXPECT_ERROR(run([](const AnyValue& x) { return AnyValues{x.as<double>()}; }), TypeError,
                    "float32, not float64");
  KILN_EXPECT_ERROR(run([&](auto& x) { return AnyValues{element_at(a, {x})}; }), TypeError,
                    "an index is an integer");
  KILN_EXPECT_ERROR(run(uneven), ValueError, "returns 1 values, and the other 0");
  KILN_EXPECT_ERROR(loop([](auto& x, auto& state) { return AnyValues{state[0] + x}; }), TypeError,
                    "is int32, and the body makes it float64");
  KILN_EXPECT_ERROR(loop([](auto&, auto&) { return AnyValues{}; }), ValueError, "returns 0");
  KILN_EXPECT_ERROR(map_any([](const AnyValues& x) { return x; }, {}), ValueError, "one array");
}

}  // namespace
}  // namespace kiln
