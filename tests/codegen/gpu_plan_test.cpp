// The GPU's plans suit the shapes they are for, and few kernels serve all sizes.
#include "codegen/gpu_plan.hpp"

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "codegen/logical_kernel.hpp"
#include "codegen/mapping.hpp"
#include "kiln/error.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using Terms = LogicalKernel::Terms;

constexpr Target large_gpu{
    .dialect = Dialect::opencl, .group_size = 256, .compute_units = 128, .local_bytes = 48 << 10};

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

GpuPlan plan(const Problem& problem, const Target& target = large_gpu) {
  return plan_for_gpu(LoopNest(problem), target);
}

TEST(GpuPlan, NeighbouringItemsReadNeighbouringElements) {
  EXPECT_EQ(plan(matrix_sum(1000, 100'000, 0)).team_size, 1);
  EXPECT_EQ(plan(matrix_sum(100'000, 1000, 1)).team_size, 32);
  EXPECT_EQ(plan(matrix_sum(100'000, 10'000, 1)).team_size, 256);
}

TEST(GpuPlan, AShortRowTakesOneItem) { EXPECT_EQ(plan(matrix_sum(100'000, 5, 1)).team_size, 1); }

TEST(GpuPlan, FewResultsTakeAGroupEach) {
  EXPECT_EQ(plan(matrix_sum(10, 1000, 1)).team_size, 256);
  EXPECT_EQ(plan(matrix_sum(1000, 10, 0)).team_size, 256);
}

TEST(GpuPlan, TeamsNeedRoomInLocalMemory) {
  Target cramped = large_gpu;
  cramped.local_bytes = 256 * 4 - 1;
  EXPECT_EQ(plan(matrix_sum(10, 1000, 1), cramped).team_size, 1);
}

TEST(GpuPlan, TeamsShrinkToKeepTheGridWithinItsLimit) {
  EXPECT_EQ(plan(matrix_sum(INT32_MAX, 10'000, 1)).groups, INT32_MAX);
  EXPECT_EQ(plan(matrix_sum(std::int64_t{1} << 31, 10'000, 1)).groups, 1 << 28);
  EXPECT_EQ(plan(matrix_sum(std::int64_t{1} << 38, 10'000, 1)).groups, 1 << 30);
  EXPECT_THROW(plan(matrix_sum(std::int64_t{1} << 39, 10'000, 1)), DeviceError);
}

TEST(GpuPlan, TwoKernelsServeAllMiddlingLengths) {
  for (const int units : {2, 20, 128}) {
    Target target = large_gpu;
    target.compute_units = units;
    for (const int axis : {0, 1}) {
      std::set<std::string> kernels;
      for (int length = 100; length <= 1100; length += 25) {
        kernels.insert(to_string(map_to_gpu(matrix_sum(length, length, axis), target).kernel));
      }
      EXPECT_LE(kernels.size(), 2) << units << " units, axis " << axis;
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
