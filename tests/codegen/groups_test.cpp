// What a group's items do together, and the memory and the axes that each has of its own.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <string>

#include "codegen/kernel_runner.hpp"
#include "kiln/error.hpp"
#include "support/fixture.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

constexpr std::int64_t groups = 2;
using Numbers = std::vector<std::int64_t>;

/// A kernel whose items each turn one number into several.
class ItemFunction : public KernelWriter {
 public:
  explicit ItemFunction(int items) : items_(items) {}

  Term item() { return term(item_id()); }
  Term number_given() { return get(input_, DType::int64, position()); }

  /// Returns the items' results, one item after another.
  Numbers run(std::string_view device, Numbers given, const Values& results) {
    const std::uint32_t buffer = output();
    for (std::int64_t i = 0; i < std::ssize(results); ++i) {
      set(buffer, position() * std::ssize(results) + i,
          apply(Op::convert, DType::int64, results[i]));
    }
    Numbers all(given.size() * results.size());
    run_kernel(
        finish(),
        {.shape = {.items = items_}, .buffers = {given, all}, .groups = groups, .device = device});
    return all;
  }

 private:
  Term position() { return term(group_id()) * items_ + item(); }

  int items_;
  std::uint32_t input_ = input();
};

Numbers random_numbers(int items, int limit) {
  std::mt19937 random(items);
  Numbers numbers(groups * items);
  for (std::int64_t& number : numbers)
    number = static_cast<std::int64_t>(random() % (2 * limit)) - limit;
  return numbers;
}

void expect_folds(std::string_view device, int items, bool scans) {
  ItemFunction function(items);
  const Term x = function.number_given();
  const Term sum = function.term(function.group_reduce(Op::add, x));
  // The results are uniform, so a loop around further ones may depend on them.
  const Values repeated = function.loop(
      function.index(0), (sum & 1) + 2, function.index(1), {x.cast(DType::float32)},
      [&](Value, const Values& value) {
        return Values{function.term(function.group_reduce(Op::maximum, value[0])) - value[0]};
      });
  Values results = {sum,
                    function.group_reduce(Op::minimum, x.cast(DType::int8)),
                    function.group_reduce(Op::bit_or, equal(x, 3)),
                    function.group_reduce(Op::bit_and, x > -95),
                    function.group_broadcast(x.cast(DType::float16), function.index(items / 2)),
                    repeated[0]};
  if (scans) {
    results.push_back(function.group_scan(Op::add, x.cast(DType::float64)));
    results.push_back(function.group_scan(Op::maximum, x.cast(DType::int16)));
  }

  const Numbers given = random_numbers(items, 100);
  Numbers expected;
  for (auto first = given.begin(); first != given.end(); first += items) {
    const Numbers own(first, first + items);
    const std::int64_t total = std::accumulate(own.begin(), own.end(), std::int64_t{0});
    Numbers flipped = own;
    for (int round = 0; round < (total & 1) + 2; ++round) {
      const std::int64_t highest = std::ranges::max(flipped);
      for (std::int64_t& value : flipped) value = highest - value;
    }
    Numbers before = {0, INT16_MIN};
    for (int i = 0; i < items; ++i) {
      const std::int64_t lowest = std::ranges::min(own);
      expected.insert(expected.end(), {total, lowest, std::ranges::count(own, 3) > 0, lowest > -95,
                                       own[items / 2], flipped[i]});
      if (scans) expected.insert(expected.end(), before.begin(), before.end());
      before = {before[0] + own[i], std::max(before[1], own[i])};
    }
  }
  EXPECT_EQ(function.run(device, given, results), expected) << items << " items";
}

class Groups : public testing::TestWithParam<std::string> {};
KILN_ON_EVERY_DEVICE(Groups);

TEST_P(Groups, FoldWholeWarps) { expect_folds(GetParam(), 96, true); }
TEST_P(Groups, FoldAnyNumberOfItems) { expect_folds(GetParam(), 50, true); }

TEST(CpuGroups, FoldGroupsOfEverySize) {
  for (const int items : {1, 3, 8, 16, 37, 256}) {
    expect_folds("cpu", items, true);
    expect_folds("cpu", items, false);
  }
}

