// Inputs on which array libraries are known to have gone wrong.
#include <cmath>
#include <limits>

#include "kiln/cumulative.hpp"
#include "kiln/kernel.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(KnownFaults);

TEST_P(KnownFaults, ScalarsKeepEveryBit) {
  EXPECT_THAT(array<float>({1}) * std::nextafter(1.F, 2.F) - 1, HasValues<float>({0x1p-23}));
  EXPECT_THAT(maximum(array<float>({2}), -std::numeric_limits<double>::infinity()),
              HasValues<float>({2}));
}

TEST_P(KnownFaults, RoundingDoesNotDependOnFusion) {
  const auto a = linspace<float>(0.1, 7, 1003);
  const auto b = sqrt(a);
  eval(a, b);
  EXPECT_THAT(a * b - a * b, HasValues(std::vector<float>(1003, 0)));
  const auto x = a * b + a;
  EXPECT_TRUE(any(x == max(x)).item());
}

/// The pattern, over enough elements to fill whole vectors and leave a tail.
template <class T>
std::vector<T> with_tail(const std::vector<T>& pattern) {
  std::vector<T> values(259);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = pattern[i % pattern.size()];
  return values;
}

TEST_P(KnownFaults, ArithmeticIsRightInVectorsAndInTheirTail) {
  using Wide = std::int64_t;
  const auto ints = [](const std::vector<int>& pattern) { return from_host(with_tail(pattern)); };
  const auto x = ints({5, INT32_MIN, -9, -8});
  const auto divisors = ints({0, -1, 4, 3});
  const auto ones = from_host(with_tail<float>({1}));
  const std::vector<AnyArray> results = {
      pow(from_host(with_tail<Wide>({3, -7})), from_host(with_tail<Wide>({39, 2}))),
      floor_divide(x, divisors),
      x % divisors,
      (x << 32) | (x << ints({32, 33, 64, 40})),
      (x >> 40) + (x >> ints({40})),
      ones * std::nextafter(1.F, 2.F) - 1,
      maximum(ones, -std::numeric_limits<double>::infinity())};
  eval(results);
  EXPECT_THAT(results[0], HasValues(with_tail<Wide>({4052555153018976267, 49})));
  EXPECT_THAT(results[1], HasValues(with_tail<int>({0, INT32_MIN, -3, -3})));
  EXPECT_THAT(results[2], HasValues(with_tail<int>({0, 0, 3, 1})));
  EXPECT_THAT(results[3], HasValues(with_tail<int>({0})));
  EXPECT_THAT(results[4], HasValues(with_tail<int>({0, -2, -2, -2})));
  EXPECT_THAT(results[5], HasValues(with_tail<float>({0x1p-23})));
  EXPECT_THAT(results[6], HasValues(with_tail<float>({1})));
}

