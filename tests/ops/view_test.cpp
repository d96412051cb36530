// Indexing, and the other functions that give views.
#include <algorithm>
#include <limits>
#include <random>

#include "support/counting.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

/// Whether filling `view` changes `source`.
bool shares(Array<int> view, const Array<int>& source) {
  const std::vector<int> before = source.to_vector();
  view.fill(-1);
  return source.to_vector() != before;
}

KILN_DEVICE_SUITE(Views);
class ViewForms : public CpuTest {};

TEST_P(Views, IndicesPickElements) {
  const auto a = counting({2, 3});
  EXPECT_THAT(a(1), IsArray<int>({3}, {3, 4, 5}));
  EXPECT_THAT(a(-1, std::size_t{2}), IsArray<int>({}, {5}));
  EXPECT_THAT(a(slice(), 0), IsArray<int>({2}, {0, 3}));
  EXPECT_THAT(a(slice(1, {}), slice({}, {}, -1)), IsArray<int>({1, 3}, {5, 4, 3}));
  EXPECT_THAT(a(ellipsis, -1), IsArray<int>({2}, {2, 5}));
  EXPECT_THAT(a(0, ellipsis, 1), IsArray<int>({}, {1}));
  EXPECT_THAT(a(newaxis, 1, newaxis), IsArray<int>({1, 1, 3}, {3, 4, 5}));
  EXPECT_EQ(a(ellipsis, newaxis).shape(), (Shape{2, 3, 1}));
  EXPECT_EQ(a().shape(), (Shape{2, 3}));
  EXPECT_EQ(a(slice({}, {}, -1), slice({}, {}, 2)).strides(), (Strides{-12, 8}));
}

TEST_F(ViewForms, SlicesClampAsInPython) {
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  const std::vector<std::pair<Slice, std::vector<int>>> cases = {
      {slice(), {0, 1, 2, 3, 4}},
      {slice(2), {0, 1}},
      {slice(1, -1), {1, 2, 3}},
      {slice(-2, {}), {3, 4}},
      {slice(-9, 9, 2), {0, 2, 4}},
      {slice(0, 4, 2), {0, 2}},
      {slice(3, 1), {}},
      {slice(5, {}), {}},
      {slice(9, -9, -2), {4, 2, 0}},
      {slice(3, 0, -1), {3, 2, 1}},
      {slice({}, -1, -1), {}},
      {slice(-9, {}, -1), {}},
      {slice(lowest, highest, highest), {0}},
      {slice(highest, lowest, lowest), {4}},
      {slice(1, ~std::size_t{0}), {1, 2, 3, 4}},
  };
  const auto a = counting({5});
  for (const auto& [range, expected] : cases) EXPECT_THAT(a(range), HasValues(expected));
  EXPECT_THAT(counting({0, 4})(slice({}, {}, -1), 3), IsArray<int>({0}, {}));
}

TEST_P(Views, BadIndicesAreRefused) {
  const auto a = counting({2, 3});
  KILN_EXPECT_ERROR(a(2), IndexError, "index: 2 is out of range for axis 0 of shape (2, 3)");
  KILN_EXPECT_ERROR(a(ellipsis, -4), IndexError, "index: -4 is out of range for axis 1");
  KILN_EXPECT_ERROR(a(~std::size_t{0}), IndexError, "is out of range for axis 0");
  KILN_EXPECT_ERROR(a(0, 0, slice()), IndexError, "index: too many indices: 3 for shape (2, 3)");
  KILN_EXPECT_ERROR(a(ellipsis, ellipsis), IndexError, "index: only one ellipsis");
  KILN_EXPECT_ERROR(a(slice(0, 1, 0)), ValueError, "index: a slice's step cannot be 0");
  KILN_EXPECT_ERROR(zeros<int>({0})(0) = 1, IndexError, "axis 0 of shape (0,)");
  EXPECT_EQ(a(1, 1).item(), 4);
}

