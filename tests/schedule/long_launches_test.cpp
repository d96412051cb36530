// The CPU's forms for large arrays and narrow rows give the values of plain loops.
#include <cstdint>

#include "schedule/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using LongLaunches = CpuTest;

int number(std::int64_t i) { return static_cast<int>(i * 7 % 101); }

template <class T>
Array<T> numbers(const Shape& shape) {
  auto values = reshape(astype<T>(arange<std::int64_t>(element_count(shape)) * 7 % 101), shape);
  eval(values);
  return values;
}

/// The first position at which the array differs from the formula, or else -1.
template <class T>
std::int64_t first_mismatch(const Array<T>& actual, const auto& formula) {
  const std::vector<T> values = actual.to_vector();
  const T* const first = values.data();
  for (std::int64_t i = 0, count = std::ssize(values); i < count; ++i) {
    if (first[i] != static_cast<T>(formula(i))) return i;
  }
  return -1;
}

TEST_F(LongLaunches, StreamedRowsMayStartAnywhere) {
  constexpr std::int64_t width = 2051;
  const auto u = numbers<double>({2100, width + 1});
  const auto change = u(slice(), slice(1, {})) - 2 * u(slice(), slice(-1));
  EXPECT_EQ(first_mismatch(change,
                           [](std::int64_t i) {
                             const std::int64_t at = i + i / width;
                             return number(at + 1) - 2 * number(at);
                           }),
            -1);
}

TEST_F(LongLaunches, AnUpdateInPlaceTouchesEachElementOnce) {
  auto x = numbers<float>({(1 << 21) + 5});
  x += 1;
  EXPECT_EQ(first_mismatch(x, [](std::int64_t i) { return number(i) + 1; }), -1);
}

TEST_F(LongLaunches, AWriteKeepsToItsRows) {
  constexpr std::int64_t width = 1501;
  const auto x = numbers<float>({1500, width});
  auto y = zeros<float>({1500, width});
  y(slice(), slice(1, -1)) = x(slice(), slice(1, -1));
  EXPECT_EQ(first_mismatch(y,
                           [](std::int64_t i) {
                             return i % width == 0 || i % width == width - 1 ? 0 : number(i);
                           }),
            -1);
}

TEST_F(LongLaunches, PassesPrefetchBeyondTheLastRowHarmlessly) {
  constexpr std::int64_t width = 1001;
  const auto x = numbers<float>({2100, width});
  const auto centred = x * 2 - max(x, 1, keepdims);
  EXPECT_THAT(explain(centred), ::testing::HasSubstr("prefetch"));
  EXPECT_EQ(first_mismatch(centred, [](std::int64_t i) { return 2 * number(i) - 100; }), -1);
}

template <class T>
void expect_stencil(std::int64_t planes, std::int64_t height, std::int64_t width) {
  SCOPED_TRACE(::testing::Message() << dtype_of<T> << " in rows of " << width);
  const auto u = numbers<T>({planes, height + 2, width + 2});
  const auto window = [&](std::int64_t row, std::int64_t column) {
    return u(slice(), slice(row, row + height), slice(column, column + width));
  };
  const Array<T> change = window(0, 1) + window(2, 1) - window(1, 0) * window(1, 2);
  EXPECT_THAT(explain(change), ::testing::HasSubstr("prefetch"));
  const std::int64_t pitch = width + 2;
  EXPECT_EQ(first_mismatch(change,
                           [&](std::int64_t i) {
                             const std::int64_t row = i / width + i / width / height * 2;
                             const std::int64_t at = (row + 1) * pitch + i % width + 1;
                             return number(at - pitch) + number(at + pitch) -
                                    number(at - 1) * number(at + 1);
                           }),
            -1);
}

TEST_F(LongLaunches, StencilsEndInPartialPieces) {
  expect_stencil<float>(1, 1023, 2177);
  expect_stencil<double>(3, 701, 2049);  // Streamed, too.
  expect_stencil<std::int16_t>(2, 513, 4099);
  expect_stencil<double>(90, 101, 233);  // Whole rows.
}

template <class T>
void expect_rows_of(std::int64_t width) {
  SCOPED_TRACE(::testing::Message() << dtype_of<T> << " in rows of " << width);
  const auto x = numbers<T>({1003, width});
  EXPECT_EQ(first_mismatch(x + min(x, 1, keepdims),
                           [&](std::int64_t i) {
                             int least = 100;
                             for (std::int64_t j = 0; j < width; ++j)
                               least = std::min(least, number(i / width * width + j));
                             return number(i) + least;
                           }),
            -1);
  EXPECT_EQ(first_mismatch(sum(astype<double>(x), 0),
                           [&](std::int64_t j) {
                             return sum_over(1003, [&](int i) { return number(i * width + j); });
                           }),
            -1);
}

TEST_F(LongLaunches, NarrowRowsOfAnyWidth) {
  for (const int width : {2, 3, 5, 7, 17}) {
    expect_rows_of<std::uint8_t>(width);
    expect_rows_of<std::int16_t>(width + 4);
    expect_rows_of<float>(width);
    expect_rows_of<double>(width);
  }
}

TEST_F(LongLaunches, ChannelsOfBytesAreWidened) {
  for (const int channels : {2, 3, 4}) {
    const auto pixels = astype<std::int32_t>(numbers<std::int8_t>({1003, channels}) - 50);
    EXPECT_EQ(first_mismatch(astype<std::int8_t>(pixels(slice(), 0) * 3 / 2 > pixels(slice(), -1)),
                             [&](std::int64_t i) {
                               return (number(i * channels) - 50) * 1.5 >
                                      number((i + 1) * channels - 1) - 50;
                             }),
              -1);
  }
}

template <class T>
void expect_transposed(std::int64_t rows, std::int64_t columns) {
  const auto x = numbers<T>({columns, rows});
  EXPECT_EQ(
      first_mismatch(transpose(x).copy(),
                     [&](std::int64_t i) { return number(i % columns * rows + i / columns); }),
      -1)
      << dtype_of<T>;
}

TEST_F(LongLaunches, TransposesEndInPartialTilesAndStrips) {
  expect_transposed<std::uint8_t>(601, 523);
  expect_transposed<std::int16_t>(601, 523);
  expect_transposed<float>(601, 523);
  expect_transposed<double>(601, 523);
}

TEST_F(LongLaunches, RollsWrapWithinAndBetweenRunsOfRows) {
  constexpr std::int64_t width = 4999;
  const auto x = numbers<std::uint8_t>({64, width});
  for (const std::int64_t shift : {1, 31, 2048, 2500, 4998}) {
    EXPECT_EQ(first_mismatch(roll(x, shift, 1) + roll(x, -1, 1),
                             [&](std::int64_t i) {
                               const std::int64_t row = i / width * width;
                               return number(row + (i + width - shift) % width) +
                                      number(row + (i + 1) % width);
                             }),
              -1)
        << shift;
  }
}

TEST_F(LongLaunches, CheapStencilsOfLargeArraysShareAKernel) {
  const auto x = numbers<double>({(1 << 21) + 4});
  const auto smooth = [](const Array<double>& u) {
    return u(slice(-2)) + 2 * u(slice(1, -1)) + u(slice(2, {}));
  };
  const auto twice = smooth(smooth(x));
  const LaunchCounter launches;
  EXPECT_EQ(first_mismatch(twice,
                           [](std::int64_t i) {
                             return number(i) + 4 * number(i + 1) + 6 * number(i + 2) +
                                    4 * number(i + 3) + number(i + 4);
                           }),
            -1);
  EXPECT_EQ(launches.count(), 1);
}

}  // namespace
}  // namespace kiln::test
