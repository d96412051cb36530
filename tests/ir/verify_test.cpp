// The verifier accepts what a builder makes, and names each way of breaking it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "ir/term.hpp"

namespace kiln::ir {
namespace {

/// Sums a buffer in a loop, halves the sum while it is large, and stores it if it is positive.
Kernel sample() {
  Builder builder;
  const auto input = builder.add_buffer({});
  const auto output = builder.add_buffer({.written = true});
  const auto term = [&](Value value) { return Term(builder, value); };
  const Values sum =
      builder.loop(builder.index(0), builder.add_scalar(DType::int64), builder.index(4),
                   {builder.real(DType::float32, 0)}, [&](Value offset, const Values& carried) {
                     return Values{term(carried[0]) + builder.load(input, DType::float32, offset)};
                   });
  const Values halved = builder.while_(
      sum, [&](const Values& carried) { return term(carried[0]) > 9.0; },
      [&](const Values& carried) { return Values{term(carried[0]) / 2.0}; });
  builder.if_(term(halved[0]) > 0.0, [&] {
    builder.store(output, builder.index(0), halved[0]);
    return Values{};
  });
  return builder.finish();
}

Instruction* find(Region& region, Op op) {
  for (Instruction& instruction : region.body) {
    if (instruction.op == op) return &instruction;
    for (Region& inner : instruction.regions) {
      if (Instruction* found = find(inner, op)) return found;
    }
  }
  return nullptr;
}

class Verify : public testing::Test {
 protected:
  Instruction& first(Op op) { return *find(kernel.body, op); }

  void expect_refusal(const std::string& culprit, const std::string& rule) const {
    EXPECT_THAT([&] { verify(kernel); },
                testing::ThrowsMessage<std::logic_error>(testing::AllOf(
                    testing::StartsWith("verify: " + culprit), testing::HasSubstr(rule))));
  }

  Kernel kernel = sample();
};

TEST_F(Verify, AcceptsAMappedKernel) { EXPECT_NO_THROW(verify(kernel)); }

TEST_F(Verify, AcceptsALogicalKernelAndChecksItsCombiner) {
  Builder builder;
  const auto output = builder.add_buffer({.written = true});
  const Value extent = builder.add_scalar(DType::int64);
  builder.parallel({extent}, [&](const Values& row) {
    const Values sum = builder.reduce(
        {extent}, {builder.index(0)}, [](const Values& column) { return column; },
        [&](const Values& pair) { return Values{builder.apply(Op::add, pair[0], pair[1])}; });
    builder.store(output, row[0], sum[0]);
  });
  kernel = builder.finish();
  EXPECT_NO_THROW(verify(kernel));
  first(Op::reduce).regions.back().parameters.pop_back();
  expect_refusal("reduce", "wrong parameters");
}

TEST_F(Verify, RefusesAUseBeforeTheDefinition) {
  std::ranges::reverse(first(Op::loop).regions.front().body);
  expect_refusal("add", "not defined there");
}

TEST_F(Verify, RefusesAValueOutsideItsRegion) {
  first(Op::store).operands.back() = first(Op::load).results.front();
  expect_refusal("store", "not defined there");
}

TEST_F(Verify, RefusesALoopThatUsesItsOwnResult) {
  first(Op::add).operands.front() = first(Op::loop).results.front();
  expect_refusal("add", "not defined there");
}

TEST_F(Verify, RefusesASecondDefinition) {
  first(Op::divide).results = first(Op::add).results;
  expect_refusal("divide", "defined twice");
}

TEST_F(Verify, RefusesAUseAsAnotherType) {
  first(Op::store).operands.back().type = DType::int32;
  expect_refusal("store", "another type");
}

TEST_F(Verify, RefusesAMissingOperand) {
  first(Op::add).operands.pop_back();
  expect_refusal("add", "number of operands");
}

TEST_F(Verify, RefusesMixedOperands) {
  first(Op::add).operands.back() = first(Op::scalar).results.front();
  expect_refusal("add", "differ in type");
}

TEST_F(Verify, RefusesAnIntegerOperationOnFloats) {
  first(Op::divide).op = Op::quotient;
  expect_refusal("quotient", "does not take this type");
}

TEST_F(Verify, RefusesAResultWithOtherLanes) {
  first(Op::add).results.front().lanes = 8;
  expect_refusal("add", "wrong type or lanes");
}

TEST_F(Verify, RefusesAMissingYield) {
  first(Op::loop).regions.front().yields.clear();
  expect_refusal("loop", "wrong yields");
}

TEST_F(Verify, RefusesAWhileConditionThatIsNoBool) {
  Region& condition = first(Op::while_).regions.front();
  condition.yields = condition.parameters;
  expect_refusal("while_", "wrong yields");
}

TEST_F(Verify, RefusesAnIfConditionThatIsNoBool) {
  first(Op::if_).operands = first(Op::loop).results;
  expect_refusal("if_", "one scalar bool");
}

TEST_F(Verify, RefusesAWriteToAReadOnlyBuffer) {
  first(Op::store).access.buffer = 0;
  expect_refusal("store", "not marked as written");
}

TEST_F(Verify, RefusesABufferThatTheSignatureLacks) {
  first(Op::load).access.buffer = 2;
  expect_refusal("load", "no such buffer");
}

TEST_F(Verify, RefusesAScalarThatTheSignatureLacks) {
  kernel.signature.scalars.clear();
  expect_refusal("scalar", "no such scalar");
}

TEST_F(Verify, RefusesAShuffleFromBeyondTheLastLane) {
  Builder builder;
  builder.store(builder.add_buffer({.written = true}), builder.index(0),
                builder.shuffle_xor(builder.lane_id(20), 4));
  kernel = builder.finish();
  expect_refusal("shuffle_xor", "a lane that is not there");
}

TEST_F(Verify, RefusesAtomicsThatNoDeviceHas) {
  const auto build = [&](Space space, Atomic kind, DType type) {
    Builder builder;
    const Access access{.buffer = builder.add_buffer({space, true, 8})};
    builder.atomic(kind, access, builder.index(0), builder.integer(type, 1));
    kernel = builder.finish();
  };
  build(Space::global, Atomic::add, DType::int16);
  expect_refusal("atomic", "32 or 64 bits");
  build(Space::local, Atomic::bit_or, DType::float32);
  expect_refusal("atomic", "does not take this type");
  build(Space::item, Atomic::add, DType::int32);
  expect_refusal("atomic", "takes no atomics");
}

TEST_F(Verify, RefusesAGroupFoldThatMindsItsOrder) {
  Builder builder;
  builder.store(builder.add_buffer({.written = true}), builder.index(0),
                builder.group_scan(Op::subtract, builder.item_id()));
  kernel = builder.finish();
  expect_refusal("group_scan", "cannot fold");
}

}  // namespace
}  // namespace kiln::ir
