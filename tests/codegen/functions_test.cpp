// Logical kernels with branches, loops, gathers and fault reports, mapped for every device.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "codegen/cpu_plan.hpp"
#include "codegen/kernel_runner.hpp"
#include "codegen/logical_kernel.hpp"
#include "codegen/mapping.hpp"
#include "codegen/merge_fields.hpp"
#include "codegen/split_reduction.hpp"
#include "support/fixture.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;
using Terms = LogicalKernel::Terms;
using Integers = std::vector<std::int32_t>;

constexpr DType int32 = DType::int32;

Integers scrambled(int count, int limit) {
  Integers numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = static_cast<int>(std::int64_t{i} * 7919 % limit);
  return numbers;
}

/// Sets the buffer's one number to `code` where the condition holds.
void report(LogicalKernel& kernel, std::uint32_t buffer, Term condition, Term code) {
  kernel.builder().if_(condition, [&] {
    kernel.builder().store(buffer, kernel.builder().index(0), code);
    return Values{};
  });
}

/// Never ends on 0.
Term collatz_steps(Term start) {
  const Values last = start.builder().while_(
      {start, start.like(0)},
      [&](const Values& state) { return not_equal(start.like(state[0]), 1); },
      [&](const Values& state) {
        const Term n = start.like(state[0]);
        return Values{select(equal(n & 1, 0), n >> 1, 3 * n + 1), start.like(state[1]) + 1};
      });
  return start.like(last[1]);
}

int collatz_steps(int n) { return n == 1 ? 0 : 1 + collatz_steps(n % 2 == 0 ? n / 2 : 3 * n + 1); }

class Functions : public testing::TestWithParam<std::string> {
 protected:
  static Target target() { return target_of(GetParam()); }
  static DType index_type() { return target().is_cpu() ? DType::int64 : int32; }

  static void run(const Problem& problem, std::vector<HostMemory> buffers,
                  const std::vector<std::pair<int, std::int64_t>>& data = {}) {
    const Mapping mapping =
        target().is_cpu() ? map_to_cpu(problem, target()) : map_to_gpu(problem, target());
    std::vector<std::int64_t> scalars = problem.scalars;
    for (const auto& [number, value] : data) scalars[number] = value;
    scalars.insert(scalars.end(), mapping.added_scalars.begin(), mapping.added_scalars.end());
    run_kernel(mapping.kernel,
               {mapping.shape, std::move(buffers), scalars, mapping.grid.groups, GetParam()});
  }
};

KILN_ON_EVERY_DEVICE(Functions);

// Padding would load the index 0, which here is out of range.
TEST_P(Functions, AGatherReportsOnlyItsRealElements) {
  constexpr int count = 70001;
  LogicalKernel kernel({false, false, true, true}, index_type());
  kernel.parallel({kernel.argument(count)}, [&](const Terms& i) {
    const Term wanted = kernel.load(0, int32, i[0]);
    const Term is_inside = (wanted > 0) & (wanted < 100);
    report(kernel, 3, ~is_inside, wanted + 1);
    const Term offset = wanted.cast(index_type()) * 4;
    kernel.store(2, i[0], wanted.like(kernel.builder().load(1, int32, offset, is_inside)));
  });
  const Problem problem = kernel.finish();

  Integers table = scrambled(100, 1000);
  Integers indices = scrambled(count, 99);
  for (int& index : indices) ++index;
  for (const int last : {5, 1 << 28}) {
    indices.back() = last;
    Integers expected;
    for (const int index : indices) expected.push_back(index < 100 ? table[index] : 0);
    Integers output(count, -1);
    Integers fault(1);
    run(problem, {indices, table, output, fault});
    EXPECT_EQ(output, expected);
    EXPECT_EQ(fault[0], last < 100 ? 0 : last + 1);
  }
}

TEST_P(Functions, ATransposeIsRolledByAShiftThatIsData) {
  constexpr int rows = 250;
  constexpr int columns = 301;
  constexpr int shift = 77;
  LogicalKernel kernel({false, true}, index_type());
  const Term moved = kernel.argument(0);
  const Term height = kernel.argument(rows);
  const Term width = kernel.argument(columns);
  kernel.parallel({height, width}, [&](const Terms& i) {
    ir::Builder& builder = kernel.builder();
    const Term offset = ((i[1] - moved) * height + i[0]) * 4;
    const Values value = builder.if_(
        i[1] < moved, [&] { return Values{builder.load(0, int32, offset + width * height * 4)}; },
        [&] { return Values{builder.load(0, int32, offset)}; });
    const Term straight = kernel.load(0, int32, i[0] * width + (i[1] + moved) % width);
    kernel.store(1, i[0] * width + i[1], straight - value[0]);
  });
  Problem problem = kernel.finish();
  problem.alignments[0] = 1;

  Integers input = scrambled(rows * columns, 10007);
  Integers expected;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      expected.push_back(input[i * columns + (j + shift) % columns] -
                         input[(j + columns - shift) % columns * rows + i]);
    }
  }
  Integers output(input.size());
  run(problem, {input, output}, {{0, shift}});
  EXPECT_EQ(output, expected);
}

