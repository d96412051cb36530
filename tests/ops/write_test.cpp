// Rebinding handles, and writing elements.
#include <algorithm>
#include <utility>

#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Writing);
class WritingForms : public CpuTest {};

TEST_P(Writing, EqualsRebindsANamedArray) {
  auto a = array<int>({1, 2});
  const auto shared = a;
  a = array<int>({3, 4, 5});
  EXPECT_THAT(a, HasValues<int>({3, 4, 5}));
  EXPECT_THAT(shared, HasValues<int>({1, 2}));
}

TEST_P(Writing, EqualsWritesThroughATemporary) {
  const auto a = array<float>({{1, 2}, {3, 4}});
  const auto b = array<float>({{5, 6}, {7, 8}});
  a(0) = b(1);
  EXPECT_THAT(a, HasValues<float>({7, 8, 3, 4}));
  a(slice(), 0) = 1.5;
  EXPECT_THAT(a, HasValues<float>({1.5, 8, 1.5, 4}));
  transpose(a) = b;
  EXPECT_THAT(a, HasValues<float>({5, 7, 6, 8}));
  EXPECT_THAT(b, HasValues<float>({5, 6, 7, 8}));
}

TEST_P(Writing, EveryHandleSeesAWriteAndNoCopyDoes) {
  auto a = zeros<int>({2, 2});
  const AnyArray shared = a;
  const auto row = a(1);
  const auto before = a.copy();
  a.fill(3);
  a += 1;
  EXPECT_THAT(shared, HasValues<int>({4, 4, 4, 4}));
  a.assign(a * array<int>({1, 2}));
  EXPECT_THAT(row, HasValues<int>({4, 8}));
  EXPECT_THAT(before, HasValues<int>({0, 0, 0, 0}));
}

TEST_F(WritingForms, SourcesBroadcastAndConvert) {
  auto a = zeros<std::int8_t>({2, 2});
  a.assign(array<double>({{-1.9}, {1e3}}));
  EXPECT_THAT(a, HasValues<std::int8_t>({-1, -1, 127, 127}));
  a(0) = array<int>({{{5, 6}}});
  a(1, 1) = array<bool>({true});
  EXPECT_THAT(a, HasValues<std::int8_t>({5, 6, 127, 1}));
  AnyArray untyped = a;
  untyped(0) = a(1);
  untyped(1) = 2.5;
  EXPECT_THAT(a, HasValues<std::int8_t>({127, 1, 2, 2}));
  a(slice(0)) = 9;
  untyped.fill(-4);
  EXPECT_THAT(a, HasValues<std::int8_t>({-4, -4, -4, -4}));
}

TEST_F(WritingForms, EveryCompoundAssignmentWritesInPlace) {
  auto a = array<int>({7, -7});
  const auto seen = a;
  const auto expect = [&](const Array<int>& returned, const std::vector<int>& values) {
    EXPECT_THAT(seen, HasValues(values));
    EXPECT_THAT(returned, HasValues(values));
  };
  expect(a += 3, {10, -4});
  expect(a -= array<std::int64_t>({1}), {9, -5});
  expect(a *= a, {81, 25});
  expect(a %= 7, {4, 4});
  expect(a |= 3, {7, 7});
  expect(a &= array<int>({5, 6}), {5, 6});
  expect(a ^= 1, {4, 7});
  expect(a <<= 3, {32, 56});
  expect(a(slice()) >>= 2, {8, 14});
  auto x = array<float>({1, 3});
  x(1) /= array<double>(2);
  EXPECT_THAT(x, HasValues<float>({1, 1.5}));
}

TEST_P(Writing, BroadcastViewsAreReadOnly) {
  const auto source = zeros<float>({1});
  auto wide = broadcast_to(source, {4});
  KILN_EXPECT_ERROR(wide += 1, ValueError, "add: the destination is read-only");
  KILN_EXPECT_ERROR(wide.fill(1), ValueError, "fill: the destination is read-only");
  KILN_EXPECT_ERROR(wide(0) = 1, ValueError, "assign: the destination is read-only");
  KILN_EXPECT_ERROR(reshape(wide, {2, 2}) = 1, ValueError, "read-only");
  KILN_EXPECT_ERROR(broadcast_to(source, {1}) = 1, ValueError, "read-only");
  auto own = wide.copy();
  own(1) = 1;
  source(0) = 2;
  EXPECT_THAT(own, HasValues<float>({0, 1, 0, 0}));
  EXPECT_THAT(wide, HasValues<float>({2, 2, 2, 2}));
}

TEST_F(WritingForms, ARefusedWriteChangesNothing) {
  auto a = array<std::uint8_t>({1, 2});
  AnyArray untyped = a;
  KILN_EXPECT_ERROR(a.assign(ones<int>({3})), ShapeError,
                    "assign: shape (3,) does not broadcast to (2,)");
  KILN_EXPECT_ERROR(a(0) = a, ShapeError, "assign: shape (2,) does not broadcast to ()");
  KILN_EXPECT_ERROR(a += a(newaxis), ShapeError,
                    "add: the result of shape (1, 2) cannot be written back to shape (2,)");
  KILN_EXPECT_ERROR(a.fill(-1), ValueError, "fill: -1 is outside the range of uint8");
  KILN_EXPECT_ERROR(untyped /= 2, TypeError,
                    "divide: the float64 result cannot be written back to uint8");
  KILN_EXPECT_ERROR(untyped += ones<int>({2}), TypeError, "add: the int32 result");
  KILN_EXPECT_ERROR(untyped.fill(std::complex(0.0, 1.0)), TypeError,
                    "fill: converting complex128 to uint8");
  EXPECT_THAT(a, HasValues<std::uint8_t>({1, 2}));
}

TEST_F(WritingForms, ContainersAndAlgorithmsMoveOnlyHandles) {
  const auto one = array<int>({1});
  const auto two = array<int>({2, 2});
  std::vector arrays = {two, one, two};
  std::swap(arrays[0], arrays[1]);
  arrays.insert(arrays.begin() + 1, one);
  arrays.erase(arrays.begin());
  std::ranges::sort(arrays, std::greater(), [](const Array<int>& a) { return a.size(); });
  EXPECT_THAT(arrays, ::testing::ElementsAre(HasValues<int>({2, 2}), HasValues<int>({2, 2}),
                                             HasValues<int>({1})));
  EXPECT_THAT(one, HasValues<int>({1}));
}

}  // namespace
}  // namespace kiln::test
