// Printing, against the text that NumPy 2.4 gave for the same arrays.
#include <limits>

#include "core/layout.hpp"
#include "io/streams.hpp"
#include "support/counting.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::ElementsAre;

constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();

template <class T>
std::string vector_text(const std::vector<T>& values) {
  return text(from_host(values));
}

template <class T>
std::vector<std::string> scalar_texts(const std::vector<T>& values) {
  const AnyArray all = from_host(values);
  std::vector<std::string> texts(values.size());
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = text(all(i));
  return texts;
}

class Print : public CpuTest {};
KILN_DEVICE_SUITE(PrintViews);

TEST_F(Print, AlignsBoolsAndIntegers) {
  EXPECT_EQ(vector_text<bool>({true, false}), "[ True False]");
  EXPECT_EQ(vector_text<bool>({true, true}), "[ True  True]");
  EXPECT_EQ(vector_text<std::int8_t>({-128, 5, 127}), "[-128    5  127]");
  EXPECT_EQ(vector_text<std::int64_t>({INT64_MIN, 1}),
            "[-9223372036854775808                    1]");
  EXPECT_EQ(vector_text<std::uint64_t>({0, UINT64_MAX}),
            "[                   0 18446744073709551615]");
}

TEST_F(Print, AlignsPointsAndRoundsToEightPlaces) {
  EXPECT_EQ(vector_text<double>({1, 2, 3}), "[1. 2. 3.]");
  EXPECT_EQ(vector_text<double>({-1.5, 20.25, 0.0, -0.0}), "[-1.5  20.25  0.   -0.  ]");
  EXPECT_EQ(vector_text<double>({1.0 / 3, 0.999999999, 0.1}), "[0.33333333 1.         0.1       ]");
  EXPECT_EQ(vector_text<float>({0.1, 1.0 / 3, 99.999}), "[ 0.1         0.33333334 99.999     ]");
  EXPECT_EQ(vector_text<float16>({0.1, 3.14159, 0.015625}), "[0.1     3.14    0.01563]");
}

TEST_F(Print, SwitchesToExponentsForLargeSmallOrSpreadValues) {
  EXPECT_EQ(vector_text<double>({99999999}), "[99999999.]");
  EXPECT_EQ(vector_text<double>({1e8}), "[1.e+08]");
  EXPECT_EQ(vector_text<float>({999999}), "[999999.]");
  EXPECT_EQ(vector_text<float>({1e6}), "[1.e+06]");
  EXPECT_EQ(vector_text<float16>({999}), "[999.]");
  EXPECT_EQ(vector_text<float16>({1000}), "[1.e+03]");
  EXPECT_EQ(vector_text<double>({1e-4}), "[0.0001]");
  EXPECT_EQ(vector_text<float>({1e-4}), "[0.0001]");
  EXPECT_EQ(vector_text<double>({9e-5}), "[9.e-05]");
  EXPECT_EQ(vector_text<double>({1, 1000}), "[   1. 1000.]");
  EXPECT_EQ(vector_text<double>({1, 1001}), "[1.000e+00 1.001e+03]");
  EXPECT_EQ(vector_text<double>({1e100, -1.5}), "[ 1.0e+100 -1.5e+000]");
  EXPECT_EQ(vector_text<double>({5e-324, 1.7976931348623157e308}),
            "[4.94065646e-324 1.79769313e+308]");
  EXPECT_EQ(vector_text<float>({1e-5, 1.2345678}), "[9.9999997e-06 1.2345678e+00]");
  EXPECT_EQ(vector_text<float16>({1e-5, 1.234}), "[1.001e-05 1.234e+00]");
}

TEST_F(Print, SpellsNanAndInfinity) {
  EXPECT_EQ(vector_text<double>({nan}), "[nan]");
  EXPECT_EQ(vector_text<double>({nan, -inf, 1}), "[ nan -inf   1.]");
  EXPECT_EQ(vector_text<float>({inf, 12.125, -nan}), "[   inf 12.125    nan]");
  EXPECT_EQ(vector_text<double>({1e-5, nan}), "[1.e-05    nan]");
}

TEST_F(Print, FormatsComplexPartsSeparately) {
  EXPECT_EQ(vector_text<std::complex<double>>({{1, 2}, {-3.5, -0.25}}), "[ 1. +2.j   -3.5-0.25j]");
  EXPECT_EQ(vector_text<std::complex<float>>({{1e-6, 1}, {1, 20.5}}),
            "[1.e-06 +1.j  1.e+00+20.5j]");
  EXPECT_EQ(vector_text<std::complex<double>>({{nan, 1.5}, {1, nan}, {inf, -inf}}),
            "[nan+1.5j  1.+nanj inf-infj]");
}

