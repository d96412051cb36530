// Reductions over every type and every choice of axes, against plain loops.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <string>

#include "ops/reference.hpp"

namespace kiln::test {
namespace {

using Group = std::vector<Number>;

Number total(const Group& group) { return std::accumulate(group.begin(), group.end(), Number(0)); }
Number average(const Group& group) { return total(group) / static_cast<long double>(group.size()); }

Number product(const Group& group) {
  return std::accumulate(group.begin(), group.end(), Number(1), std::multiplies());
}

Number variance(const Group& group) {
  Group squares;
  for (const Number number : group) squares.emplace_back(std::norm(number - average(group)));
  return average(squares);
}

bool by_real_part(Number a, Number b) { return a.real() < b.real(); }
auto least(const Group& group) { return std::ranges::min_element(group, by_real_part); }
auto most(const Group& group) { return std::ranges::max_element(group, by_real_part); }
auto zeros_in(const Group& group) { return std::ranges::count(group, Number(0)); }

struct Reducer {
  std::string name;
  AnyArray (*call)(const AnyArray& x, const Axes& axes);
  std::string_view results;  ///< For each type of `type_letters`; a dash is a TypeError.
  Number (*reference)(const Group& group);
};

#define REDUCER(name, results, ...)                                                    \
  Reducer {                                                                            \
    #name, [](const AnyArray& x, const Axes& axes) { return name(x, axes); }, results, \
        [](const Group& group) { return Number(__VA_ARGS__); }                         \
  }

const std::vector<Reducer>& reducers() {
  static const std::vector<Reducer> table = {
      REDUCER(sum, "lllllLLLLeEfdFD", total(group)),
      REDUCER(prod, "lllllLLLLeEfdFD", product(group)),
      REDUCER(min, "tbhilBHILeEfd--", *least(group)),
      REDUCER(max, "tbhilBHILeEfd--", *most(group)),
      REDUCER(argmin, "lllllllllllll--", least(group) - group.begin()),
      REDUCER(argmax, "lllllllllllll--", most(group) - group.begin()),
      REDUCER(any, "ttttttttttttttt", zeros_in(group) < std::ssize(group)),
      REDUCER(all, "ttttttttttttttt", zeros_in(group) == 0),
      REDUCER(mean, "dddddddddeEfdFD", average(group)),
      REDUCER(var, "dddddddddeEfdfd", variance(group)),
      REDUCER(stddev, "dddddddddeEfdfd", std::sqrt(variance(group))),
  };
  return table;
}

/// Small numbers, so that products stay exact, with one zero.
std::vector<Number> samples(DType type, std::size_t count) {
  std::mt19937 random(1);
  std::vector<Number> numbers;
  while (numbers.size() < count) {
    const long double size = is_bool(type) ? random() % 2 : 1 + random() % 2;
    const long double sign = random() % 2 == 0 || is_unsigned_integer(type) ? 1 : -1;
    numbers.push_back(stored_as(type, {sign * size, is_complex(type) ? size - 1 : 0}));
  }
  numbers[5] = 0;
  return numbers;
}

/// Checks every reduction of a (2, 3, 4) array over the axes whose bits are set.
void check_every_reduction(DType type, unsigned mask) {
  const Shape shape = {2, 3, 4};
  const std::vector<Number> numbers = samples(type, 24);
  std::vector<int> axes;
  Shape remaining;
  for (int axis = 0; axis < 3; ++axis) {
    (mask >> axis & 1U) != 0 ? axes.push_back(axis) : remaining.push_back(shape[axis]);
  }
  std::vector<Group> groups;
  for (int flat = 0; flat < 24; ++flat) {
    const std::array position = {flat / 12, flat / 4 % 3, flat % 4};
    std::size_t group = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if ((mask >> axis & 1U) == 0) group = group * shape[axis] + position.at(axis);
    }
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(numbers[flat]);
  }

