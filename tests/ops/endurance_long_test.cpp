// Loops that run for a long time keep a flat use of memory, compiled code included.
#include <malloc.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Endurance);
using EnduranceOnCpu = CpuTest;

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

std::int64_t executable_bytes() {
  std::ifstream maps("/proc/self/maps");
  std::int64_t total = 0;
  for (std::string range, rights, rest; maps >> range >> rights && std::getline(maps, rest);) {
    const std::string end = range.substr(range.find('-') + 1);
    if (rights[2] == 'x') total += std::stoull(end, nullptr, 16) - std::stoull(range, nullptr, 16);
  }
  return total;
}

TEST_P(Endurance, AMillionStepsTakeNoMoreMemoryThanTheFirstTenth) {
  const Pool pool = default_device().pool();
  const auto weights = ones<std::int64_t>({5000});
  eval(weights);
  auto total = zeros<std::int64_t>({8});
  std::int64_t expected = 0;
  const auto run = [&](int first, int last) {
    for (int step = first; step < last; ++step) {
      total = total + step;
      expected += step;
      if (step % 8 == 7) eval(total);
      if (step % 80 != 79) continue;
      // A new length, and so a new plan, and a write that has readers.
      const int length = 100 + (step / 80 % 4000);
      total(slice()) += sum(weights(slice(length)));
      expected += length;
      ASSERT_EQ(total(3).item(), expected);
    }
    synchronize();
  };
  run(0, 100'000);
  const std::int64_t heap = heap_bytes();
  const std::int64_t pooled = pool.used_bytes() + pool.cached_bytes();
  const CompilationCounter compilations;
  run(100'000, 1'000'000);
  // A leak of the least block at each evaluation would be 3.6 MB.
  EXPECT_LT(heap_bytes() - heap, 2'000'000);
  EXPECT_LT(pool.used_bytes() + pool.cached_bytes() - pooled, 100'000);
  EXPECT_LE(compilations.count(), 4);
}

/// Twelve operations that spell the number's bits, so that each number has a kernel of its own.
template <class T>
T spell(int number, const T& x, const T& y, int bit = 0) {
  if (bit == 12) return x;
  return spell<T>(number, (number >> bit & 1) != 0 ? T(x + y) : T(x ^ y), y, bit + 1);
}

TEST_F(EnduranceOnCpu, EverNewKernelsAreUnloaded) {
  const auto x = array<int>({5});
  const auto y = array<int>({1000003});
  const auto run = [&](int first, int last) {
    for (int number = first; number < last; ++number) {
      const auto lambda = [&](Value<int> a, Value<int> b) { return spell(number, a, b); };
      Array<int> result = number % 3 == 0 ? spell(number, x, y) : map(lambda, x, y);
      if (number % 3 == 2) {
        result = empty<int>({1});
        kernel([&](Work /*work*/, In<int> a, In<int> b, Out<int> out) {
          out[0] = lambda(a[0], b[0]);
        }).launch({.groups = 1, .group_size = 1}, x, y, result);
      }
      ASSERT_EQ(result.item(), spell(number, 5, 1000003));
    }
  };
  // Each cache keeps 1,024 entries, and one in three of these needs no plan.
  run(0, 1600);
  const std::int64_t heap = heap_bytes();
  const std::int64_t code = executable_bytes();
  const KernelCounter kernels;
  run(1600, 2600);
  EXPECT_GE(kernels.count(), 1000);
  // Each kernel that stayed would keep a page of code, and more than that of the heap.
  EXPECT_LT(executable_bytes() - code, 50 * 4096);
  EXPECT_LT(heap_bytes() - heap, 200'000);
}

}  // namespace
}  // namespace kiln::test
