// The types of results, and what must and must not compile.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <type_traits>

#include "ops/reference.hpp"

namespace kiln::test {
namespace {

using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

const Array<bool> bools;
const Array<std::int8_t> int8s;
const Array<std::uint8_t> uint8s;
const Array<std::int32_t> ints;
const Array<std::uint64_t> uint64s;
const Array<float16> halves;
const Array<float> floats;
const Array<double> doubles;
const Array<complex64> complexes;
const AnyArray anything;

#define GIVES(T, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__), Array<T>>)

// Scalars are weak, unless they are of a higher category.
GIVES(float, floats * 0.5);
GIVES(float, 2LL * floats);
GIVES(float16, halves + 0.1);
GIVES(std::uint8_t, uint8s + 1);
GIVES(std::int8_t, int8s + std::size_t{1});
GIVES(float, uint8s / 255.F);
GIVES(float, uint64s * 2.F);
GIVES(double, uint8s * 0.5);
GIVES(double, uint8s / 255);
GIVES(std::int32_t, bools * 2);
GIVES(bool, bools ^ true);
GIVES(complex64, floats* complex128());
GIVES(complex64, halves* complex128());
GIVES(complex128, doubles* complex64());
GIVES(complex64, ints* complex64());
GIVES(complex64, complexes + 1.0);
GIVES(float, where(bools, 1.F, 0.F));
GIVES(float, where(bools, 1.F, 0));
GIVES(float, where(doubles, floats, 0.5));
GIVES(std::uint64_t, where(bools, std::size_t{1}, 0));

GIVES(double, floats + ints);
GIVES(double, uint64s + ints);
GIVES(bool, uint64s < ints);
GIVES(float16, exp(int8s));
GIVES(float16, atan2(int8s, uint8s));
GIVES(double, hypot(ints, 2));
GIVES(float, abs(complexes));
GIVES(float, clip(floats, doubles, 1));
GIVES(std::uint8_t, clip(uint8s, {}, 9));
GIVES(double, clip(ints, 0.5));
GIVES(std::int64_t, sum(bools));
GIVES(std::uint64_t, prod(uint8s));
GIVES(float16, mean(halves));
GIVES(double, mean(int8s));
GIVES(float, var(complexes));
GIVES(std::int64_t, argmax(floats, 0));
GIVES(float, full({2}, 1.F));
GIVES(double, array(6.0));
static_assert(std::is_same_v<decltype(floats + anything), AnyArray>);
static_assert(std::is_same_v<decltype(sum(anything(0))), AnyArray>);
GIVES(float, astype<float>(anything));

/// Whether the expression compiles with `x` as a modifiable copy of the array.
#define COMPILES(array, ...)                                                     \
  [](auto* pointer) {                                                            \
    return requires(std::remove_cvref_t<decltype(*pointer)> x) { __VA_ARGS__; }; \
  }(static_cast<decltype(&(array))>(nullptr))

static_assert(COMPILES(floats, max(x, std::size_t{0})));
static_assert(!COMPILES(floats, max(x, 0.5F)));
static_assert(!COMPILES(floats, sum(x, true)));
static_assert(!COMPILES(floats, x(0.5)));
static_assert(!COMPILES(floats, x(true)));
static_assert(!COMPILES(floats, reshape(x, {2.0})));
static_assert(!COMPILES(floats, x & 1));
static_assert(!COMPILES(floats, x << 1));
static_assert(!COMPILES(floats, x + "text"));
static_assert(!COMPILES(bools, x - x));
static_assert(!COMPILES(bools, -x));
static_assert(!COMPILES(complexes, x < x));
static_assert(!COMPILES(complexes, max(x)));
static_assert(!COMPILES(complexes, astype<float>(x)));
static_assert(!COMPILES(uint64s, x | ints));

static_assert(COMPILES(floats, x += doubles));
static_assert(COMPILES(ints, x += uint8s));
static_assert(COMPILES(ints, x(0) += 1));
static_assert(!COMPILES(ints, x += 0.5));
static_assert(!COMPILES(ints, x /= 2));
static_assert(!COMPILES(uint8s, x += ints));
static_assert(!COMPILES(floats, std::as_const(x) += 1));

static_assert(COMPILES(floats, x(0) = doubles));
static_assert(COMPILES(floats, x(0) = 1));
static_assert(!COMPILES(floats, x = 1));
static_assert(!COMPILES(floats, x = doubles));
static_assert(!COMPILES(floats, x = anything));
static_assert(!COMPILES(floats, x(0) = complexes));

static_assert(std::is_convertible_v<Array<float>, AnyArray>);
static_assert(!std::is_convertible_v<Array<float>&, AnyArray&>);
static_assert(!std::is_constructible_v<Array<double>, Array<float>>);
static_assert(!std::is_constructible_v<Array<float>, AnyArray>);
static_assert(!std::is_convertible_v<Array<bool>, bool>);
static_assert(!std::is_constructible_v<bool, Array<float>>);
static_assert(std::is_nothrow_move_constructible_v<Array<float>>);
static_assert(std::is_nothrow_swappable_v<Array<float>>);

// Without an array among the operands, the names and operators are not kiln's.
static_assert(!COMPILES(floats, kiln::exp(x.item())));
static_assert(!COMPILES(floats, kiln::max(x.item(), 2)));
static_assert(!COMPILES(floats, kiln::operator+(x.item(), complex64())));
static_assert(std::is_same_v<decltype(float16() + float16()), float>);
static_assert(std::is_same_v<decltype(std::cout << floats), std::ostream&>);

class Typing : public CpuTest {};

TEST_F(Typing, ArraysPromoteAsInNumPy) {
  constexpr std::array<std::string_view, 15> table = {
      "tbhilBHILeEfdFD",  // t
      "bbhilhildeEfdFD",  // b
      "hhhilhildfffdFD",  // h
      "iiiiliildddddDD",  // i
      "lllllllldddddDD",  // l
      "BhhilBHILeEfdFD",  // B
      "HiiilHHILfffdFD",  // H
      "IllllIIILddddDD",  // I
      "LddddLLLLddddDD",  // L
      "eefddefddeffdFD",  // e
      "EEfddEfddfEfdFD",  // E
      "fffddffddfffdFD",  // f
      "dddddddddddddDD",  // d
      "FFFDDFFDDFFFDFD",  // F
      "DDDDDDDDDDDDDDD",  // D
  };
  for (const DType a : every_dtype) {
    for (const DType b : every_dtype) {
      const DType expected = type_of_letter(table.at(static_cast<int>(a)).at(static_cast<int>(b)));
      EXPECT_EQ(result_type(a, b), expected) << a << " with " << b;
      EXPECT_EQ((zeros({}, a) + zeros({}, b)).dtype(), expected) << a << " with " << b;
    }
  }
}

TEST_F(Typing, ScalarsAreWeak) {
  const auto letters = [](auto scalar) {
    std::string found;
    for (const DType type : every_dtype) {
      found += type_letters.at(static_cast<int>((zeros({}, type) * scalar).dtype()));
    }
    return found;
  };
  EXPECT_EQ(letters(true), "tbhilBHILeEfdFD");
  EXPECT_EQ(letters(2), "ibhilBHILeEfdFD");
  EXPECT_EQ(letters(2.F), "fffffffffeEfdFD");
  EXPECT_EQ(letters(2.0), "dddddddddeEfdFD");
  EXPECT_EQ(letters(complex64()), "FFFFFFFFFFFFDFD");
  EXPECT_EQ(letters(complex128()), "DDDDDDDDDFFFDFD");
}

TEST_F(Typing, MixedOperandsAreConvertedBeforeTheOperation) {
  EXPECT_THAT(array<std::int8_t>({-128, 127}) + array<std::uint8_t>({0, 255}),
              HasValues<std::int16_t>({-128, 382}));
  EXPECT_THAT(array<float16>({2048}) + array<bfloat16>({1}), HasValues<float>({2049}));
  EXPECT_THAT(array<std::uint8_t>({51}) / 255.F, HasValues<float>({51 / 255.F}));
  EXPECT_THAT(array<std::uint8_t>({150}) / 300, HasValues<double>({0.5}));
  EXPECT_THAT(array<float>({3}) * 0.1, HasValues<float>({3 * 0.1F}));
  EXPECT_THAT(array<float>({2}) * complex128(0, 1), HasValues<complex64>({{0, 2}}));
}

TEST_F(Typing, AnIntegerScalarMustFitInArithmetic) {
  const auto bytes = array<std::uint8_t>({1, 200});
  KILN_EXPECT_ERROR(bytes + 256, ValueError, "add: 256 is outside the range of uint8, 0 to 255");
  KILN_EXPECT_ERROR(maximum(-1, bytes), ValueError, "maximum: -1 is outside the range of uint8");
  KILN_EXPECT_ERROR(zeros<std::int64_t>({1}) * ~0ULL, ValueError,
                    "18446744073709551615 is outside");
  EXPECT_THAT(bytes + 255, HasValues<std::uint8_t>({0, 199}));
}

TEST_F(Typing, AnyArraysAreCheckedAtRunTime) {
  const AnyArray x = zeros<float>({2});
  KILN_EXPECT_ERROR(x & 1, TypeError, "bitwise_and: takes integers or bool, not float32");
  KILN_EXPECT_ERROR(-(x > 0), TypeError, "negative: takes numbers, not bool");
  KILN_EXPECT_ERROR(less(x, complex64()), TypeError,
                    "less: takes real numbers or bool, not complex64");
  KILN_EXPECT_ERROR(astype<float>(x * complex64()), TypeError, "astype: converting complex64");
  KILN_EXPECT_ERROR(x.as<double>(), TypeError, "as: the array holds float32, not float64");
  KILN_EXPECT_ERROR(x.to_vector<int>(), TypeError, "to_vector: the array holds float32, not int32");
  KILN_EXPECT_ERROR(x(0).item<int>(), TypeError, "item: the array holds float32, not int32");
  EXPECT_THAT((x + ones<float>({2})).as<float>(), HasValues<float>({1, 1}));
}

}  // namespace
}  // namespace kiln::test
