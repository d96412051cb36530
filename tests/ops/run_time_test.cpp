// Tests what a program uses when it learns its numbers, types and indices only as it runs.
#include <complex>
#include <cstdint>
#include <vector>

#include "support/support.hpp"

namespace kiln::test {
namespace {

class RunTime : public CpuTest {};

TEST_F(RunTime, ScalarsAreWeak) {
  const AnyArray x = array<float>({1, 2});
  EXPECT_THAT((x * AnyScalar(0.5)), HasValues<float>({0.5, 1}));
  EXPECT_THAT((AnyScalar(3) - x), HasValues<float>({2, 1}));
  EXPECT_THAT(pad(x, 1, AnyScalar(7)), HasValues<float>({7, 1, 2, 7}));
  EXPECT_EQ(result_type(DType::int8, AnyScalar(std::int64_t{1})), DType::int8);
  EXPECT_EQ(result_type(DType::int8, AnyScalar(1.0)), DType::float64);
  EXPECT_EQ(result_type(DType::float32, AnyScalar(std::complex(0.0, 1.0))), DType::complex64);
  EXPECT_THROW(array<std::int8_t>({1}) + AnyScalar(128), OverflowError);
}

TEST_F(RunTime, AScalarFillsArraysOfBothClasses) {
  static_assert(!Element<AnyScalar>);
  auto typed = zeros<std::int8_t>({4});
  AnyArray untyped = typed;
  untyped.fill(AnyScalar(1));
  typed(slice(1, {})).fill(AnyScalar(2));
  untyped(3).fill(AnyScalar(3));
  EXPECT_THAT(typed, HasValues<std::int8_t>({1, 2, 2, 3}));
  EXPECT_THROW(typed.fill(AnyScalar(128)), OverflowError);
}

TEST_F(RunTime, ScalarsOfAnyTypesMakeAnArray) {
  const std::vector<AnyScalar> values = {AnyScalar(true), AnyScalar(-2.9), AnyScalar(300)};
  EXPECT_THAT(from_scalars(values, {3}, DType::int16), HasValues<std::int16_t>({1, -2, 300}));
  EXPECT_THROW(from_scalars(values, {3}, DType::int8), OverflowError);
  EXPECT_THROW(from_scalars(values, {2}, DType::int16), ShapeError);
}

TEST_F(RunTime, AListHoldsMoreThanEightIndices) {
  const AnyArray x = reshape(arange<int>(4), {1, 1, 1, 1, 1, 1, 1, 1, 1, 4});
  std::vector<AnyIndex> indices(9, 0);
  indices.emplace_back(array<int>({3, 1}));
  EXPECT_THAT(get_at(x, indices), HasValues<int>({3, 1}));
  set_at(x, indices, array<int>({30, 10}));
  indices.back() = slice(1);
  set_at(x, indices, AnyScalar(-1));
  indices.back() = ellipsis;
  EXPECT_THAT(get_at(x, indices), HasValues<int>({-1, 10, 2, 30}));
  EXPECT_TRUE(may_alias(get_at(x, indices), x));
}

TEST_F(RunTime, AnyFunctionCanBeACompoundAssignment) {
  const auto x = array<int>({2, 3});
  compound_assign(x, pow(x, 2), "pow");
  EXPECT_THAT(x, HasValues<int>({4, 9}));
  EXPECT_THROW(compound_assign(x, pow(x, 0.5), "pow"), TypeError);
  EXPECT_THROW(compound_assign(x, sum(x), "sum"), ShapeError);
}

TEST_F(RunTime, ReshapeCopiesAsAsked) {
  const auto x = array<int>({{1, 2}, {3, 4}});
  EXPECT_FALSE(may_alias(reshape(x, {4}, {.copy = true}), x));
  EXPECT_TRUE(may_alias(reshape(x, {4}, {.copy = false}), x));
  EXPECT_THROW(reshape(transpose(x), {4}, {.copy = false}), ShapeError);
}

TEST_F(RunTime, OnlyForeignMemoryIsWrapped) {
  std::vector<int> values(4);
  const auto wrapped = wrap_host(values);
  EXPECT_TRUE(is_wrapped(wrapped(0)));
  EXPECT_FALSE(is_wrapped(wrapped.copy()));
  EXPECT_FALSE(is_wrapped(AnyArray()));
}

TEST_F(RunTime, GivingAnAddressOutExposesTheStorage) {
  const auto x = array<int>({1, 2});
  EXPECT_FALSE(is_exposed(x));
  EXPECT_TRUE(x.device_ptr());
  EXPECT_TRUE(is_exposed(x(1)));
  EXPECT_FALSE(is_exposed(x.copy()));
}

TEST_F(RunTime, ReprIsNumPys) {
  EXPECT_EQ(repr(array<float>({{1, 2.5}, {3, 4}})),
            "array([[1. , 2.5],\n       [3. , 4. ]], dtype=float32)");
  EXPECT_EQ(repr(array(true)), "array(True)");
  EXPECT_EQ(repr(zeros<double>({0, 2})), "array([], shape=(0, 2), dtype=float64)");
  EXPECT_EQ(repr(arange<std::int64_t>(2000)),
            "array([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,))");
}

}  // namespace
}  // namespace kiln::test
