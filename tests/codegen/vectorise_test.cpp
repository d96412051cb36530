// The vectoriser keeps uniform work scalar and dense accesses dense, and its masks are exact.
#include "codegen/vectorise.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <numeric>

#include "codegen/kernel_runner.hpp"
#include "codegen/uniformity.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// For each row, `scale × Σ x`, as the CPU mapping lays out a reduction.
ir::Kernel row_sums(int lanes) {
  KernelWriter writer;
  const auto input = writer.input();
  const auto scale = writer.input();
  const auto output = writer.output();
  const Term length = writer.argument();
  const Term row = writer.term(writer.group_id());
  Value sum = writer.for_each(
      length, lanes, {writer.real(DType::float32, 0)}, [&](Term i, const Values& carried) {
        const Term x = writer.get(input, DType::float32, row * length + i);
        return Values{carried[0] + x * writer.get(scale, DType::float32, row)};
      })[0];
  for (int mask = lanes / 2; mask > 0; mask /= 2) {
    sum = writer.term(sum) + writer.shuffle_xor(sum, mask);
  }
  writer.set(output, row, writer.first_lane(sum));
  return writer.finish();
}

TEST(Vectorise, ARowReductionIsRightForEveryWidthAndLength) {
  for (const int lanes : {1, 2, 8, 64}) {
    const ir::Kernel kernel = row_sums(lanes);
    for (const std::int64_t length : {1, 7, 64, 131}) {
      std::vector<float> values(2 * length);
      std::iota(values.begin(), values.end(), 1.0F);
      std::vector<float> scales{1, 2};
      std::vector<float> sums(2);
      run_kernel(kernel, {{.lanes = lanes}, {values, scales, sums}, {length}, 2});
      const auto middle = values.begin() + length;
      EXPECT_THAT(sums, testing::ElementsAre(std::reduce(values.begin(), middle),
                                             2 * std::reduce(middle, values.end())));
    }
  }
}

TEST(Vectorise, ARowReductionNeedsNoVectorOfOffsets) {
  const ir::Kernel kernel = vectorise(row_sums(32), 32);
  std::vector<std::string> accesses;
  ir::walk(kernel.body, [&](const Instruction& instruction) {
    for (const Value result : instruction.results) {
      EXPECT_FALSE(result.lanes > 1 && result.type == DType::int64 && instruction.op != Op::lane_id)
          << to_string(kernel);
    }
    if (instruction.op != Op::load && instruction.op != Op::store) return;
    const bool masked = instruction.operands[1].lanes > 1;
    accesses.push_back(std::string(masked ? "masked " : "") +
                       (instruction.access.lane_stride == 4 ? "dense" : "scalar"));
  });
  EXPECT_THAT(accesses,
              testing::UnorderedElementsAre("dense", "scalar", "masked dense", "scalar", "scalar"));
}

TEST(Vectorise, ComparesConsecutiveIntegersExactlyWhereTheyWrap) {
  constexpr int lanes = 8;
  KernelWriter writer;
  const auto output = writer.output();
  const Term lane = writer.term(writer.lane_id());
  const Term value = writer.argument() + lane;
  const Term limit = writer.argument();
  writer.set(output, lane, value < limit);
  writer.set(output, lane + lanes, value >= limit);
  const ir::Kernel kernel = writer.finish();

  constexpr std::int64_t min = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t max = std::numeric_limits<std::int64_t>::max();
  const std::vector<std::int64_t> edges{min, min + 1,   min + 3, -9,      -8,      -1, 0, 1, 7, 8,
                                        9,   1LL << 32, max - 8, max - 7, max - 2, max};
  for (const std::int64_t base : edges) {
    for (const std::int64_t end : edges) {
      std::vector<std::uint8_t> expected(std::size_t{2} * lanes);
      for (std::uint64_t i = 0; i < lanes; ++i) {
        const bool less = static_cast<std::int64_t>(static_cast<std::uint64_t>(base) + i) < end;
        expected[less ? i : i + lanes] = 1;
      }
      std::vector<std::uint8_t> results(expected.size());
      run_kernel(kernel, {{.lanes = lanes}, {results}, {base, end}});
      ASSERT_EQ(results, expected) << base << " + lane < " << end;
    }
  }
}

TEST(Vectorise, InactiveLanesDoNotTrapOnOverflowingDivision) {
  constexpr std::int32_t min = std::numeric_limits<std::int32_t>::min();
  KernelWriter writer;
  const auto data = writer.output();
  const Term divisor = writer.argument(DType::int32);
  const Term lane = writer.term(writer.lane_id());
  const Term x = writer.get(data, DType::int32, lane);
  writer.when(x > min, [&] { writer.set(data, lane, x / divisor + x % divisor); });

  std::vector<std::int32_t> values{5, min, -6, min};
  run_kernel(writer.finish(), {{.lanes = 4}, {values}, {-1}});
  EXPECT_THAT(values, testing::ElementsAre(-5, min, 6, min));
}

TEST(Vectorise, DividesByTheLaneUnderAMaskThatDependsOnData) {
  KernelWriter writer;
  const auto data = writer.output();
  const Term lane = writer.term(writer.lane_id());
  const Term x = writer.get(data, DType::int64, lane);
  writer.when((x > 0) & not_equal(lane, 0), [&] { writer.set(data, lane, x / lane); });

  std::vector<std::int64_t> values{60, -60, 60, 60};
  run_kernel(writer.finish(), {{.lanes = 4}, {values}});
  EXPECT_THAT(values, testing::ElementsAre(60, -60, 30, 20));
}

TEST(Vectorise, ANarrowCounterWrapsBeforeItIsWidened) {
  KernelWriter writer;
  const Term lane = writer.term(writer.lane_id());
  const Term narrow = -((writer.argument() + lane).cast(DType::int8) << 1);
  writer.set(writer.output(), lane, narrow.cast(DType::int64));

  std::vector<std::int64_t> values(4);
  run_kernel(writer.finish(), {{.lanes = 4}, {values}, {62}});
  EXPECT_THAT(values, testing::ElementsAre(-124, -126, -128, 126));
}

TEST(Uniformity, CarriedValuesSettleOnTheWeakestClassThatReachesThem) {
  KernelWriter writer;
  const auto output = writer.output();
  const Term n = writer.argument();
  const Term lane = writer.term(writer.lane_id());
  const Values last = writer.loop(writer.index(0), n, writer.index(1), {n, lane * n, lane, n, n},
                                  [&](Value i, const Values& carried) {
                                    const auto at = [&](int k) { return writer.term(carried[k]); };
                                    return Values{at(0) + i, at(1) + n, at(2) * 2, at(4), at(1)};
                                  });
  const Values counted =
      writer.loop(writer.index(0), lane, writer.index(1), {n},
                  [&](Value, const Values& carried) { return Values{carried[0] + n}; });
  const Values results = ir::joined(last, counted);
  writer.store({.buffer = output}, n, results, {});

  const Uniformity uniformity(writer.finish());
  std::vector<Variation> classes;
  for (const Value result : results) classes.push_back(uniformity.of(result));
  using enum Variation;
  EXPECT_THAT(classes, testing::ElementsAre(uniform, linear, varying, varying, varying, varying));
}

}  // namespace
}  // namespace kiln::codegen