  const AnyArray x = upload(type, shape, numbers);
  std::vector<AnyArray> results;
  for (const Reducer& reducer : reducers()) {
    if (reducer.results[static_cast<int>(type)] != '-') {
      results.push_back(reducer.call(x, axes));
    } else {
      KILN_EXPECT_ERROR(reducer.call(x, axes), TypeError, reducer.name + ": takes");
    }
  }
  eval(results);
  auto result = results.begin();
  for (const Reducer& reducer : reducers()) {
    const char letter = reducer.results[static_cast<int>(type)];
    if (letter == '-') continue;
    std::vector<Number> expected(groups.size());
    std::ranges::transform(groups, expected.begin(), reducer.reference);
    EXPECT_THAT(*result++, HasNumbers(type_of_letter(letter), remaining, expected, false))
        << reducer.name << " of " << type << " over " << Shape(axes);
  }
}

KILN_DEVICE_SUITE(Reductions);
class ReductionForms : public CpuTest {};

TEST_P(Reductions, EveryTypeMatchesPlainLoops) {
  for (const char letter : on_cpu() ? type_letters : "tbeF") {
    check_every_reduction(type_of_letter(letter), 0b101);
  }
}

TEST_P(Reductions, EveryChoiceOfAxesMatchesPlainLoops) {
  for (unsigned mask = 0; mask < 8; ++mask) {
    if (on_cpu() || mask == 0b001 || mask == 0b100 || mask == 0b111)
      check_every_reduction(DType::float32, mask);
  }
}

TEST_F(ReductionForms, AxesAndKeepdimsShapeTheResult) {
  const auto a = array<int>({{1, 2, 3}, {4, 5, 6}});
  EXPECT_THAT(sum(a), IsArray<std::int64_t>({}, {21}));
  EXPECT_THAT(sum(a, 0), IsArray<std::int64_t>({3}, {5, 7, 9}));
  EXPECT_THAT(sum(a, -1, keepdims), IsArray<std::int64_t>({2, 1}, {6, 15}));
  EXPECT_THAT(sum(a, {1, 0}), IsArray<std::int64_t>({}, {21}));
  EXPECT_THAT(sum(a, all_axes, keepdims), IsArray<std::int64_t>({1, 1}, {21}));
  EXPECT_THAT(sum(a, {}), IsArray<std::int64_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(argmax(a, 1, keepdims), IsArray<std::int64_t>({2, 1}, {2, 2}));
  EXPECT_THAT(argmax(transpose(flip(a, 0))), IsArray<std::int64_t>({}, {4}));
}

TEST_F(ReductionForms, VarianceTakesACorrection) {
  const auto a = array<double>({{1, 2}, {3, 8}});
  EXPECT_THAT(var(a, 0), IsArray<double>({2}, {1, 9}));
  EXPECT_THAT(var(a, 0, keepdims), IsArray<double>({1, 2}, {1, 9}));
  EXPECT_THAT(var(a, 0, {.correction = 1}), IsArray<double>({2}, {2, 18}));
  EXPECT_THAT(var(a, 0, {.correction = 1.5}, keepdims), IsArray<double>({1, 2}, {4, 36}));
  EXPECT_THAT(stddev(a, 0, keepdims, {.correction = 1.5}), IsArray<double>({1, 2}, {2, 6}));
  EXPECT_THAT(var(a, 0, {.correction = 2}), HasValues<double>({NAN, NAN}));
}

TEST_F(ReductionForms, VarianceSurvivesALargeMean) {
  EXPECT_THAT(var(array<float>({1e6 - 1, 1e6 + 1, 1e6 - 1, 1e6 + 1})), HasValues<float>({1}));
}

TEST_F(ReductionForms, AnInfinitePartLeavesTheMeanOfTheOther) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<std::complex<double>> values = {{infinity, 1}, {0, 3}};
  EXPECT_THAT(mean(from_host(values)), HasValues<std::complex<double>>({{infinity, 2}}));
}

TEST_F(ReductionForms, NarrowTypesAccumulateInWideOnes) {
  EXPECT_THAT(sum(full<std::int8_t>({1000}, -100)), HasValues<std::int64_t>({-100000}));
  EXPECT_THAT(prod(full<std::uint8_t>({5}, 200)), HasValues<std::uint64_t>({320'000'000'000}));
  EXPECT_THAT(sum(array<float16>({2048, 1, 1})), HasValues<float16>({2050}));
  EXPECT_THAT(stddev(array<float16>({-1000, 1000})), HasValues<float16>({1000}));
}

TEST_F(ReductionForms, EmptyAxesGiveIdentitiesOrErrors) {
  const auto none = zeros<float>({2, 0});
  EXPECT_THAT(sum(none, 1), HasValues<float>({0, 0}));
  EXPECT_THAT(prod(none, 1), HasValues<float>({1, 1}));
  EXPECT_THAT(any(none), HasValues<bool>({false}));
  EXPECT_THAT(all(none), HasValues<bool>({true}));
  EXPECT_THAT(mean(none), HasValues<float>({NAN}));
  EXPECT_THAT(var(none, 1), HasValues<float>({NAN, NAN}));
  EXPECT_THAT(max(none, 0), IsArray<float>({0}, {}));
  EXPECT_THAT(argmin(none, 0, keepdims), IsArray<std::int64_t>({1, 0}, {}));
  KILN_EXPECT_ERROR(min(none, 1), ValueError, "min: an array of shape (2, 0) has no elements");
  KILN_EXPECT_ERROR(argmax(none), ValueError, "argmax: an array of shape (2, 0) has no elements");
}

TEST_F(ReductionForms, BadAxesAreRefused) {
  const auto a = ones<float>({2, 3});
  KILN_EXPECT_ERROR(sum(a, 2), IndexError, "sum: axis 2 is out of range for an array of rank 2");
  KILN_EXPECT_ERROR(stddev(a, -3), IndexError, "stddev: axis -3 is out of range");
  KILN_EXPECT_ERROR(max(a, ~std::size_t{0}), IndexError, "max: axis");
  KILN_EXPECT_ERROR(mean(a, {1, -1}), ValueError, "mean: axis 1 is repeated in (1, -1)");
  KILN_EXPECT_ERROR(sum(sum(a), 0), IndexError, "rank 0");
  EXPECT_EQ(sum(a).item(), 6);
}

}  // namespace
}  // namespace kiln::test
