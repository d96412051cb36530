// Arrays whose elements or bytes cannot be counted in 32 bits.
#include "kiln/kiln.hpp"
#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(LargeArrays);

constexpr std::int64_t two_to_31 = std::int64_t{1} << 31;

TEST_P(LargeArrays, ASmallViewMaySpanMoreThan32Bits) {
  const auto a = zeros<std::uint8_t>({two_to_31 + 1});
  try {
    a(-1) = 9;
  } catch (const OutOfMemory& error) {
    // OpenCL devices may cap a single allocation below this size.
    if (on_cpu()) throw;
    GTEST_SKIP() << error.what();
  }
  EXPECT_THAT(a(slice({}, {}, 1 << 30)) + 1, HasValues<std::uint8_t>({1, 1, 10}));
  EXPECT_EQ(argmax(a).item(), two_to_31);
}

TEST_P(LargeArrays, ALazyArrayMayHaveMoreThan32BitsOfElements) {
  constexpr std::int64_t count = 2 * two_to_31 + 3;
  EXPECT_EQ(sum(ones<bool>({count})).item(), count);
  EXPECT_EQ(argmax(arange<std::int64_t>(count)).item(), count - 1);
  EXPECT_EQ(arange<std::int64_t>(count)(-1).item(), count - 1);
}

/// It holds two arrays of 4 GiB at a time. OpenCL devices seldom allow a buffer that large.
class BeyondTwoTo32 : public CpuTest {
 protected:
  static constexpr std::int64_t edge = 2 * two_to_31;
  static constexpr std::int64_t count = edge + 5;

  void SetUp() override {
    if (default_device().memory_bytes() < 2 * edge + two_to_31) GTEST_SKIP() << "it takes 10 GiB";
    a = ones<std::uint8_t>({count});
    a(1) = 2;
    a(edge + 1) = 9;
    a(-1) = 3;
  }
  void TearDown() override {
    a = {};
    default_device().pool().trim();
  }

  static void expect_original(const Array<std::uint8_t>& x) {
    ASSERT_EQ(x.shape(), Shape{count});
    EXPECT_THAT(x(slice(edge - 1, {})), HasValues<std::uint8_t>({1, 1, 9, 1, 1, 3}));
    EXPECT_EQ(sum(x).item(), count + 11);
  }

  Array<std::uint8_t> a;
};

TEST_F(BeyondTwoTo32, ElementsAreIndexedAndReduced) {
  expect_original(a);
  EXPECT_EQ(argmax(a).item(), edge + 1);
  EXPECT_EQ(argmax(flip(a)).item(), 3);
  EXPECT_THAT(argmax(reshape(a, {3, -1}), 1), HasValues<std::int64_t>({1, 0, count / 3 - 4}));
  const auto places = array<std::int64_t>({edge + 1, 1, -1});
  EXPECT_THAT(a(places), HasValues<std::uint8_t>({9, 2, 3}));
  a(places) = array<std::uint8_t>({4, 5, 6});
  EXPECT_THAT(a(slice(1, {}, edge)), HasValues<std::uint8_t>({5, 4}));
  EXPECT_THAT(nonzero(a > 1)[0], HasValues<std::int64_t>({1, edge + 1, count - 1}));
}

TEST_F(BeyondTwoTo32, ElementsAreCopied) {
  const auto other = empty_like(a);
  copy(other, a);
  expect_original(other);
  other(slice()) = flip(a) + 1;
  EXPECT_THAT(other(slice(3, {}, edge)), HasValues<std::uint8_t>({10, 3}));
}

TEST_F(BeyondTwoTo32, ElementsAreSavedAndLoaded) {
  const ScratchFolder folder;
  save(folder / "a", a);
  expect_original(load<std::uint8_t>(folder / "a"));
  default_device().pool().trim();
  expect_original(load_mapped<std::uint8_t>(folder / "a"));
  std::filesystem::remove(folder / "a");
  // The second member starts beyond what a zip archive's 32-bit offsets reach.
  save_npz(folder / "a", {{"large", a}, {"next", array(7)}});
  expect_original(load_npz<std::uint8_t>(folder / "a", "large"));
  EXPECT_EQ(load_npz<int>(folder / "a", "next").item(), 7);
}

}  // namespace
}  // namespace kiln::test