TEST_P(Functions, LoopsSeeOnlyRealElementsOfAnArrayThatIsUpdated) {
  constexpr int rows = 13;
  constexpr int length = 70;
  LogicalKernel kernel({true}, index_type());
  const Term width = kernel.argument(length);
  kernel.parallel({kernel.argument(rows)}, [&](const Terms& i) {
    const auto element = [&](const Terms& j) { return kernel.load(0, int32, i[0] * width + j[0]); };
    const Term bonus =
        collatz_steps(kernel.fold(Op::maximum, kernel.constant(int32, 0), {width}, element));
    kernel.parallel({width}, [&](const Terms& j) {
      kernel.store(0, i[0] * width + j[0], collatz_steps(element(j)) + bonus);
    });
  });

  Integers matrix = scrambled(rows * length, 500);
  for (int& number : matrix) ++number;
  Integers expected;
  for (auto row = matrix.begin(); row != matrix.end(); row += length) {
    const int bonus = collatz_steps(*std::max_element(row, row + length));
    for (int j = 0; j < length; ++j) expected.push_back(collatz_steps(row[j]) + bonus);
  }
  run(kernel.finish(), {matrix});
  EXPECT_EQ(matrix, expected);
}

TEST_P(Functions, OnlyRealElementsDivide) {
  constexpr int rows = 301;
  constexpr int length = 203;
  LogicalKernel kernel({true, true}, index_type());
  const Term width = kernel.argument(length);
  kernel.parallel({kernel.argument(rows)}, [&](const Terms& i) {
    const Term total = kernel.fold(
        Op::add, kernel.constant(int32, 0), {width},
        [&](const Terms& j) { return 1000 / kernel.load(0, int32, i[0] * width + j[0]); });
    kernel.store(1, i[0], 1000000 / total);
  });

  Integers matrix = scrambled(rows * length, 500);
  Integers expected(rows);
  for (int i = 0; i < rows * length; ++i) expected[i / length] += 1000 / ++matrix[i];
  for (int& total : expected) total = 1000000 / total;
  Integers output(rows);
  run(kernel.finish(), {matrix, output});
  EXPECT_EQ(output, expected);
}

TEST_P(Functions, AStructsFieldsMoveTogether) {
  constexpr int count = 33001;
  struct Case {
    int fields;
    int cpu_accesses;
    int gpu_accesses;
  };
  for (const Case& example : {Case{3, 1, 3}, Case{4, 1, 1}, Case{6, 6, 3}}) {
    const int fields = example.fields;
    LogicalKernel kernel({false, true}, index_type());
    kernel.parallel({kernel.argument(count)}, [&](const Terms& i) {
      Terms leaves;
      for (int k = 0; k < fields; ++k)
        leaves.push_back(kernel.load(0, k == 1 ? DType::float32 : int32, i[0] * fields + k));
      for (int k = 0; k < fields; ++k) kernel.store(1, i[0] * fields + k, leaves[(k + 1) % fields]);
    });
    const Problem problem = kernel.finish();
    const std::optional<Problem> merged = merge_fields(problem, LoopNest(problem), target());
    EXPECT_EQ(LoopNest(merged.value_or(problem)).accesses().size(),
              2 * (target().is_cpu() ? example.cpu_accesses : example.gpu_accesses));

    Integers input = scrambled(count * fields, 100003);
    Integers expected = input;
    for (auto first = expected.begin(); first != expected.end(); first += fields)
      std::rotate(first, first + 1, first + fields);
    Integers output(input.size());
    run(problem, {input, output});
    EXPECT_EQ(output, expected) << fields << " fields";
  }
}

