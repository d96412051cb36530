// What emit says about a launch, what it refuses, and the corners of the CPU's arithmetic.
#include "codegen/emit.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "codegen/kernel_runner.hpp"
#include "kiln/error.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Target small_gpu{.dialect = Dialect::opencl, .has_float64 = false, .local_bytes = 1024};

ir::Kernel through_local_memory(DType type, std::int64_t local_bytes) {
  KernelWriter writer;
  const auto shared = writer.local(local_bytes);
  const auto output = writer.output();
  writer.argument(DType::bool_);
  const Term item = writer.term(writer.item_id());
  writer.set(shared, item, writer.argument(type));
  writer.barrier();
  writer.set(output, item, writer.get(shared, type, item ^ 1));
  return writer.finish();
}

TEST(Emit, DescribesTheLaunch) {
  const ir::Kernel kernel = through_local_memory(DType::float16, 100);
  const Source gpu = emit(kernel, {.items = 32}, small_gpu);
  EXPECT_EQ(gpu.buffer_count, 1);
  EXPECT_THAT(gpu.scalar_bytes, ElementsAre(1, 2));
  EXPECT_EQ(gpu.local_bytes, 100);
  EXPECT_EQ(gpu.group_size, 32);
  // Nothing but the kernel's own buffer: an item's id is computed again after the barrier.
  EXPECT_EQ(emit(kernel, {.items = 32}, {}).local_bytes, 128);
}

TEST(Emit, RefusesWhatTheDeviceLacks) {
  EXPECT_THAT([] { emit(through_local_memory(DType::float64, 64), {.items = 8}, small_gpu); },
              ThrowsMessage<DeviceError>(HasSubstr("no float64")));
  EXPECT_THAT([] { emit(through_local_memory(DType::int8, 1025), {.items = 8}, small_gpu); },
              ThrowsMessage<DeviceError>(HasSubstr("1025 bytes of local memory")));
  EXPECT_THAT([] { emit({}, {.lanes = 8}, small_gpu); },
              ThrowsMessage<DeviceError>(HasSubstr("only a CPU")));
}

TEST(Emit, RefusesABarrierThatSomeItemsMayMiss) {
  for (const Dialect dialect : {Dialect::llvm, Dialect::opencl, Dialect::cuda}) {
    KernelWriter branch;
    branch.when(branch.term(branch.item_id()) < 3, [&] { branch.barrier(); });
    EXPECT_THAT([&] { emit(branch.finish(), {.items = 8}, {.dialect = dialect}); },
                ThrowsMessage<ValueError>(HasSubstr("a barrier lies in a branch")));

    KernelWriter loop;
    loop.loop(loop.index(0), loop.item_id(), loop.index(1), {}, [&](Value, const Values&) {
      loop.barrier();
      return Values{};
    });
    EXPECT_THAT([&] { emit(loop.finish(), {.items = 8}, {.dialect = dialect}); },
                ThrowsMessage<ValueError>(HasSubstr("a barrier lies in a loop")));
  }
}

TEST(CpuArithmetic, MinimumAndMaximumPropagateNaNFromEitherSide) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  KernelWriter writer;
  const auto input = writer.input();
  const auto output = writer.output();
  const Term lane = writer.term(writer.lane_id());
  const Term a = writer.get(input, DType::float32, lane);
  const Term b = writer.get(input, DType::float32, lane + 4);
  writer.set(output, lane, a.apply(Op::minimum, b));
  writer.set(output, lane + 4, a.apply(Op::maximum, b));
  writer.set(output, lane + 8, a.apply(Op::maximum, 2.0));
  writer.set(output, lane + 12, a.apply(Op::minimum, double{nan}));

  std::vector<float> operands{1, 4, nan, 1, 3, 2, 1, nan};
  std::vector<float> results(16);
  run_kernel(writer.finish(), {{.lanes = 4}, {operands, results}});
  const std::vector<float> expected{1, 2, nan, nan, 3,   4,   nan, nan,
                                    2, 4, nan, 2,   nan, nan, nan, nan};
  EXPECT_THAT(results, testing::Pointwise(testing::NanSensitiveFloatEq(), expected));
}

