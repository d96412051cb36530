// The GPU's plans suit the shapes they are for, and few kernels serve all sizes.
#include "codegen/gpu_plan.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "codegen/logical_kernel.hpp"
#include "codegen/mapping.hpp"
#include "codegen/split_reduction.hpp"
#include "kiln/error.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using Terms = LogicalKernel::Terms;

using Scheme = GpuPlan::Scheme;

constexpr Target large_gpu{.dialect = Dialect::opencl,
                           .group_size = 256,
                           .compute_units = 128,
                           .resident_items = 2048,
                           .local_bytes = 48 << 10};

/// Sums a row-major matrix along the axis.
Problem matrix_sum(std::int64_t height, std::int64_t width, int axis) {
  LogicalKernel kernel({false, true}, DType::int64);
  const Term rows = kernel.argument(height);
  const Term columns = kernel.argument(width);
  kernel.parallel({axis == 0 ? columns : rows}, [&](const Terms& kept) {
    const auto element = [&](const Terms& summed) {
      return kernel.load(0, DType::float32,
                         axis == 0 ? summed[0] * columns + kept[0] : kept[0] * columns + summed[0]);
    };
    kernel.store(1, kept[0],
                 kernel.fold(ir::Op::add, kernel.constant(DType::float32, 0),
                             {axis == 0 ? rows : columns}, element));
  });
  return kernel.finish();
}

/// Subtracts each row's sum from the row.
Problem centred_rows(std::int64_t height, std::int64_t width) {
  LogicalKernel kernel({false, true});
  const Term columns = kernel.argument(width);
  kernel.parallel({kernel.argument(height)}, [&](const Terms& i) {
    const auto element = [&](const Terms& j) {
      return kernel.load(0, DType::float32, i[0] * columns + j[0]);
    };
    const Term sum =
        kernel.fold(ir::Op::add, kernel.constant(DType::float32, 0), {columns}, element);
    kernel.parallel({columns}, [&](const Terms& j) {
      kernel.store(1, i[0] * columns + j[0], element(j) - sum);
    });
  });
  return kernel.finish();
}

/// Copies a matrix that has these strides into a dense one.
Problem strided_copy(std::int64_t height, std::int64_t width, std::int64_t row_stride,
                     std::int64_t column_stride) {
  LogicalKernel kernel({false, true});
  const Term columns = kernel.argument(width);
  const Term down = kernel.argument(row_stride);
  const Term across = kernel.argument(column_stride);
  kernel.parallel({kernel.argument(height), columns}, [&](const Terms& i) {
    kernel.store(1, i[0] * columns + i[1],
                 kernel.load(0, DType::float32, i[0] * down + i[1] * across));
  });
  return kernel.finish();
}

GpuPlan plan(const Problem& problem, const Target& target = large_gpu) {
  return plan_for_gpu(problem, LoopNest(problem), target);
}

