// Writes behave as if every lazy array had been computed first.

#include "memory/memory_support.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Write);

TEST_P(Write, PendingReadersKeepTheOldValues) {
  auto x = from_host(counting(3));
  const auto direct = x + 1;
  const auto indirect = (x + 1) * 2;
  const auto beyond = direct * direct;
  x.fill(0);
  EXPECT_THAT(x, HasValues(Ints{0, 0, 0}));
  EXPECT_THAT(direct, HasValues(Ints{1, 2, 3}));
  EXPECT_THAT(indirect, HasValues(Ints{2, 4, 6}));
  EXPECT_THAT(beyond, HasValues(Ints{1, 4, 9}));
}

TEST_P(Write, AMuchLargerReaderStaysLazy) {
  auto x = from_host(counting(100));
  const auto differences = x(slice(), newaxis) - x;
  const AllocatedBytesCounter bytes;
  x(5) = 1000;
  EXPECT_EQ(bytes.count(), 400);
  EXPECT_EQ(max(differences).item(), 99);
  EXPECT_EQ(max(x).item(), 1000);
}

TEST_P(Write, ANamedSourceKeepsItsValue) {
  auto x = from_host(counting(3));
  const auto next = x + 1;
  x.assign(next);
  x.assign(next);
  EXPECT_THAT(x, HasValues(Ints{1, 2, 3}));
  EXPECT_THAT(next, HasValues(Ints{1, 2, 3}));
}

TEST_P(Write, ReachesEveryViewOfALazyArray) {
  auto x = from_host(counting(4)) * 2;
  const auto tail = x(slice(2, {}));
  const auto before = x + 0;
  x(3) = -1;
  EXPECT_THAT(tail, HasValues(Ints{4, -1}));
  EXPECT_THAT(before, HasValues(Ints{0, 2, 4, 6}));
}

TEST_P(Write, ReplacingALazyArrayTakesOneKernel) {
  auto x = from_host(counting(3)) * 2;
  const auto alias = x;
  const LaunchCounter launches;
  x += 1;
  EXPECT_THAT(alias, HasValues(Ints{1, 3, 5}));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Write, AnUpdateInPlaceIsOneKernelAndAllocatesNothing) {
  auto x = from_host(counting(6), {2, 3});
  const AllocationCounter allocations;
  const LaunchCounter launches;
  x += x * 2;
  x(slice(), 0) = x(slice(), 2) + 1;
  EXPECT_EQ(launches.count(), 2);
  EXPECT_EQ(allocations.count(), 0);
  EXPECT_THAT(x, HasValues(Ints{7, 3, 6, 16, 12, 15}));
}

TEST_P(Write, AddingTheTransposeReadsTheOldValues) {
  for (const int side : {2, 1000}) {
    auto a = from_host(counting(side * side), {side, side});
    a += transpose(a);
    Ints expected;
    for (int i = 0; i < side * side; ++i) expected.push_back((i / side + i % side) * (side + 1));
    EXPECT_EQ(a.to_vector(), expected);
  }
}

TEST_P(Write, ReversingAndShiftingReadTheOldValues) {
  for (const int count : {4, 1'000'003}) {
    Ints expected = counting(count);
    auto a = from_host(expected);
    a(slice()) = a(slice({}, {}, -1));
    std::ranges::reverse(expected);
    EXPECT_EQ(a.to_vector(), expected);
    a(slice(1, {})) = a(slice({}, -1));
    std::shift_right(expected.begin(), expected.end(), 1);
    expected[0] = count - 1;
    EXPECT_EQ(a.to_vector(), expected);
  }
}

TEST_P(Write, SubtractingPartOfItselfReadsTheOldValues) {
  auto a = from_host(Ints{1, 2, 3, 10, 30, 20}, {2, 3});
  a -= max(a, 1, keepdims);
  EXPECT_THAT(a, HasValues(Ints{-2, -1, 0, -20, 0, -10}));
  a -= a(0);
  EXPECT_THAT(a, HasValues(Ints{0, 0, 0, -18, 1, -10}));
}

TEST_P(Write, ReachesMisalignedElements) {
  auto bytes = array<std::uint8_t>({9, 255, 0, 1, 2, 9});
  reinterpret<std::uint16_t>(bytes(slice(1, 5))) += 1;
  EXPECT_THAT(bytes, HasValues<std::uint8_t>({9, 0, 1, 2, 2, 9}));
}

}  // namespace
}  // namespace kiln::test
