// The builder shares, hoists and folds values, and never in a way that changes a result.
#include "ir/builder.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>

#include "ir/term.hpp"

namespace kiln::ir {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

void collect_depths(const Region& region, Op op, int depth, std::vector<int>& depths) {
  for (const Instruction& instruction : region.body) {
    if (instruction.op == op) depths.push_back(depth);
    for (const Region& inner : instruction.regions) collect_depths(inner, op, depth + 1, depths);
  }
}

/// How many regions enclose each `op`, in program order.
std::vector<int> depths(const Kernel& kernel, Op op) {
  verify(kernel);
  std::vector<int> found;
  collect_depths(kernel.body, op, 0, found);
  return found;
}

class Building : public testing::Test {
 protected:
  Term term(Value value) { return {builder, value}; }
  Term integer(DType type, std::int64_t value) { return term(builder.integer(type, value)); }
  void keep(Value value) { builder.store(output, n, value); }

  void repeat(const std::function<void(Term)>& body, Hoisting hoisting = Hoisting::arithmetic) {
    const auto step = [&](Value index, const Values& /*carried*/) {
      body(term(index));
      return Values{};
    };
    builder.loop(builder.index(0), n, builder.index(1), {}, step, hoisting);
  }

  void maybe(const std::function<void()>& body) {
    builder.if_(n > 0, [&] {
      body();
      return Values{};
    });
  }

  Builder builder;
  const std::uint32_t input = builder.add_buffer({});
  const std::uint32_t output = builder.add_buffer({.written = true});
  const Term n = term(builder.add_scalar(DType::int64));
  const Term x = term(builder.add_scalar(DType::float32));
};

TEST_F(Building, SharesEqualValuesOnly) {
  EXPECT_EQ(Value(x * x + 1.0), Value(x * x + 1.0));
  EXPECT_NE(Value(x - 1.0), Value(1.0 - x));
  EXPECT_NE(builder.real(DType::float32, 0.0), builder.real(DType::float32, -0.0));
  EXPECT_NE(builder.integer(DType::int32, 1), builder.integer(DType::uint32, 1));
}

TEST_F(Building, SharesLoadsUnlessTheBufferIsWritten) {
  EXPECT_EQ(builder.load(input, DType::int8, n), builder.load(input, DType::int8, n));
  EXPECT_NE(builder.load(input, DType::int8, n), builder.load(input, DType::int8, n, n > 0));
  EXPECT_NE(builder.load(output, DType::int8, n), builder.load(output, DType::int8, n));
}

TEST_F(Building, DoesNotShareAValueFromAClosedRegion) {
  maybe([&] { keep(x * x); });
  keep(x * x);
  EXPECT_THAT(depths(builder.finish(), Op::multiply), ElementsAre(1, 0));
}

TEST_F(Building, HoistsArithmeticAsFarAsItsOperandsAllow) {
  repeat([&](Term i) {
    repeat([&](Term j) {
      keep(x * x);
      keep(i * i);
      keep(i * j);
    });
  });
  EXPECT_THAT(depths(builder.finish(), Op::multiply), ElementsAre(0, 1, 2));
}

TEST_F(Building, HoistsNothingOutOfABranch) {
  maybe([&] { repeat([&](Term) { keep(100 / n); }, Hoisting::loads); });
  EXPECT_THAT(depths(builder.finish(), Op::quotient), ElementsAre(1));
}

TEST_F(Building, KeepsADivisionThatMayTrapInALoopThatMayNotRun) {
  repeat([&](Term) { keep(100 / n); }, Hoisting::arithmetic);
  repeat([&](Term) { keep(n / 100); }, Hoisting::arithmetic);
  EXPECT_THAT(depths(builder.finish(), Op::quotient), ElementsAre(1, 0));
}

TEST_F(Building, HoistsReadOnlyLoadsWhereTheLoopAllowsIt) {
  repeat([&](Term) { keep(builder.load(input, DType::int8, n)); }, Hoisting::loads);
  repeat([&](Term) { keep(builder.load(input, DType::int16, n)); }, Hoisting::arithmetic);
  repeat([&](Term) { keep(builder.load(output, DType::int8, n)); }, Hoisting::loads);
  EXPECT_THAT(depths(builder.finish(), Op::load), ElementsAre(0, 1, 1));
}

TEST_F(Building, FoldsIntegersInTheirOwnType) {
  EXPECT_EQ(builder.as_integer(integer(DType::int8, 100) + 100), -56);
  EXPECT_EQ(builder.as_integer(integer(DType::uint8, 3) - 4), 255);
  EXPECT_EQ(builder.as_integer(integer(DType::int64, -1) < 0), 1);
  EXPECT_EQ(builder.as_integer(integer(DType::uint64, -1) < 1), 0);
  EXPECT_EQ(builder.as_integer(integer(DType::int16, -2).cast(DType::uint32)), 0xFFFFFFFE);
}

TEST_F(Building, LeavesUndefinedDivisionsUnfolded) {
  const Term lowest = integer(DType::int64, std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(builder.as_integer(lowest / -1), std::nullopt);
  EXPECT_EQ(builder.as_integer(integer(DType::int64, 1) / 0), std::nullopt);
}

TEST_F(Building, AppliesIdentitiesToIntegersButNotToFloats) {
  EXPECT_EQ(Value((0 + n) * 1), Value(n));
  EXPECT_EQ(builder.as_integer(n * 0), 0);
  EXPECT_NE(Value(x + 0.0), Value(x));  // -0 + 0 is +0.
  EXPECT_NE(Value(x * 0.0), builder.real(DType::float32, 0));
}

TEST_F(Building, TakesOneSideOfAKnownBranch) {
  const Values taken =
      builder.if_(builder.boolean(false), [&] { return Values{x * x}; }, [&] { return Values{x}; });
  EXPECT_THAT(taken, ElementsAre(Value(x)));
}

TEST_F(Building, RemovesWhatHasNoEffect) {
  repeat([&](Term i) { builder.load(output, DType::int8, i); });
  maybe([&] {
    builder.atomic(ir::Atomic::add, {.buffer = output}, n, builder.integer(DType::int32, 1));
  });
  const Kernel kernel = builder.finish();
  EXPECT_THAT(depths(kernel, Op::loop), IsEmpty());
  EXPECT_THAT(depths(kernel, Op::atomic), ElementsAre(1));
}

}  // namespace
}  // namespace kiln::ir
