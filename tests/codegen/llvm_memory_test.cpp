// Every form of vector access moves the bytes that a scalar loop would, and no others.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "codegen/access_forms.hpp"
#include "codegen/kernel_runner.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using testing::Each;
using testing::ElementsAreArray;

TEST(VectorMemory, EveryFormMatchesAScalarLoop) {
  for (const DType type : {DType::uint8, DType::int16, DType::float32, DType::int64}) {
    check_access_forms(type, 8);
  }
  check_access_forms(DType::int16, 1);
  check_access_forms(DType::int64, 3);
  check_access_forms(DType::float32, 20);
  check_access_forms(DType::uint8, 64);
}

TEST(VectorMemory, LoadsAnyNonZeroByteAsTrue) {
  for (const int lanes : {1, 8}) check_access_forms(DType::bool_, lanes);
}

TEST(VectorMemory, TheFormsForEveryVectorSizeAreRight) {
  for (const int vector_bytes : {16, 32, 64}) {
    SCOPED_TRACE(vector_bytes);
    check_access_forms(DType::uint8, 3, {.vector_bytes = vector_bytes});
    check_access_forms(DType::float32, 4, {.vector_bytes = vector_bytes});
  }
}

TEST(VectorMemory, WidensSpacedBytes) {
  for (const int lanes : {16, 32, 48, 64}) {
    for (const int pitch : {2, 3, 4}) {
      KernelWriter writer;
      const auto input = writer.input();
      const auto output = writer.output();
      const Term lane = writer.term(writer.lane_id());
      writer.set(output, lane, writer.get(input, DType::uint8, lane * pitch).cast(DType::int32));

      std::vector<std::uint8_t> bytes((lanes - 1) * pitch + 1);
      std::iota(bytes.begin(), bytes.end(), 1);
      std::vector<std::int32_t> results(lanes);
      run_kernel(writer.finish(), {.shape = {.lanes = lanes}, .buffers = {bytes, results}});
      for (int i = 0; i < lanes; ++i)
        EXPECT_EQ(results[i], i * pitch + 1) << lanes << " lanes, " << pitch << " apart";
    }
  }
}

TEST(VectorMemory, PredicatesSkipAccessesAndLoadZero) {
  KernelWriter writer;
  const auto input = writer.input();
  const auto output = writer.output();
  const Term yes = writer.argument(DType::bool_);
  const Term lane = writer.term(writer.lane_id());
  const Term odd = not_equal(lane & 1, 0);
  const Term nowhere = writer.number(std::int64_t{1} << 60);
  const auto load = [&](Term offset, Term predicate) {
    return writer.load(input, DType::int32, offset, predicate);
  };
  writer.set(output, lane, load(lane * 4, odd));
  writer.set(output, lane + 4, load(lane * 4, yes));
  writer.set(output, lane + 8, load(nowhere + lane * 4, ~yes));
  writer.set(output, lane + 12, load(writer.number(8), odd));
  writer.set(output, lane + 16, load(nowhere, lane > 9));
  writer.store(output, (lane + 20) * 4, lane.cast(DType::int32), odd);
  writer.store(output, nowhere, writer.integer(DType::int32, 7), lane > 9);
  writer.store(output, nowhere + lane * 4, lane.cast(DType::int32), ~yes);

  std::vector<std::int32_t> values{10, 11, 12, 13};
  std::vector<std::int32_t> results(24, -1);
  run_kernel(writer.finish(),
             {.shape = {.lanes = 4}, .buffers = {values, results}, .scalars = {1}});
  EXPECT_THAT(results, ElementsAreArray({0, 11, 0, 13, 10, 11, 12, 13, 0,  0, 0,  0,
                                         0, 12, 0, 12, 0,  0,  0,  0,  -1, 1, -1, 3}));
}

TEST(VectorMemory, StreamsWholeRowsAndStillMasksTheTail) {
  KernelWriter writer;
  const auto output = writer.output();
  writer.for_each(writer.argument(), 16, [&](Term i) {
    writer.store({.buffer = output, .streaming = true}, i * 4, {i.cast(DType::int32)}, {});
  });
  const ir::Kernel kernel = writer.finish();
  EXPECT_THAT(emit(kernel, {.lanes = 16}, {.vector_bytes = 32}).text,
              testing::HasSubstr("align 32, !nontemporal"));

  std::vector<std::int32_t> results(64, -1);
  std::vector<std::int32_t> expected = results;
  std::iota(expected.begin(), expected.begin() + 37, 0);
  run_kernel(kernel, {.shape = {.lanes = 16}, .buffers = {results}, .scalars = {37}});
  EXPECT_EQ(results, expected);
}

TEST(VectorMemory, AtomicsGiveEachLaneOfEachThreadItsOwnTicket) {
  constexpr std::int64_t groups = 2000;
  constexpr std::int64_t per_group = 21;
  KernelWriter writer;
  const auto counter = writer.output();
  const auto taken = writer.output();
  writer.for_each(writer.number(per_group), 8, [&](Term /*position*/) {
    const ir::Value one = writer.integer(DType::int32, 1);
    const Term ticket =
        writer.term(writer.atomic(ir::Atomic::add, {.buffer = counter}, writer.index(0), one));
    writer.atomic(ir::Atomic::add, {.buffer = taken}, ticket.cast(DType::int64) * 4, one);
  });

  std::vector<std::int32_t> total(1);
  std::vector<std::int32_t> times_taken(groups * per_group);
  run_kernel(writer.finish(),
             {.shape = {.lanes = 8}, .buffers = {total, times_taken}, .groups = groups});
  EXPECT_EQ(total.front(), groups * per_group);
  EXPECT_THAT(times_taken, Each(1));
}

}  // namespace
}  // namespace kiln::codegen
