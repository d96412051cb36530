// Scans with traced operators that do not commute, against the standard library's.
#include "kiln/scan.hpp"

#include <numeric>

#include "algorithms/samples.hpp"

namespace kiln::test {
namespace {

/// The function `x → scale × x + shift`, in wrapping integers.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;
};
KILN_STRUCT(Affine, scale, shift);

auto compose(Value<Affine> first, Value<Affine> then) {
  const auto scale = field(then, &Affine::scale);
  return from_fields<Affine>(scale * field(first, &Affine::scale),
                             scale * field(first, &Affine::shift) + field(then, &Affine::shift));
}

auto last_nonzero(Value<std::int32_t> earlier, Value<std::int32_t> later) {
  Var<std::int32_t> last = earlier;
  if_(later != 0, [&] { last = later; });
  return last;
}

KILN_DEVICE_SUITE(Scan);
class ScanOnCpu : public CpuTest {};

TEST_P(Scan, ComposesStructsInOrder) {
  const std::int64_t size = on_cpu() ? 150'000 : 8000;
  const auto steps = generate(size, [](std::uint64_t bits) {
    return Affine{static_cast<std::uint32_t>(bits) | 1, static_cast<std::uint32_t>(bits >> 32)};
  });
  std::vector<Affine> expected(size + 1, {1, 0});
  std::inclusive_scan(steps.begin(), steps.end(), expected.begin() + 1, [](Affine a, Affine b) {
    return Affine{b.scale * a.scale, b.scale * a.shift + b.shift};
  });
  EXPECT_TRUE(has_bits(scan(compose, Affine{1, 0}, from_host(steps), 0, {.include_initial = true}),
                       expected));
}

TEST_P(Scan, FillsGapsDownColumnsWithABranch) {
  constexpr std::int64_t columns = 20;
  auto expected = integers<std::int32_t>(100 * columns, -1, 1);
  const auto x = from_host(expected, {100, columns});
  for (std::size_t k = columns; k < expected.size(); ++k) {
    if (expected[k] == 0) expected[k] = expected[k - columns];
  }
  EXPECT_TRUE(has_bits(scan(last_nonzero, 0, x, 0), expected));
}

TEST_F(ScanOnCpu, GivesTheIdentityForNoElements) {
  EXPECT_TRUE(has_bits<Affine>(
      scan(compose, Affine{1, 0}, empty<Affine>({2, 0}), 1, {.include_initial = true}),
      {{1, 0}, {1, 0}}));
}

TEST_F(ScanOnCpu, RefusesBadArguments) {
  KILN_EXPECT_ERROR(scan(last_nonzero, 0, zeros<std::int32_t>({2, 2})), ValueError,
                    "needs an axis");
  KILN_EXPECT_ERROR(scan(last_nonzero, std::int64_t{1} << 40, zeros<std::int32_t>({2})), ValueError,
                    "scan");
}

}  // namespace
}  // namespace kiln::test