TEST_F(ViewForms, AxesCanBeReordered) {
  const auto a = counting({2, 3, 4});
  EXPECT_THAT(transpose(a(0, slice(2))), IsArray<int>({4, 2}, {0, 4, 1, 5, 2, 6, 3, 7}));
  EXPECT_EQ(transpose(a).strides(), (Strides{4, 16, 48}));
  EXPECT_EQ(matrix_transpose(a).strides(), (Strides{48, 4, 16}));
  EXPECT_EQ(permute_dims(a, {-1, 0, 1}).shape(), (Shape{4, 2, 3}));
  EXPECT_EQ(permute_dims(a, {-1, 0, 1}).strides(), (Strides{4, 48, 16}));
  EXPECT_EQ(moveaxis(a, 0, -1).shape(), (Shape{3, 4, 2}));
  EXPECT_EQ(moveaxis(a, -1, 0).shape(), (Shape{4, 2, 3}));
  EXPECT_EQ(moveaxis(a, {0, 1}, {-1, -2}).shape(), (Shape{4, 3, 2}));
  KILN_EXPECT_ERROR(permute_dims(a, {0, 1}), ValueError,
                    "permute_dims: (0, 1) does not list every axis");
  KILN_EXPECT_ERROR(permute_dims(a, {0, 1, 1}), ValueError, "permute_dims: axis 1 is repeated");
  KILN_EXPECT_ERROR(moveaxis(a, {0, 1}, 2), ValueError, "moveaxis: the axes (0, 1)");
  KILN_EXPECT_ERROR(matrix_transpose(a(0, 0)), ShapeError, "matrix_transpose: shape (4,)");
}

