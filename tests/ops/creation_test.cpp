// Making arrays from host data, constants and ranges.
#include <cmath>
#include <limits>
#include <span>

#include "ops/reference.hpp"

namespace kiln::test {
namespace {

using complex64 = std::complex<float>;

KILN_DEVICE_SUITE(Creation);
class CreationForms : public CpuTest {};

TEST_P(Creation, EveryPairOfBracesIsAnAxis) {
  EXPECT_THAT(array<float>(6), IsArray<float>({}, {6}));
  EXPECT_THAT(array<float>({6}), IsArray<float>({1}, {6}));
  EXPECT_THAT(array<float>({{1}, {2.5}}), IsArray<float>({2, 1}, {1, 2.5}));
  EXPECT_THAT(array<float>({{1, 2}}), IsArray<float>({1, 2}, {1, 2}));
  EXPECT_THAT(array<int>({{{{{1, 2}}}, {{{3, 4}}}}}), IsArray<int>({1, 2, 1, 1, 2}, {1, 2, 3, 4}));
  EXPECT_THAT(array<int>({}), IsArray<int>({0}, {}));
  EXPECT_THAT(array<int>({{}, {}}), IsArray<int>({2, 0}, {}));
  EXPECT_THAT(array<complex64>({complex64(1, 2), 3}), IsArray<complex64>({2}, {{1, 2}, {3, 0}}));
  EXPECT_THAT(array<bool>({true, 0, 0.5}), HasValues<bool>({true, false, true}));
  EXPECT_THAT(array<std::uint64_t>({~0ULL}), HasValues<std::uint64_t>({~0ULL}));
}

TEST_F(CreationForms, BadLiteralsAreRefused) {
  KILN_EXPECT_ERROR(array<int>({{1, 2}, {3}}), ShapeError, "array: the lists are ragged");
  KILN_EXPECT_ERROR(array<int>({{1, 2}, 3}), ShapeError, "array: the lists are ragged");
  KILN_EXPECT_ERROR(array<int>({1, {2, 3}}), ShapeError, "array: the lists are ragged");
  KILN_EXPECT_ERROR(array<int>({{}, {1}}), ShapeError, "array: the lists are ragged");
  KILN_EXPECT_ERROR(array<std::int8_t>({128}), ValueError,
                    "array: 128 is outside the range of int8");
  KILN_EXPECT_ERROR(array<float>({complex64()}), TypeError,
                    "array: converting complex64 to float32");
}

TEST_P(Creation, FromHostCopiesAnyContiguousRange) {
  std::vector<int> values = {1, 2, 3, 4};
  const auto matrix = from_host(values, {2, values.size() / 2});
  values[0] = 9;
  EXPECT_THAT(matrix, IsArray<int>({2, 2}, {1, 2, 3, 4}));
  EXPECT_THAT(from_host(std::span(values).first(2)), IsArray<int>({2}, {9, 2}));
  EXPECT_THAT(from_host(std::array{0.5}, {}), IsArray<double>({}, {0.5}));
  EXPECT_THAT(from_host(std::vector{true, false}), IsArray<bool>({2}, {true, false}));
  EXPECT_THAT(from_host(std::vector<float>(), {0, 3}), IsArray<float>({0, 3}, {}));
  KILN_EXPECT_ERROR(from_host(values, {3}), ShapeError,
                    "from_host: shape (3,) takes 3 elements, and the range has 4");
}

TEST_P(Creation, BytesGoBothWays) {
  std::array<std::uint16_t, 2> values = {0x3c00, 0xc000};
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(values));
  EXPECT_THAT(from_bytes(bytes, {2}, DType::float16), HasValues<float16>({1, -2}));
  array<bfloat16>({1, -2}).to_bytes(bytes);
  EXPECT_THAT(values, ::testing::ElementsAre(0x3f80, 0xc000));
  KILN_EXPECT_ERROR(from_bytes(bytes, {2}, DType::int32), ShapeError, "takes 8 bytes");
  KILN_EXPECT_ERROR(array<int>({1, 2}).to_bytes(bytes), ShapeError, "takes 8 bytes");
}

TEST_F(CreationForms, ConstantsOfEveryType) {
  for (const DType type : every_dtype) {
    EXPECT_THAT(zeros({2}, type), HasNumbers(type, {2}, {0, 0}, true));
    EXPECT_THAT(ones({}, type), HasNumbers(type, {}, {1}, true));
    EXPECT_THAT(full({1, 2}, 2.5, type), HasNumbers(type, {1, 2}, {2.5, 2.5}, true));
    EXPECT_THAT(eye(2, 2, 0, type), HasNumbers(type, {2, 2}, {1, 0, 0, 1}, true));
    EXPECT_EQ(empty({3, 2}, type).nbytes(), 6 * itemsize(type));
  }
}

TEST_F(CreationForms, ScalarsConvertAsAstypeDoes) {
  EXPECT_THAT(array<std::int8_t>({-1.9, 1e30, -1e30, NAN}),
              HasValues<std::int8_t>({-1, 127, -128, 0}));
  EXPECT_THAT(array<std::uint64_t>({-1.0, 0x1p64}), HasValues<std::uint64_t>({0, ~0ULL}));
  EXPECT_THAT(array<float16>({1e6, 0.1}), HasValues<float16>({INFINITY, 0.0999755859375}));
  EXPECT_THAT(array<float>({(1LL << 60) + (1LL << 36) + 1}), HasValues<float>({0x1p60 + 0x1p37}));
}

TEST_P(Creation, LikeFunctionsCopyShapeTypeAndDevice) {
  const auto model = transpose(array<std::int16_t>({{1, 2}}));
  const DeviceScope elsewhere(device("cpu"));
  EXPECT_THAT(zeros_like(model), IsArray<std::int16_t>({2, 1}, {0, 0}));
  EXPECT_THAT(ones_like(model), IsArray<std::int16_t>({2, 1}, {1, 1}));
  EXPECT_THAT(full_like(model, -3), IsArray<std::int16_t>({2, 1}, {-3, -3}));
  EXPECT_EQ(empty_like(model).shape(), (Shape{2, 1}));
  EXPECT_EQ(zeros_like(model).device().id(), GetParam());
  EXPECT_EQ(empty_like(model).device().id(), GetParam());
  EXPECT_EQ(zeros_like(model, device("cpu")).device().id(), "cpu");
}

TEST_F(CreationForms, APlacementOrADeviceOverridesTheDefault) {
  const Device other = device("opencl:0");
  const std::vector<int> values = {1};
  const std::vector<Array<int>> arrays = {array<int>({1}, other),
                                          array(1, other),
                                          from_host(values, other),
                                          from_host(values, {.device = other}),
                                          from_host(values, {1}, other),
                                          empty<int>({1}, other),
                                          zeros<int>({1}, {.device = other}),
                                          ones<int>({1}, other),
                                          full({1}, 1, other),
                                          eye<int>(1, other),
                                          eye<int>(1, 1, other),
                                          arange<int>(1, other),
                                          arange<int>(0, 1, {.device = other}),
                                          linspace<int>(0, 1, 2, other)};
  for (const Array<int>& placed : arrays) EXPECT_EQ(placed.device(), other);
}

TEST_P(Creation, ConstantsAndRangesOwnNoMemory) {
  const AllocationCounter allocations;
  constexpr std::int64_t huge = 1LL << 40;
  const auto x = ones<float>({huge}) + arange<float>(huge) + linspace<float>(0, 1, huge);
  EXPECT_EQ(x.size(), huge);
  EXPECT_EQ(eye<float>(1 << 20).size(), huge);
  EXPECT_EQ(allocations.count(), 0);
}

TEST_F(CreationForms, ImpossibleShapesAreRefused) {
  KILN_EXPECT_ERROR(zeros<float>({2, -1}), ShapeError,
                    "zeros: shape (2, -1) has a negative extent");
  KILN_EXPECT_ERROR(ones<float>({1LL << 31, 1LL << 31}), ShapeError, "too large");
  KILN_EXPECT_ERROR(empty<float>({~std::size_t{0}}), ShapeError, "too large");
  KILN_EXPECT_ERROR(eye<float>(-1), ShapeError, "eye: shape (-1, -1)");
  KILN_EXPECT_ERROR(zeros<float>(std::vector(33, 1)), ShapeError, "at most 32 axes");
  KILN_EXPECT_ERROR(arange<double>(1e30), ShapeError, "arange: shape");
}

TEST_P(Creation, EyeTakesADiagonal) {
  EXPECT_THAT(eye<int>(2, 3), IsArray<int>({2, 3}, {1, 0, 0, 0, 1, 0}));
  EXPECT_THAT(eye<int>(2, 3, 1), IsArray<int>({2, 3}, {0, 1, 0, 0, 0, 1}));
  EXPECT_THAT(eye<int>(2, 3, -1), IsArray<int>({2, 3}, {0, 0, 0, 1, 0, 0}));
  EXPECT_THAT(eye<int>(2, 3, 9), IsArray<int>({2, 3}, {0, 0, 0, 0, 0, 0}));
}

TEST_F(CreationForms, IntegerRangesAreExact) {
  constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  EXPECT_THAT(arange<int>(3), HasValues<int>({0, 1, 2}));
  EXPECT_THAT(arange<int>(-1, 2), HasValues<int>({-1, 0, 1}));
  EXPECT_THAT(arange<int>(1, 8, 3), HasValues<int>({1, 4, 7}));
  EXPECT_THAT(arange<std::uint8_t>(255, -1, -85), HasValues<std::uint8_t>({255, 170, 85, 0}));
  EXPECT_THAT(arange<int>(5, 2), IsArray<int>({0}, {}));
  EXPECT_THAT(arange<int>(2, 5, -1), IsArray<int>({0}, {}));
  EXPECT_THAT(arange<std::int64_t>(highest - 2, highest),
              HasValues<std::int64_t>({highest - 2, highest - 1}));
  EXPECT_THAT(arange<std::int64_t>(-highest, highest, highest),
              HasValues<std::int64_t>({-highest, 0}));
  EXPECT_THAT(arange<std::uint64_t>(~0ULL - 1, ~0ULL), HasValues<std::uint64_t>({~0ULL - 1}));
  EXPECT_THAT(arange<int>(-3, 0, 1.5), HasValues<int>({-3, -1}));
}

TEST_P(Creation, FloatingRangesHaveNumPysValues) {
  EXPECT_THAT(arange<double>(1, 1.3, 0.1),
              HasValues<double>({1, 1.1, 1.2000000000000002, 1.3000000000000003}));
  EXPECT_THAT(arange<float>(1, 1.3, 0.1), HasValues<float>({1, 1.1, 1.2, 1.3000001}));
  EXPECT_THAT(linspace<double>(0.1, 1, 4), HasValues<double>({0.1, 0.4, 0.7, 1}));
  EXPECT_THAT(linspace<float>(-1, 1, 4), HasValues<float>({-1, -0.33333334, 0.33333334, 1}));
  // 49 * (1 / 49.0) is not 1.
  EXPECT_EQ(linspace<double>(0, 1, 50).to_vector().back(), 1);
}

TEST_F(CreationForms, RangesOfOtherTypesAndLengths) {
  EXPECT_THAT(arange<float16>(0.5, 2), HasValues<float16>({0.5, 1.5}));
  EXPECT_THAT(arange<complex64>(2), HasValues<complex64>({0, 1}));
  EXPECT_THAT(arange<float>(1, 2, 1e300), HasValues<float>({1}));
  EXPECT_THAT(linspace<int>(-2, 1, 5), HasValues<int>({-2, -2, -1, 0, 1}));
  EXPECT_THAT(linspace<float>(0, 1, 4, Endpoint::excluded), HasValues<float>({0, 0.25, 0.5, 0.75}));
  EXPECT_THAT(linspace<float>(3, 9, 1), HasValues<float>({3}));
  EXPECT_THAT(linspace<float>(3, 9, 0), IsArray<float>({0}, {}));
  EXPECT_THAT(linspace<complex64>(1, complex64(0, 4), 3),
              HasValues<complex64>({{1, 0}, {0.5, 2}, {0, 4}}));
}

TEST_F(CreationForms, BadRangesAreRefused) {
  KILN_EXPECT_ERROR(arange<int>(0, 5, 0), ValueError, "arange: the step cannot be 0");
  KILN_EXPECT_ERROR(arange<float>(INFINITY), ValueError, "arange: inf is not finite");
  KILN_EXPECT_ERROR(arange<std::int8_t>(200), ValueError,
                    "arange: 199 is outside the range of int8");
  KILN_EXPECT_ERROR(arange<bool>(2), TypeError, "arange: gives numbers");
  KILN_EXPECT_ERROR(arange<complex64>(complex64(1, 1)), TypeError, "arange: takes real bounds");
  KILN_EXPECT_ERROR(linspace<float>(0, 1, -1), ValueError, "linspace: the count -1 is negative");
  KILN_EXPECT_ERROR(linspace<float>(0, complex64(), 2), TypeError,
                    "linspace: converting complex64");
}

}  // namespace
}  // namespace kiln::test