TEST(CpuArithmetic, IntegerDivisionIsExactAtTheEndsOfEachRange) {
  for (const DType type :
       {DType::int8, DType::uint8, DType::int16, DType::uint16, DType::int32, DType::uint32}) {
    const std::int64_t span = std::int64_t{1} << 8 * itemsize(type);
    const std::int64_t low = is_signed_integer(type) ? -span / 2 : 0;
    const std::int64_t high = low + span - 1;
    const std::vector<std::int64_t> edges{low,      low + 1,  low / 3,      1,        3,
                                          high / 3, high / 2, high / 2 + 1, high - 1, high};
    std::vector<std::int64_t> pairs;
    std::vector<std::int64_t> expected;
    for (const std::int64_t a : edges) {
      for (const std::int64_t b : edges) {
        if (b == 0) continue;
        pairs.insert(pairs.end(), {a, b});
        expected.insert(expected.end(), {a / b, a % b});
      }
    }

    KernelWriter writer;
    const auto data = writer.output();
    writer.for_each(writer.argument(), 8, [&](Term i) {
      const Term a = writer.get(data, DType::int64, 2 * i).cast(type);
      const Term b = writer.get(data, DType::int64, 2 * i + 1).cast(type);
      writer.set(data, 2 * i, (a / b).cast(DType::int64));
      writer.set(data, 2 * i + 1, (a % b).cast(DType::int64));
    });
    run_kernel(writer.finish(), {{.lanes = 8}, {pairs}, {std::ssize(pairs) / 2}});
    EXPECT_EQ(pairs, expected) << type;
  }
}

TEST(CpuArithmetic, FloatConstantsKeepEveryBit) {
  const std::vector<std::uint32_t> bits{0x80000000, 0x00000001, 0x3DCCCCCD, 0xFF800000, 0x7FA00001};
  KernelWriter writer;
  const auto output = writer.output();
  for (std::int64_t i = 0; i < std::ssize(bits); ++i) {
    writer.set(output, writer.index(i), writer.constant_bits(DType::float32, bits[i]));
  }
  std::vector<std::uint32_t> results(bits.size());
  run_kernel(writer.finish(), {{.lanes = 1}, {results}});
  EXPECT_EQ(results, bits);
}

TEST(CpuArithmetic, AProductIsRoundedBeforeItIsAdded) {
  KernelWriter writer;
  const auto data = writer.output();
  const Term lane = writer.term(writer.lane_id());
  const Term x = writer.get(data, DType::float32, lane);
  writer.set(data, lane, x * x - 1.0);
  std::vector<float> values(8, 1 + 0x1p-12F);
  run_kernel(writer.finish(), {{.lanes = 8}, {values}});
  EXPECT_THAT(values, testing::Each(0x1p-11F));  // Fused, it would be 0x1p-11 + 0x1p-24.
}

TEST(CpuArithmetic, ALibraryCallGivesAnElementTheSameBitsInAnyCompany) {
  std::vector<double> inputs(203);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = i % 5 == 0 ? 1e17 + 1e3 * static_cast<double>(i) : 0.37 * static_cast<double>(i);
  }
  const auto compute = [&](int lanes) {
    KernelWriter writer;
    const auto input = writer.input();
    const auto output = writer.output();
    writer.for_each(writer.argument(), lanes, [&](Term i) {
      const Term x = writer.get(input, DType::float64, i);
      writer.set(output, 3 * i, x.apply(Op::tan));
      writer.set(output, 3 * i + 1, x.cast(DType::float32).apply(Op::tan).cast(DType::float64));
      writer.set(output, 3 * i + 2, x.apply(Op::fmod, 7.0));
    });
    std::vector<double> results(3 * inputs.size());
    run_kernel(writer.finish(), {{.lanes = lanes}, {inputs, results}, {std::ssize(inputs)}});
    return results;
  };

  const std::vector<double> alone = compute(1);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_DOUBLE_EQ(alone[3 * i], std::tan(inputs[i]));
    EXPECT_FLOAT_EQ(static_cast<float>(alone[3 * i + 1]), std::tan(static_cast<float>(inputs[i])));
    EXPECT_EQ(alone[3 * i + 2], std::fmod(inputs[i], 7.0));
  }
  for (const int lanes : {3, 8, 20}) EXPECT_EQ(compute(lanes), alone) << lanes << " lanes";
}

}  // namespace
}  // namespace kiln::codegen
