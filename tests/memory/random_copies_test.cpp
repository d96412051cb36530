// Random strided copies between every pair of kinds of memory, and between devices.
#include "memory/random_copies.hpp"

#include <complex>

#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(RandomCopies);

TEST_P(RandomCopies, WriteOnlyTheElementsNamed) {
  const std::vector<Home> homes = homes_on(default_device());
  const CopyTrials trials =
      on_cpu() ? CopyTrials{1, 30, 3, {1, 2, 5, 37}} : CopyTrials{1, 6, 2, {1, 37}};
  check_random_copies<std::uint32_t>(homes, homes, trials);
}

TEST_P(RandomCopies, CrossToTheCpuAndBack) {
  if (on_cpu()) GTEST_SKIP() << "it takes two devices";
  const std::vector<Home> here{Placement{default_device(), Memory::device}};
  const std::vector<Home> cpu{Placement{device("cpu"), Memory::device}};
  check_random_copies<std::uint32_t>(here, cpu, {2, 8, 2, {1, 37}});
  check_random_copies<std::uint32_t>(cpu, here, {3, 8, 2, {1, 37}});
}

TEST(RandomCopiesOfOtherSizes, WriteOnlyTheElementsNamed) {
  const std::vector<Home> homes{std::nullopt, Placement{device("cpu"), Memory::host}};
  check_random_copies<std::uint8_t>(homes, homes, {4, 20, 4, {1, 3, 6}});
  check_random_copies<std::complex<float>>(homes, homes, {5, 20, 2, {2, 70}});
}

TEST(RandomCopiesBetweenGpus, CrossWithAndWithoutPeerAccess) {
  if (!is_simulated()) GTEST_SKIP() << "it takes the simulator's devices";
  const std::vector<Home> first{Placement{device("cuda:0"), Memory::device}};
  for (const char* id : {"cuda:1", "cuda:2"}) {
    const std::vector<Home> other{Placement{device(id), Memory::device}};
    check_random_copies<std::uint32_t>(first, other, {6, 6, 2, {1, 37}});
    check_random_copies<std::uint32_t>(other, first, {7, 6, 2, {1, 37}});
  }
}

}  // namespace
}  // namespace kiln::test