TEST_P(KnownFaults, ADeepGraphMayBeDroppedUnread) {
  const std::int64_t used = default_device().pool().used_bytes();
  auto x = zeros<std::int32_t>({1});
  for (int i = 0; i < 100'000; ++i) x = x + 1;
  x = {};
  EXPECT_EQ(default_device().pool().used_bytes(), used);
}

TEST_P(KnownFaults, PendingScansDoNotPinMemory) {
  const Pool pool = default_device().pool();
  pool.set_limit(pool.used_bytes() + 10L * 4096);
  auto total = zeros<float>({1000});
  EXPECT_NO_THROW({
    for (int i = 0; i < 100; ++i) total = total + cumulative_sum(ones<float>({1000}));
    eval(total);
  });
  pool.set_limit(std::nullopt);
  EXPECT_THAT(total(slice({}, {}, 333)), HasValues<float>({100, 33'400, 66'700, 100'000}));
}

TEST_P(KnownFaults, AFailedLaunchDoesNotPoisonTheNextCall) {
  const auto x = array<int>({1, 2, 3});
  const auto clear = kernel([](Work w, Out<int> out) { out[w.global_id()] = 0; });
  EXPECT_THROW(clear.launch({.groups = 1, .group_size = 1 << 20}, x), ValueError);
  EXPECT_THROW(clear.launch({.groups = 1, .group_size = 4, .checked = true}, x), IndexError);
  EXPECT_THAT(arange<int>(3) * 2, HasValues<int>({0, 2, 4}));
}

TEST_P(KnownFaults, StridesAreSigned) {
  const auto reversed = slice({}, {}, -1);
  EXPECT_THAT(arange<int>(4)(reversed) * 3, HasValues<int>({9, 6, 3, 0}));
  EXPECT_THAT(array<int>({0, 1, 2, 3})(reversed) * 3, HasValues<int>({9, 6, 3, 0}));
}

TEST_P(KnownFaults, OffsetsCountBytes) {
  const auto bytes = arange<std::uint8_t>(5);
  const auto misaligned = reinterpret<std::uint16_t>(bytes(slice(1, {})));
  EXPECT_THAT(misaligned, HasValues<std::uint16_t>({513, 1027}));
  EXPECT_THAT(misaligned + 1, HasValues<std::uint16_t>({514, 1028}));
  misaligned(slice()) += 256;
  EXPECT_THAT(bytes, HasValues<std::uint8_t>({0, 1, 3, 3, 5}));
}

TEST_P(KnownFaults, ViewsOfViewsCompose) {
  const auto corner = [](const Array<int>& a) {
    return reshape(a(slice(1, {})), {2, 3})(slice(), slice(1, {}));
  };
  EXPECT_THAT(corner(arange<int>(7)), IsArray<int>({2, 2}, {2, 3, 5, 6}));
  EXPECT_THAT(corner(array<int>({0, 1, 2, 3, 4, 5, 6})), IsArray<int>({2, 2}, {2, 3, 5, 6}));
}

TEST_P(KnownFaults, ManyShortRowsFitTheGrid) {
  const std::vector<std::uint8_t> values(1'200'000, 1);
  const auto twos = HasValues(std::vector<std::uint64_t>(600'000, 2));
  EXPECT_THAT(sum(from_host(values, {600'000, 2}), 1), twos);
  EXPECT_THAT(sum(from_host(values, {2, 600'000}), 0), twos);
}

TEST_P(KnownFaults, NaNWinsEveryExtreme) {
  std::vector<float> values(1003, 9);
  values[0] = 2;
  values[1] = values[3] = values[1002] = NAN;
  const auto x = from_host(values);
  const std::vector<AnyArray> results = {max(x), min(x), argmax(x), argmin(x)};
  eval(results);
  EXPECT_THAT(results[0], HasValues<float>({NAN}));
  EXPECT_THAT(results[1], HasValues<float>({NAN}));
  EXPECT_THAT(results[2], HasValues<std::int64_t>({1}));
  EXPECT_THAT(results[3], HasValues<std::int64_t>({1}));
}

TEST_P(KnownFaults, Float32SumsDoNotStall) {
  constexpr int count = 1 << 25;
  const auto one = array<float>(1);
  EXPECT_THAT(sum(broadcast_to(one, {count})), HasValues<float>({count}));
  EXPECT_THAT(sum(broadcast_to(one, {count, 2}), 0), HasValues<float>({count, count}));
  EXPECT_THAT(sum(broadcast_to(one, {2, count}), 1), HasValues<float>({count, count}));
}

TEST_P(KnownFaults, HalvesDoNotAccumulateInHalves) {
  EXPECT_THAT(mean(ones<float16>({70'000})), HasValues<float16>({1}));
}

TEST_P(KnownFaults, EmptyAndRankZeroArraysWork) {
  const auto none = zeros<float>({0});
  EXPECT_THAT(sum(none), IsArray<float>({}, {0}));
  EXPECT_THAT(prod(none), IsArray<float>({}, {1}));
  EXPECT_THROW(max(none), ValueError);
  EXPECT_THAT(zeros<float>({0, 3}) + 1, IsArray<float>({0, 3}, {}));
  eval(empty<float>({0, 3}) + 1);
  EXPECT_THAT(sum(array(6.0)), IsArray<double>({}, {6}));
}

}  // namespace
}  // namespace kiln::test
