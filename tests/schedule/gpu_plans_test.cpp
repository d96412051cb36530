// Arrays that are large enough for each of a GPU's plans give what plain loops give.
#include <algorithm>
#include <complex>
#include <numeric>

#include "kiln/kiln.hpp"
#include "schedule/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

// Small whole numbers, so that every order of summation is exact.
template <class T>
struct Digits {
  explicit Digits(const Shape& shape, unsigned seed = 1)
      : values(element_count(shape)), columns(static_cast<int>(shape.back())) {
    std::mt19937 random(seed);
    for (T& value : values) value = static_cast<T>(random() % 10);
    array = from_host(values, shape);
  }
  T operator[](int index) const { return values[index]; }
  T operator()(int row, int column) const { return values[row * columns + column]; }

  std::vector<T> values;
  int columns;
  Array<T> array;
};

KILN_DEVICE_SUITE(GpuPlans);

TEST_P(GpuPlans, AMapHasATailAndTakesAnyOffset) {
  const Digits<float> x({35'000});
  const CompilationCounter compilations;
  for (const int length : {32'769, 34'816, 34'815, 34'003}) {
    for (const int offset : {0, 1, 2, 4, 7}) {
      EXPECT_THAT(x.array(slice(offset, offset + length)) * 2 + 1,
                  HasValues(tabulate<float>(length, [&](int i) { return x[offset + i] * 2 + 1; })));
    }
  }
  EXPECT_LE(compilations.count(), 2);
}

TEST_P(GpuPlans, APackedUpdateLeavesItsNeighboursAlone) {
  constexpr int length = 33'003;
  for (const int offset : {16, 8, 3}) {
    Digits<std::uint8_t> x({length + 40});
    auto part = x.array(slice(offset, offset + length));
    part += 7;
    for (int i = 0; i < length; ++i) x.values[offset + i] += 7;
    EXPECT_THAT(x.array, HasValues(x.values));
  }
}

TEST_P(GpuPlans, PacksHoldElementsOfDifferentSizes) {
  constexpr int length = 33'001;
  const Digits<float> x({length});
  const auto is_large = x.array > 4;
  const auto halved = astype<float16>(x.array) / 2;
  const auto rotated = x.array * std::complex<float>(0, 1);
  eval(is_large, halved, rotated);
  const auto all = where(is_large, astype<float>(halved), imag(rotated));
  EXPECT_THAT(all,
              HasValues(tabulate<float>(length, [&](int i) { return x[i] / (x[i] > 4 ? 2 : 1); })));
}

TEST_P(GpuPlans, PositionsAreUnravelledForAnyExtents) {
  for (const auto& [height, width] : {std::pair{37, 100}, {64, 128}, {65, 67}}) {
    const Digits<float> planes({40, 1, width}, 1);
    const Digits<float> lines({height, 1}, 2);
    const auto expected = [&, height = height, width = width](int line, int k) {
      return planes.values[line / height * width + k] + 10 * lines[line % height];
    };
    EXPECT_THAT(planes.array + 10 * lines.array,
                HasValues(tabulate<float>(40 * height, width, expected)));
  }
}

TEST_P(GpuPlans, RowsOfEverySizeClassAreCentred) {
  for (const int length : {36, 100, 101, 1000, 4096, 4100, 16'388, 16'389}) {
    const int rows = std::max(17, 33'000 / length + 1);
    const Digits<float> x({rows, length});
    const auto totals =
        tabulate(rows, [&](int i) { return sum_over(length, [&](int j) { return x(i, j); }); });
    EXPECT_THAT(
        x.array - sum(x.array, 1, keepdims),
        HasValues(tabulate<float>(rows, length, [&](int i, int j) { return x(i, j) - totals[i]; })))
        << length;
  }
}

TEST_P(GpuPlans, TeamsCombineEveryKindOfAccumulator) {
  for (const auto& [rows, length] : {std::pair{333, 100}, {19, 2000}}) {
    Digits<std::int8_t> x({rows, length});
    for (int i = 0; i < rows; i += 2) x.values[i * length + i * 97 % length] = 50;
    x.array = from_host(x.values, {rows, length});
    const auto found = any(x.array > 9, 1);
    const auto highest = max(x.array, 1);
    const auto places = argmax(astype<float16>(x.array), 1);
    const auto totals = sum(astype<std::complex<float>>(x.array), 1);
    eval(found, highest, places, totals);

    const auto is_found = found.to_vector();
    const auto heights = highest.to_vector();
    const auto positions = places.to_vector();
    const auto sums = totals.to_vector();
    for (int i = 0; i < rows; ++i) {
      const auto row = x.values.begin() + std::ptrdiff_t{i} * length;
      const auto top = std::max_element(row, row + length);
      ASSERT_EQ(is_found[i], i % 2 == 0);
      ASSERT_EQ(heights[i], *top);
      ASSERT_EQ(positions[i], top - row);
      ASSERT_EQ(sums[i], std::complex<float>(std::accumulate(row, row + length, 0.0F)));
    }
  }
}

TEST_P(GpuPlans, ASplitSumHasATail) {
  const Digits<float> x({100'010});
  for (const int offset : {0, 1}) {
    const double total = sum_over(100'003, [&](int i) { return x[offset + i]; });
    EXPECT_EQ(sum(x.array(slice(offset, offset + 100'003))).item(), total);
  }
}

TEST_P(GpuPlans, ColumnsOfAnyWidthAreSummed) {
  for (const auto& [rows, columns] :
       {std::pair{12'001, 3}, {5003, 20}, {3001, 50}, {401, 101}, {41, 3001}}) {
    const Digits<float> x({rows, columns});
    const auto total = [&, rows = rows](int j) {
      return sum_over(rows, [&](int i) { return x(i, j); });
    };
    EXPECT_THAT(sum(x.array, 0), HasValues(tabulate<float>(columns, total))) << columns;
  }
}

TEST_P(GpuPlans, ShortRowsAreUnrolled) {
  for (const int length : {6, 7}) {
    const Digits<float> x({6001, length});
    const auto total = [&](int i) { return sum_over(length, [&](int j) { return x(i, j); }); };
    EXPECT_THAT(
        x.array - sum(x.array, 1, keepdims),
        HasValues(tabulate<float>(6001, length, [&](int i, int j) { return x(i, j) - total(i); })));
  }
}

TEST_P(GpuPlans, TilesHaveRaggedEdges) {
  for (const auto& [rows, columns] : {std::pair{200, 172}, {201, 171}, {36, 1000}}) {
    const Digits<float> a({rows, columns}, 1);
    const Digits<float> b({columns, rows}, 2);
    EXPECT_THAT(a.array * 10 + transpose(b.array),
                HasValues(tabulate<float>(rows, columns,
                                          [&](int i, int j) { return a(i, j) * 10 + b(j, i); })));
  }
}

TEST_P(GpuPlans, TilesOfSeveralOperandsAreBatched) {
  const Digits<std::uint8_t> a({100, 9, 44}, 1);
  const Digits<std::int64_t> b({100, 9, 44}, 2);
  const auto expected = [&](int line, int k) {
    const int from = (k * 9 + line % 9) * 44 + line / 9;
    return a[from] + 10 * b[from];
  };
  EXPECT_THAT(transpose(a.array) + 10 * transpose(b.array),
              HasValues(tabulate<std::int64_t>(44 * 9, 100, expected)));
}

}  // namespace
}  // namespace kiln::test