TEST(CpuGroups, RefuseAFoldThatSomeItemsMiss) {
  ItemFunction function(8);
  const Values result = function.if_(
      function.item() < 3, [&] { return Values{function.group_reduce(Op::add, function.item())}; },
      [&] { return Values{function.item()}; });
  EXPECT_THAT(
      [&] { function.run("cpu", Numbers(groups * 8), result); },
      testing::ThrowsMessage<ValueError>(testing::HasSubstr("a group operation lies in a branch")));
}

TEST_P(Groups, ItemsHaveArraysOfTheirOwn) {
  constexpr int items = 20;
  ItemFunction function(items);
  const Term x = function.number_given();
  const std::uint32_t own = function.add_buffer({ir::Space::item, true, 8 * 4});
  function.loop(function.index(0), function.index(8), function.index(1), {},
                [&](Value i, const Values&) {
                  function.set(own, i, (x * i).cast(DType::int32));
                  return Values{};
                });
  function.set(own, function.index(3), function.integer(DType::int16, 0));
  function.barrier();
  const Values results = {function.get(own, DType::int32, x & 7),
                          function.get(own, DType::int32, function.index(5)),
                          function.get(own, DType::uint8, function.index(8))};

  const Numbers given = random_numbers(items, 100);
  Numbers expected;
  for (const std::int64_t number : given) {
    expected.insert(expected.end(), {(number & 7) == 1 ? number & 0xFFFF : number * (number & 7),
                                     number * 5, number * 2 & 0xFF});
  }
  EXPECT_EQ(function.run(GetParam(), given, results), expected);
}

TEST(CpuGroups, HaveSeveralAxes) {
  for (const auto& [width, height] :
       {std::pair{16, 4}, {8, 3}, {12, 5}, {3, 7}, {64, 2}, {20, 1}}) {
    const int items = width * height;
    ItemFunction function(items);
    const std::uint32_t tile = function.local(items * 8);
    const Term column = function.item() % width;
    const Term row = function.item() / width;
    function.set(tile, column * height + row, function.number_given());
    function.barrier();
    const Values results = {function.get(tile, DType::int64, row * width + column), row, column,
                            function.item() & 7, function.item() >> 3};

    const Numbers given = random_numbers(items, 100);
    Numbers expected;
    for (std::int64_t i = 0; i < groups * items; ++i) {
      const std::int64_t item = i % items;
      expected.insert(expected.end(), {given[i - item + item % height * width + item / height],
                                       item / width, item % width, item & 7, item >> 3});
    }
    EXPECT_EQ(function.run("cpu", given, results), expected) << width << " x " << height;
  }
}

template <class T>
void add_bit_results(ItemFunction& function, Values& results) {
  const Term x = function.number_given().cast(dtype_of<T>);
  results.insert(results.end(), {x.apply(Op::population_count), x.apply(Op::leading_zeros),
                                 x.apply(Op::multiply_high, ~x).cast(DType::int64)});
}

template <class T>
void add_bit_answers(std::int64_t number, Numbers& expected) {
  const auto x = static_cast<T>(number);
  const auto bits = static_cast<std::make_unsigned_t<T>>(x);
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  const Wide product = Wide{x} * Wide{static_cast<T>(~x)};
  expected.insert(expected.end(), {std::popcount(bits), std::countl_zero(bits),
                                   static_cast<std::int64_t>(product >> 8 * sizeof(T))});
}

template <class... T>
void expect_bit_operations(std::string_view device) {
  constexpr int items = 32;
  ItemFunction function(items);
  Values results;
  (add_bit_results<T>(function, results), ...);
  Numbers given = {0, -1, 1, INT64_MIN, INT32_MIN};
  std::mt19937_64 random(1);
  while (given.size() < groups * items)
    given.push_back(static_cast<std::int64_t>(random()) >> given.size());
  Numbers expected;
  for (const std::int64_t number : given) (add_bit_answers<T>(number, expected), ...);
  EXPECT_EQ(function.run(device, given, results), expected);
}

TEST_P(Groups, CountBitsAndMultiplyHigh) {
  expect_bit_operations<std::int8_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                        std::uint64_t>(GetParam());
}

}  // namespace
}  // namespace kiln::codegen