TEST(GpuPlan, NeighbouringItemsReadNeighbouringElements) {
  EXPECT_EQ(plan(matrix_sum(100, 1'000'000, 0)).scheme, Scheme::items);
  EXPECT_EQ(plan(matrix_sum(1000, 10'000, 0)).scheme, Scheme::columns);
  EXPECT_EQ(plan(matrix_sum(100'000, 1000, 1)).scheme, Scheme::rows);
  EXPECT_EQ(plan(strided_copy(1000, 1000, 1, 1000)).scheme, Scheme::tiles);
}

TEST(GpuPlan, TeamsGrowWithTheirRows) {
  EXPECT_EQ(plan(matrix_sum(100'000, 5, 1)).team_size, 1);
  EXPECT_EQ(plan(matrix_sum(100'000, 100, 1)).team_size, 8);
  EXPECT_EQ(plan(matrix_sum(100'000, 1000, 1)).team_size, 64);
  EXPECT_EQ(plan(matrix_sum(100'000, 10'000, 1)).team_size, 256);
}

TEST(GpuPlan, FewResultsTakeAGroupEach) {
  EXPECT_EQ(plan(matrix_sum(10, 1100, 1)).team_size, 256);
  EXPECT_EQ(plan(matrix_sum(1100, 10, 0)).team_size, 256);
}

TEST(GpuPlan, PacksNeedEveryAccessDenseAndAligned) {
  const auto width = [](const Problem& problem) { return plan(problem).packings.front().width; };
  EXPECT_EQ(width(strided_copy(1000, 1000, 1004, 1)), 4);
  EXPECT_EQ(width(strided_copy(1000, 1000, 1002, 1)), 1);
  EXPECT_EQ(width(strided_copy(1000, 1002, 1004, 1)), 1);
  EXPECT_EQ(width(strided_copy(1000, 1000, 2000, 2)), 1);
  Problem shifted = strided_copy(1000, 1000, 1004, 1);
  shifted.alignments.front() = 8;
  EXPECT_EQ(width(shifted), 1);
}

TEST(GpuPlan, RowsStayInRegistersWhileTheyFit) {
  const auto pass = [](int length) { return plan(centred_rows(1000, length)).packings.back(); };
  for (const auto& [length, elements] : {std::pair{100, 16}, {4096, 16}, {4097, 32}, {16384, 64}}) {
    EXPECT_TRUE(pass(length).is_single_step) << length;
    EXPECT_EQ(pass(length).elements(), elements) << length;
  }
  EXPECT_FALSE(pass(16385).is_single_step);
}

TEST(GpuPlan, TeamsNeedRoomInLocalMemory) {
  Target cramped = large_gpu;
  cramped.local_bytes = 256 * 4 - 1;
  EXPECT_EQ(plan(matrix_sum(10, 1000, 1), cramped).team_size, 1);
}

TEST(GpuPlan, TeamsShrinkToKeepTheGridWithinItsLimit) {
  EXPECT_EQ(plan(matrix_sum(INT32_MAX, 10'000, 1)).groups, INT32_MAX);
  EXPECT_EQ(plan(matrix_sum(std::int64_t{1} << 31, 10'000, 1)).team_size, 128);
  EXPECT_EQ(plan(matrix_sum(std::int64_t{1} << 38, 10'000, 1)).groups, 1 << 30);
  EXPECT_THROW(plan(matrix_sum(std::int64_t{1} << 39, 10'000, 1)), DeviceError);
}

TEST(GpuPlan, FourKernelsServeAllMiddlingLengths) {
  const std::vector<std::function<Problem(int)>> expressions = {
      [](int n) { return matrix_sum(n, n, 0); }, [](int n) { return matrix_sum(n, n, 1); },
      [](int n) { return centred_rows(n, n); }, [](int n) { return strided_copy(n, n, 1, n); },
      [](int n) { return strided_copy(n, n, 2000, 1); }};
  for (const int units : {2, 128}) {
    Target target = large_gpu;
    target.compute_units = units;
    target.warp_size = units == 2 ? 1 : 32;
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      std::set<std::string> kernels;
      for (int length = 100; length <= 1100; length += 37) {
        const Problem problem = expressions[i](length);
        EXPECT_FALSE(split_reduction(problem, target));
        kernels.insert(to_string(map_to_gpu(problem, target).kernel));
      }
      EXPECT_LE(kernels.size(), 4) << units << " units, expression " << i;
    }
  }
}

TEST(GpuPlan, ATileIsNoWiderThanTheInnermostAxisNeeds) {
  const LoopNest::Loop loop{.axes = {{.extent = 1000}, {.extent = 5}, {.extent = 4}}};
  EXPECT_EQ(TeamTile::sides(loop, 256), 0x332);
  EXPECT_EQ(TeamTile::sides(loop, 8), 0x012);
}

}  // namespace
}  // namespace kiln::codegen