TEST_F(Print, RankZeroIsAScalar) {
  EXPECT_THAT(scalar_texts<bool>({true, false}), ElementsAre("True", "False"));
  EXPECT_THAT(scalar_texts<std::int8_t>({-7}), ElementsAre("-7"));
  EXPECT_THAT(scalar_texts<double>({1, -0.0, 1.0 / 3, 1e15, 1e16, 1e-4, 1.5e-5, nan, -inf}),
              ElementsAre("1.0", "-0.0", "0.3333333333333333", "1000000000000000.0", "1e+16",
                          "0.0001", "1.5e-05", "nan", "-inf"));
  EXPECT_THAT(scalar_texts<float>({0.1, 999999, 1e6, 1e-4}),
              ElementsAre("0.1", "999999.0", "1e+06", "1e-04"));
  EXPECT_THAT(scalar_texts<float16>({0.1, 65504, 6e-8, 0.015625}),
              ElementsAre("0.1", "6.55e+04", "6e-08", "0.01563"));
  EXPECT_THAT(scalar_texts<std::complex<double>>({{1, 2}, {0, -1.5}, {-0.0, 0}, {1e20, nan}}),
              ElementsAre("(1+2j)", "-1.5j", "(-0+0j)", "(1e+20+nanj)"));
}

TEST_F(Print, Bfloat16ShowsTheFewestDigitsThatIdentifyIt) {
  // NumPy lacks the type. Near pi its values are 1/64 apart, so 3.140625 needs three digits.
  EXPECT_EQ(vector_text<bfloat16>({3.14159, 0.1, -2}), "[ 3.14  0.1  -2.  ]");
}

TEST_F(Print, EmptyArraysAreTwoBrackets) {
  EXPECT_EQ(text(counting({0})), "[]");
  EXPECT_EQ(text(counting({2, 0, 3})), "[]");
}

TEST_F(Print, SeparatesBlocksByBlankLines) {
  EXPECT_EQ(text(counting({2, 2, 1, 2})),
            "[[[[0 1]]\n"
            "\n"
            "  [[2 3]]]\n"
            "\n"
            "\n"
            " [[[4 5]]\n"
            "\n"
            "  [[6 7]]]]");
}

TEST_F(Print, WrapsAtSeventyFiveColumns) {
  EXPECT_EQ(text(counting({26})),
            "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
            " 24 25]");
  EXPECT_EQ(text(counting({1, 2, 24})),
            "[[[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22\n"
            "   23]\n"
            "  [24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46\n"
            "   47]]]");
  EXPECT_EQ(vector_text(std::vector<double>{0.125, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}),
            "[ 0.125  1.     2.     3.     4.     5.     6.     7.     8.     9.\n"
            " 10.    11.   ]");
}

TEST_F(Print, SummarisesAboveAThousandElements) {
  EXPECT_THAT(text(counting({1000})), ::testing::Not(::testing::HasSubstr("...")));
  EXPECT_EQ(text(counting({1001})), "[   0    1    2 ...  998  999 1000]");
  EXPECT_EQ(text(counting({7, 1, 200})),
            "[[[   0    1    2 ...  197  198  199]]\n"
            "\n"
            " [[ 200  201  202 ...  397  398  399]]\n"
            "\n"
            " [[ 400  401  402 ...  597  598  599]]\n"
            "\n"
            " ...\n"
            "\n"
            " [[ 800  801  802 ...  997  998  999]]\n"
            "\n"
            " [[1000 1001 1002 ... 1197 1198 1199]]\n"
            "\n"
            " [[1200 1201 1202 ... 1397 1398 1399]]]");
}

TEST_F(Print, RefusesAnUnboundArray) { KILN_EXPECT_ERROR(text(AnyArray()), ValueError, "print"); }

TEST_P(PrintViews, ShowsTheEdgesOfAReversedTranspose) {
  EXPECT_EQ(text(transpose(counting({40, 50}))(slice({}, {}, -1))),
            "[[  49   99  149 ... 1899 1949 1999]\n"
            " [  48   98  148 ... 1898 1948 1998]\n"
            " [  47   97  147 ... 1897 1947 1997]\n"
            " ...\n"
            " [   2   52  102 ... 1852 1902 1952]\n"
            " [   1   51  101 ... 1851 1901 1951]\n"
            " [   0   50  100 ... 1850 1900 1950]]");
}

TEST_P(PrintViews, ComputesOnlyWhatItShows) {
  const auto lazy = arange<std::int64_t>(10'000'000) * 2;
  const AllocatedBytesCounter bytes;
  EXPECT_EQ(text(lazy), "[       0        2        4 ... 19999994 19999996 19999998]");
  EXPECT_LT(bytes.count(), 4096);
}

}  // namespace
}  // namespace kiln::test
