// Stores bypass a CPU's caches only when the result is large, and little of it ends a row.
#include <gtest/gtest.h>

#include "schedule/plan.hpp"

namespace kiln::schedule {
namespace {

/// Whether writing a row to each row of a matrix streams, on a CPU with 1 MiB of cache.
bool streams(const Shape& shape) {
  Description description;
  description.add_node({.type = DType::float32}, {shape.back()});
  description.add_node({.type = DType::float32}, shape);
  description.add_node({.kind = Kind::write,
                        .type = DType::float32,
                        .operand_count = 2,
                        .flags = NodeHeader::requested},
                       shape);
  description.add_operand(0);
  description.add_operand(1);
  const codegen::Target target{.vector_bytes = 32, .cache_bytes = 1 << 20};
  const Schedule schedule = make_schedule(description, target, Grain::fused);
  return to_string(schedule.kernels.at(0).kernel).find("streaming") != std::string::npos;
}

TEST(Streaming, IsForResultsBeyondTheCache) {
  EXPECT_TRUE(streams({1024, 1024}));
  EXPECT_FALSE(streams({100, 1024}));
}

TEST(Streaming, NeedsLongRowsOrWholeLines) {
  EXPECT_TRUE(streams({256, 4095}));
  EXPECT_FALSE(streams({1024, 1023}));
  EXPECT_TRUE(streams({16384, 64}));
  EXPECT_FALSE(streams({16384, 63}));
}

}  // namespace
}  // namespace kiln::schedule
