// Random index arithmetic gives each item its own answer, in regular rows and in all others.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <random>

#include "codegen/kernel_runner.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

constexpr int items = 64;
constexpr std::int64_t groups = 6;
constexpr int step_count = 10;

/// One operation on an earlier value and a launch argument.
struct Step {
  int kind = 0;
  int operand = 0;
};

template <class T>
constexpr T wrapped(std::uint64_t bits) {
  return static_cast<T>(bits);
}

template <class T>
T on_host(Step step, T x, T limit) {
  const auto bits = static_cast<std::uint64_t>(x);
  const T divisor = static_cast<T>((limit & 127) + 1);
  const auto floored = static_cast<T>(x % divisor + (std::cmp_less(x % divisor, 0) ? divisor : 0));
  switch (step.kind) {
    case 0: return wrapped<T>(bits + limit);
    case 1: return wrapped<T>(limit - bits);
    case 2: return wrapped<T>(bits * 3);
    case 3: return std::min(x, limit);
    case 4: return std::max(x, limit);
    case 5: return x < limit ? x : limit;
    case 6: return limit <= x ? wrapped<T>(bits - limit) : x;
    case 7: return x == limit ? 5 : x;
    case 8: return x / divisor;
    default: return floored;
  }
}

Term in_kernel(Step step, Term x, Term limit) {
  const Term divisor = (limit & 127) + 1;
  switch (step.kind) {
    case 0: return x + limit;
    case 1: return limit - x;
    case 2: return x * 3;
    case 3: return x.apply(Op::minimum, limit);
    case 4: return limit.apply(Op::maximum, x);
    case 5: return select(x < limit, x, limit);
    case 6: return select(limit <= x, x - limit, x);
    case 7: return select(equal(x, limit), 5, x);
    case 8: return x / divisor;
    default: return x.apply(Op::remainder, divisor);
  }
}

template <class T>
void check_program(unsigned seed) {
  constexpr DType type = dtype_of<T>;
  std::mt19937 random(seed);
  std::vector<Step> steps;
  KernelWriter writer;
  const Term position = writer.term(writer.group_id()) * items + writer.item_id();
  const std::uint32_t output = writer.output();
  std::vector<Term> values = {position.cast(type) + writer.argument(type)};
  for (int i = 0; i < step_count; ++i) {
    steps.push_back({static_cast<int>(random() % 10), static_cast<int>(random() % values.size())});
    values.push_back(in_kernel(steps.back(), values[steps.back().operand], writer.argument(type)));
    // Only what steers an access is specialised.
    const Term wide = values.back().cast(DType::int64);
    writer.store(output, (position * step_count + i) * 8, wide, not_equal(wide, 1000));
  }
  const Source source = emit(writer.finish(), {.items = items}, target_of("cpu"));

  constexpr std::array<T, 3> origins = {0, std::numeric_limits<T>::max() - 100, wrapped<T>(-100)};
  for (int round = 0; round < 30; ++round) {
    std::vector<std::int64_t> scalars;
    for (int i = 0; i <= step_count; ++i) {
      const auto origin = static_cast<std::uint64_t>(origins.at(random() % 2 == 0 ? round % 3 : 0));
      scalars.push_back(wrapped<T>(origin + random() % (i == 0 ? 50 : 500)));
    }
    std::vector<std::int64_t> expected;
    for (std::int64_t i = 0; i < groups * items; ++i) {
      std::vector<T> known = {wrapped<T>(static_cast<std::uint64_t>(scalars[0]) + i)};
      for (const Step step : steps) {
        known.push_back(
            on_host<T>(step, known[step.operand], static_cast<T>(scalars[known.size()])));
        expected.push_back(known.back());
      }
    }
    std::vector<std::int64_t> results(expected.size(), 1000);
    run_kernel(source, {.buffers = {results}, .scalars = scalars, .groups = groups});
    ASSERT_EQ(results, expected) << "seed " << seed << ", round " << round;
  }
}

TEST(RegularRows, RandomIndexArithmeticMatchesTheHost) {
  for (unsigned seed = 0; seed < 16; seed += 4) {
    check_program<std::int32_t>(seed);
    check_program<std::uint32_t>(seed + 1);
    check_program<std::int64_t>(seed + 2);
    check_program<std::uint64_t>(seed + 3);
  }
}

TEST(RegularRows, AGuardedCopyAtA32BitIndexHasPlainLoads) {
  KernelWriter writer;
  const Term position =
      (writer.term(writer.group_id()) * items + writer.item_id()).cast(DType::int32);
  const std::uint32_t input = writer.input();
  writer.when(position < writer.argument(DType::int32), [&] {
    const Term wide = position.cast(DType::int64);
    writer.set(writer.output(), wide, writer.get(input, DType::float32, wide));
  });
  const Source source = emit(writer.finish(), {.items = items}, {.vector_bytes = 32});
  EXPECT_NE(source.text.find("load <16 x float>"), std::string::npos) << source.text;
}

TEST(RegularRows, ItemsThatStrideThroughARangeVisitEachIndexOnce) {
  KernelWriter writer;
  const std::uint32_t counts = writer.output();
  const Term begin = writer.argument();
  const Term first = begin + (writer.term(writer.group_id()) * items + writer.item_id()) * 2;
  writer.loop(first, writer.argument(), writer.index(2 * groups * items), {},
              [&](Value i, const Values&) {
                writer.set(counts, i - begin, writer.get(counts, DType::int32, i - begin) + 1);
                return Values{};
              });
  const Source source = emit(writer.finish(), {.items = items}, target_of("cpu"));
  for (const std::int64_t start : {INT64_MIN, std::int64_t{-40}, std::int64_t{7}}) {
    for (const int length : {0, 1, 30, 31, 32, 768, 799, 2000}) {
      std::vector<std::int32_t> visits(2048);
      run_kernel(source,
                 {.buffers = {visits}, .scalars = {start, start + length}, .groups = groups});
      std::vector<std::int32_t> expected(visits.size());
      for (int i = 0; i < length; i += 2) expected[i] = 1;
      ASSERT_EQ(visits, expected) << start << " + " << length;
    }
  }
}

}  // namespace
}  // namespace kiln::codegen
