// Arrays whose elements or bytes cannot be counted in 32 bits.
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

}  // namespace
}  // namespace kiln::test