TEST_F(ViewForms, AxesCanBeAddedRemovedAndReversed) {
  const auto a = counting({2, 1, 3});
  EXPECT_EQ(expand_dims(a).shape(), (Shape{1, 2, 1, 3}));
  EXPECT_THAT(expand_dims(a, {-1, 1}), IsArray<int>({2, 1, 1, 3, 1}, {0, 1, 2, 3, 4, 5}));
  EXPECT_THAT(squeeze(a), IsArray<int>({2, 3}, {0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(squeeze(expand_dims(a), 0).shape(), (Shape{2, 1, 3}));
  EXPECT_THAT(flip(a), HasValues<int>({5, 4, 3, 2, 1, 0}));
  EXPECT_THAT(flip(a, -1), HasValues<int>({2, 1, 0, 5, 4, 3}));
  EXPECT_THAT(flip(counting({0, 3})), IsArray<int>({0, 3}, {}));
  KILN_EXPECT_ERROR(expand_dims(a, 4), IndexError, "expand_dims: axis 4 is out of range");
  KILN_EXPECT_ERROR(squeeze(a, 0), ShapeError, "squeeze: axis 0 of shape (2, 1, 3)");
}

TEST_F(ViewForms, BroadcastRepeatsWithoutCopying) {
  const auto a = counting({2, 1});
  EXPECT_THAT(broadcast_to(a, {2, 2, 2}), IsArray<int>({2, 2, 2}, {0, 0, 1, 1, 0, 0, 1, 1}));
  EXPECT_EQ(broadcast_to(a, {2, 2, 2}).strides(), (Strides{0, 4, 0}));
  EXPECT_EQ(broadcast_to(a, {2, 0}).size(), 0);
  KILN_EXPECT_ERROR(broadcast_to(a, {2}), ShapeError,
                    "broadcast_to: shape (2, 1) does not broadcast to (2,)");
  KILN_EXPECT_ERROR(broadcast_to(a, {1, 1}), ShapeError, "does not broadcast");
  KILN_EXPECT_ERROR(broadcast_to(a, {2, -1}), ShapeError, "negative extent");
}

TEST_F(ViewForms, ReshapeIsAViewWhereStridesAllow) {
  const auto check = [](const Slice& rows, const Slice& columns, const Shape& shape) {
    const auto a = counting({4, 6});
    return shares(reshape(a(rows, columns), shape), a);
  };
  EXPECT_TRUE(check(slice(), slice(), {3, -1}));
  EXPECT_TRUE(check(slice(), slice({}, {}, 2), {12}));
  EXPECT_TRUE(check(slice({}, {}, -1), slice({}, {}, -1), {8, 3}));
  EXPECT_TRUE(check(slice(), slice(4), {2, 2, 1, 2, 2}));
  EXPECT_TRUE(check(slice(), slice(1, 2), {2, 2}));
  EXPECT_FALSE(check(slice(), slice(4), {16}));
  EXPECT_FALSE(check(slice(), slice(4), {8, 2}));
  EXPECT_FALSE(check(slice({}, {}, -1), slice(), {24}));
}

TEST_F(ViewForms, ReshapeKeepsRowMajorOrder) {
  const std::vector<Shape> shapes = {{24}, {4, 6}, {6, 4}, {2, 12}, {3, 2, 4}, {2, 1, 3, 2, 2}};
  std::mt19937 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    std::array order = {0, 1, 2};
    if (trial % 2 == 0) std::ranges::shuffle(order, random);
    const auto some = [&](int extent) {
      return std::array{slice(extent), slice({}, {}, 2), slice({}, {}, -2)}.at(random() % 3);
    };
    const std::array ranges = {some(2), some(3), some(4)};
    const auto view = permute_dims(counting({4, 6, 8})(ranges[0], ranges[1], ranges[2]), order);
    const Shape& shape = shapes[random() % shapes.size()];
    EXPECT_THAT(reshape(view, shape), IsArray(shape, view.to_vector())) << view.strides();
  }
}

TEST_F(ViewForms, ReshapeInfersOneExtent) {
  const auto a = counting({2, 3});
  EXPECT_EQ(reshape(a, {-1}).shape(), (Shape{6}));
  EXPECT_EQ(reshape(a(0, 0), {-1, 1}).shape(), (Shape{1, 1}));
  EXPECT_EQ(reshape(a(0, slice(1)), {}).shape(), Shape{});
  EXPECT_EQ(reshape(a(slice(0)), {5, -1}).shape(), (Shape{5, 0}));
  KILN_EXPECT_ERROR(reshape(a, {4, -1}), ShapeError,
                    "reshape: the 6 elements of shape (2, 3) do not fit shape (4, -1)");
  KILN_EXPECT_ERROR(reshape(a, {7}), ShapeError, "do not fit");
  KILN_EXPECT_ERROR(reshape(a(slice(0)), {0, -1}), ShapeError, "do not fit");
  KILN_EXPECT_ERROR(reshape(a, {-1, -1}), ShapeError, "more than one -1");
  KILN_EXPECT_ERROR(reshape(a, {-2, -3}), ShapeError, "negative extent");
}

TEST_P(Views, ReinterpretShowsTheSameBytes) {
  const auto a = array<float>({{1, -2}, {0, 0.5}});
  EXPECT_THAT(reinterpret<std::uint32_t>(transpose(a)),
              IsArray<std::uint32_t>({2, 2}, {0x3f800000, 0, 0xc0000000, 0x3f000000}));
  EXPECT_THAT(reinterpret<bfloat16>(a(slice(), slice(1, 2))),
              IsArray<bfloat16>({2, 2}, {0, -2, 0, 0.5}));
  EXPECT_THAT(reinterpret<std::complex<float>>(flip(a, 0)),
              IsArray<std::complex<float>>({2, 1}, {{0, 0.5}, {1, -2}}));
  EXPECT_THAT(reinterpret<std::uint8_t>(a(0, 0), {2, -1}),
              IsArray<std::uint8_t>({2, 2}, {0, 0, 0x80, 0x3f}));
  EXPECT_THAT(reinterpret<std::uint16_t>(a(0) * 2),
              HasValues<std::uint16_t>({0, 0x4000, 0, 0xc080}));
  reinterpret<std::uint32_t>(a)(0) ^= 0x80000000U;
  EXPECT_THAT(a, HasValues<float>({-1, 2, 0, 0.5}));
}

TEST_F(ViewForms, ReinterpretNeverCopies) {
  const auto a = counting({2, 3});
  KILN_EXPECT_ERROR(reinterpret<double>(a), ShapeError,
                    "reinterpret: shape (2, 3) of int32 has no last axis");
  KILN_EXPECT_ERROR(reinterpret<std::int8_t>(a(0, 0)), ShapeError, "give a shape");
  KILN_EXPECT_ERROR(reinterpret<double>(transpose(a)), ShapeError, "copy() it first");
  KILN_EXPECT_ERROR(reinterpret<std::int8_t>(transpose(a)), ShapeError, "copy() it first");
  KILN_EXPECT_ERROR(reinterpret<double>(a, {2}), ShapeError, "do not fit shape (2,) of float64");
  EXPECT_EQ(reinterpret<double>(a, {3}).strides(), Strides{8});
}

TEST_F(ViewForms, AnyNonzeroByteReadsAsTrue) {
  const auto flags = reinterpret<bool>(array<std::uint8_t>({0, 2}));
  EXPECT_THAT(flags, HasValues<bool>({false, true}));
  EXPECT_EQ(static_cast<int>(flags(1).item()), 1);
  EXPECT_EQ(sum(flags).item(), 1);
}

TEST_F(ViewForms, RankReaches32) {
  std::vector<int> extents(32, 1);
  extents.front() = 2;
  extents.back() = 3;
  const auto a = counting(extents);
  EXPECT_THAT(transpose(a) + 1, HasValues<int>({1, 4, 2, 5, 3, 6}));
  EXPECT_THAT(sum(a, -1), HasValues<std::int64_t>({3, 12}));
  EXPECT_EQ(sum(a).item(), 15);
  KILN_EXPECT_ERROR(a(newaxis), ShapeError, "index: the result would have 33 axes");
  KILN_EXPECT_ERROR(expand_dims(a), ShapeError, "expand_dims: the result would have 33 axes");
}

}  // namespace
}  // namespace kiln::test
