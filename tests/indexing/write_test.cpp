// Writing and adding through arrays of indices and through masks.
#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "indexing/reference.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Scatter);
using ScatterForms = CpuTest;

std::vector<int> random_indices(int count, int extent) {
  std::mt19937 random(7);
  std::vector<int> indices(count);
  for (int& index : indices) index = static_cast<int>(random() % extent);
  return indices;
}

TEST_P(Scatter, TheLastWriteWins) {
  auto pair = zeros<int>({2});
  pair(ints({1, 1})) = ints({5, 6});
  EXPECT_THAT(pair, HasValues<int>({0, 6}));

  const std::vector<int> indices = random_indices(700, 90);
  for (const int width : {1, 19}) {
    std::vector<int> expected(100UL * width, -1);
    for (int i = 0; i < 700 * width; ++i) expected[indices[i / width] * width + i % width] = i;
    auto a = from_host(std::vector<int>(expected.size(), -1), {100, width});
    a(from_host(indices)) = counting({700, width});
    EXPECT_THAT(a, HasValues(expected));
  }
}

TEST_P(Scatter, AddsOnceForEachIndex) {
  const std::vector<int> indices = random_indices(700, 9);
  std::vector<float> expected(10);
  for (const int index : indices) expected[index] += 0.5F;
  auto totals = from_host(std::vector<float>(10));
  scatter_add(totals, from_host(indices), 0.5);
  EXPECT_THAT(totals, HasValues(expected));
}

TEST_P(Scatter, ChecksItsIndicesFirst) {
  auto a = counting({3});
  KILN_EXPECT_ERROR(a(ints({0, 3})) = 9, IndexError, "3 is out of range");
  KILN_EXPECT_ERROR(zeros<int>({0})(ints({0})) = 1, IndexError, "empty");
  EXPECT_THAT(a, HasValues<int>({0, 1, 2}));
}

TEST_P(Scatter, ThroughAMask) {
  auto a = counting({2, 3});
  a(a > 3) = 0;
  EXPECT_THAT(a, HasValues<int>({0, 1, 2, 3, 0, 0}));
  a(a < 1) = ints({7, 8, 9});
  EXPECT_THAT(a, HasValues<int>({7, 1, 2, 3, 8, 9}));
}

TEST_P(Scatter, ThreadsWriteThroughTheirOwnMasks) {
  const auto a = zeros<int>({1003});
  const auto write = [&](int parity) {
    const auto mask = arange<int>(1003, a.device()) % 2 == parity;
    for (int step = 1; step <= 50; ++step) {
      a(mask) = step;
      ASSERT_TRUE(all(a(slice(parity, {}, 2)) == step).item()) << step;
    }
  };
  const std::jthread other(write, 1);
  write(0);
}

TEST_F(ScatterForms, AMaskDoesNotTouchTheOtherElements) {
  const long page = sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* const second = static_cast<std::uint8_t*>(pages) + page;
  {
    const auto a = wrap_host(std::span(second - 37, 100));
    mprotect(second, page, PROT_READ);
    a(arange<int>(100) < 37) = 7;
    EXPECT_EQ(sum(a).item(), 7 * 37);
  }
  munmap(pages, 2 * page);
}

TEST_F(ScatterForms, EveryWayOfAssigningWritesThrough) {
  auto a = zeros<int>({4});
  a(ints({0})).fill(1);
  a(ints({1})).assign(ints({2}));
  a(ints({2, 2})) += 3;
  a(a > 1) *= 10;
  AnyArray untyped = a;
  untyped(AnyArray(ints({-1}))) = 4.5;
  EXPECT_THAT(a, HasValues<int>({1, 20, 30, 4}));
}

TEST_F(ScatterForms, MixedWithSlices) {
  auto a = zeros<int>({2, 2, 3});
  a(slice(), 1, ints({2, 0})) = array<int>({{1, 2}, {3, 4}});
  EXPECT_THAT(a, HasValues<int>({0, 0, 0, 2, 0, 1, 0, 0, 0, 4, 0, 3}));
  a(ints({1, 0}), slice(), ints({1, 1})) = array<int>({{5, 6}, {7, 8}});
  EXPECT_THAT(a, HasValues<int>({0, 7, 0, 2, 8, 1, 0, 5, 0, 4, 6, 3}));
  a(slice(), array<bool>({false, true})) = ints({-1, -2, -3});
  EXPECT_THAT(a, HasValues<int>({0, 7, 0, -1, -2, -3, 0, 5, 0, -1, -2, -3}));
  transpose(a(0))(array<bool>({{true, false}, {false, true}, {true, false}})) = ints({1, 2, 3});
  EXPECT_THAT(a(0), HasValues<int>({1, 7, 3, -1, 2, -3}));
}

TEST_F(ScatterForms, AMaskThatPicksLittle) {
  auto a = zeros<int>({40, 2});
  a(arange<int>(40) == 3) = ints({5, 6});
  a(counting({40, 2}) == 79) = 7;
  a(a > 9) = 8;
  std::vector<int> expected(80);
  expected[6] = 5;
  expected[7] = 6;
  expected[79] = 7;
  EXPECT_THAT(a, HasValues(expected));
}

TEST_F(ScatterForms, ReadsTheOldValues) {
  auto a = ints({2, 0, 1});
  const auto before = a + 0;
  a(a) = a;
  EXPECT_THAT(a, HasValues<int>({0, 1, 2}));
  EXPECT_THAT(before, HasValues<int>({2, 0, 1}));

  constexpr int million = 1000000;
  auto large = counting({million});
  large.assign(large(million - 1 - arange<int>(million)));
  EXPECT_TRUE(array_equal(large, flip(arange<int>(million))));
}

TEST_P(Scatter, AlongOtherAxesAndWithoutAtomics) {
  auto a = zeros<std::int8_t>({2, 3});
  scatter_add(a, ints({2, 0, 2}), array<std::int8_t>({{1, 2, 3}, {100, 5, 100}}), 1);
  EXPECT_THAT(a, HasValues<std::int8_t>({2, 0, 4, 5, 0, -56}));
  put_along_axis(a, array<int>({{1}, {0}}), 9);
  EXPECT_THAT(a, HasValues<std::int8_t>({2, 9, 4, 9, 0, -56}));
}

TEST_F(ScatterForms, BadWritesChangeNothing) {
  auto a = counting({3});
  KILN_EXPECT_ERROR(a(ones<bool>({2})) = 0, IndexError, "the mask has shape (2,)");
  KILN_EXPECT_ERROR(a(a > 0) = ints({1, 2, 3}), ShapeError, "does not broadcast to (2,)");
  KILN_EXPECT_ERROR(a(ints({0, 1})) = a(ints({0, 7})), IndexError, "7 is out of range");
  KILN_EXPECT_ERROR(a(ints({0, 7})) += 1, IndexError, "7 is out of range");
  KILN_EXPECT_ERROR(scatter_add(a, ints({0}), 0.5), TypeError, "cannot be added to int32");
  KILN_EXPECT_ERROR(broadcast_to(a, {2, 3})(ints({0})) = 1, ValueError, "read-only");
  EXPECT_THAT(a, HasValues<int>({0, 1, 2}));
}

}  // namespace
}  // namespace kiln::test