TEST_P(Functions, ASplitReductionCombinesWithALoopAndABranch) {
  constexpr int length = 5000;
  LogicalKernel kernel({false, true, true}, index_type());
  ir::Builder& builder = kernel.builder();
  const Term ceiling = kernel.argument(0).cast(int32);
  const auto combine = [&](const Terms& both) {
    const Values euclid = builder.while_(
        {both[0], both[2]}, [&](const Values& pair) { return not_equal(ceiling.like(pair[1]), 0); },
        [&](const Values& pair) { return Values{pair[1], ceiling.like(pair[0]) % pair[1]}; });
    return ir::joined({euclid[0]}, builder.if_(
                                       both[1] < both[3], [&] { return Values{both[1]}; },
                                       [&] { return Values{both[3]}; }));
  };
  kernel.parallel({kernel.argument(2)}, [&](const Terms& i) {
    const Values scale = builder.if_(
        i[0] > 0,
        [&] {
          report(kernel, 2, ceiling > 0, ceiling);
          return Values{ceiling.like(5)};
        },
        [&] { return Values{ceiling.like(3)}; });
    const auto terms = [&](const Terms& j) {
      const Term term = kernel.load(0, int32, j[0]) * scale[0];
      return Values{term, term + 1};
    };
    const Terms totals =
        kernel.reduce({kernel.argument(length)}, {ceiling.like(0), ceiling}, terms, combine);
    kernel.store(1, i[0], totals[0] * 1000 + totals[1]);
  });
  const std::optional<SplitReduction> split = split_reduction(kernel.finish(), target());
  ASSERT_TRUE(split);

  Integers input = scrambled(length, 1000);
  for (int& number : input) number = 14 * (number + 2);
  Integers output(2);
  Integers fault(1);
  std::vector<std::byte> parts(split->parts_bytes);
  for (const Problem* half : {&split->first, &split->second})
    run(*half, {input, output, fault, parts}, {{0, INT32_MAX}});
  EXPECT_THAT(output, testing::ElementsAre(42085, 70141));
  EXPECT_EQ(fault[0], INT32_MAX);
}

TEST(FunctionPlans, AGatherIsScatteredOnlyAlongTheAxesOfItsIndices) {
  LogicalKernel kernel({false, false, true, true}, DType::int64);
  const Term width = kernel.argument(4096);
  kernel.parallel({kernel.argument(4096), width}, [&](const Terms& i) {
    const Term row = kernel.load(0, DType::int64, i[0]);
    report(kernel, 3, row < 0, row);
    kernel.store(2, i[0] * width + i[1], kernel.load(1, int32, row * width + i[1]));
  });
  const Problem problem = kernel.finish();
  const LoopNest nest(problem);
  const LoopNest::Access& gather = nest.accesses()[2];
  EXPECT_EQ(nest.stride(gather, nest.root().axes[0]), LoopNest::scattered);
  EXPECT_EQ(nest.stride(gather, nest.root().axes[1]), 4);
  const CpuPlan plan = plan_for_cpu(problem, nest, {.vector_bytes = 32, .cache_bytes = 1 << 20});
  EXPECT_EQ(plan.loops[0][1].binding, CpuPlan::Binding::lanes);
  EXPECT_THAT(plan.streaming_stores, testing::ElementsAre(nest.accesses().back().instruction));
}

/// Whether a large result is streamed, if it has rows of `length` elements, `pitch` apart.
bool streams(DType type, std::int64_t length, std::int64_t pitch, std::int64_t step = 1) {
  LogicalKernel kernel({true}, DType::int64);
  const Term row_pitch = kernel.argument(pitch);
  kernel.parallel({kernel.argument(1 << 16), kernel.argument(length)}, [&](const Terms& i) {
    kernel.store(0, i[0] * row_pitch + i[1] * step, i[1].cast(type));
  });
  const Problem problem = kernel.finish();
  const LoopNest nest(problem);
  return !plan_for_cpu(problem, nest, {.vector_bytes = 32, .cache_bytes = 1 << 20})
              .streaming_stores.empty();
}

TEST(FunctionPlans, RowsAreStreamedIfTheyAreLongOrFillWholeLines) {
  EXPECT_TRUE(streams(int32, 5001, 5001));
  EXPECT_TRUE(streams(int32, 512, 528));
  EXPECT_FALSE(streams(int32, 501, 501));
  EXPECT_FALSE(streams(int32, 512, 514));
}

TEST(FunctionPlans, InterleavedBytesAreNotStreamed) {
  EXPECT_TRUE(streams(DType::uint8, 1 << 14, 1 << 16));
  EXPECT_TRUE(streams(int32, 1 << 14, 1 << 16, 3));
  EXPECT_FALSE(streams(DType::uint8, 1 << 14, 1 << 16, 3));
}

TEST(FunctionPlans, ALoopOnDataIsThreadedEarlyInSmallGroups) {
  LogicalKernel kernel({true}, DType::int64);
  kernel.parallel({kernel.argument(2000)}, [&](const Terms& i) {
    kernel.store(0, i[0], collatz_steps(kernel.load(0, int32, i[0])));
  });
  const Grid grid = map_to_cpu(kernel.finish(), {.vector_bytes = 32}).grid;
  EXPECT_TRUE(grid.threaded);
  EXPECT_GE(grid.groups, 8);
}

}  // namespace
}  // namespace kiln::codegen
