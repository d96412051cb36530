// What `legalise` leaves in a kernel, and what it does not.
#include "ir/legalise.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace kiln::ir {
namespace {

/// Stores a function of a loaded value.
Kernel mapping(DType type, const std::function<Value(Builder&, Value)>& function) {
  Builder builder;
  const Value x = builder.load(builder.add_buffer({}), type, builder.index(0));
  builder.store(builder.add_buffer({.written = true}), builder.index(0), function(builder, x));
  return builder.finish();
}

Kernel applying(Op op, DType type) {
  return mapping(type, [&](Builder& builder, Value x) {
    return builder.apply(op, x, info(op).arity > 1 ? x : Value{});
  });
}

int count(const Kernel& kernel, const std::function<bool(const Instruction&)>& matches) {
  int found = 0;
  walk(kernel.body, [&](const Instruction& instruction) { found += matches(instruction) ? 1 : 0; });
  return found;
}

int count(const Kernel& kernel, Op op) {
  return count(kernel, [&](const Instruction& instruction) { return instruction.op == op; });
}

int count(const Kernel& kernel, DType type) {
  return count(kernel, [&](const Instruction& instruction) {
    return std::ranges::count(instruction.results, type, &Value::type) > 0;
  });
}

int count(const Kernel& kernel, OpClass op_class) {
  return count(kernel, [&](const Instruction& instruction) {
    return info(instruction.op).op_class == op_class;
  });
}

Value through_every_structure(Builder& builder, Value x) {
  const auto twice = [&](const Values& values) {
    return Values{builder.apply(Op::add, values[0], values[0])};
  };
  const auto differs = [&](const Values& values) {
    return builder.apply(Op::not_equal, values[0], x);
  };
  Values carried =
      builder.loop(builder.index(0), builder.index(3), builder.index(1), {x},
                   [&](Value /*index*/, const Values& values) { return twice(values); });
  carried =
      builder.if_(differs(carried), [&] { return twice(carried); }, [&] { return Values{x}; });
  carried = builder.while_(carried, differs, twice);
  return builder.first_lane(builder.shuffle_xor(carried[0], 1));
}

TEST(Legalise, LeavesNoComplexOrHalfValueInAnyStructure) {
  for (const DType type : {DType::float16, DType::bfloat16, DType::complex64, DType::complex128}) {
    const Kernel kernel = legalise(mapping(type, through_every_structure), {});
    EXPECT_NO_THROW(verify(kernel));
    EXPECT_EQ(count(kernel, type), 0);
    EXPECT_EQ(count(kernel, OpClass::derived), 0);
    EXPECT_EQ(count(kernel, Op::shuffle_xor), is_complex(type) ? 2 : 1);
    EXPECT_EQ(count(kernel, Op::load), 1);
  }
}

TEST(Legalise, SelectingHalvesConvertsNothing) {
  const auto choose = [](Builder& builder, Value x) {
    const Value condition = builder.add_scalar(DType::bool_);
    return builder.apply(Op::select, condition, x, builder.add_scalar(x.type));
  };
  const Kernel kernel = legalise(mapping(DType::float16, choose), {});
  EXPECT_EQ(count(kernel, OpClass::native), 1);
  EXPECT_EQ(kernel.signature.scalars, (std::vector{DType::bool_, DType::uint16}));
}

TEST(Legalise, SinglePrecisionNeedsNoFloat64) {
  for (const Op op :
       {Op::sqrt, Op::expm1, Op::log1p, Op::sin, Op::tanh, Op::acosh, Op::atan, Op::pow}) {
    for (const DType type : {DType::bfloat16, DType::complex64}) {
      const Kernel kernel = legalise(applying(op, type), {.inline_math = true});
      EXPECT_NO_THROW(verify(kernel));
      EXPECT_EQ(count(kernel, DType::float64), 0) << info(op).name;
    }
  }
}

TEST(Legalise, InlinesMathOnlyWhenAskedAndCallsTheLibraryOnlyInABranch) {
  for (const Op op : {Op::exp, Op::expm1, Op::log, Op::log2, Op::tanh, Op::sin, Op::cos, Op::asin,
                      Op::acos, Op::atan, Op::erf, Op::pow, Op::hypot}) {
    const Kernel kernel = applying(op, DType::float64);
    EXPECT_EQ(to_string(legalise(kernel, {})), to_string(kernel));
    const Kernel inlined = legalise(kernel, {.inline_math = true});
    EXPECT_EQ(std::ranges::count(inlined.body.body, op, &Instruction::op), 0);
    EXPECT_EQ(count(inlined, OpClass::library), op == Op::sin || op == Op::cos ? 1 : 0);
    EXPECT_LE(count(inlined, Op::divide), 1);
  }
}

}  // namespace
}  // namespace kiln::ir
