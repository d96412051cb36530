// Sweeps the vectoriser over every element size and many widths, and over many random programs.
#include <gtest/gtest.h>

#include "codegen/access_forms.hpp"
#include "codegen/random_control_flow.hpp"

namespace kiln::codegen {
namespace {

TEST(VectoriseSweep, EveryAccessFormInEverySizeAndWidth) {
  for (const DType type :
       {DType::bool_, DType::uint8, DType::int16, DType::float32, DType::int64}) {
    for (const int lanes : {1, 2, 3, 8, 20, 32, 64}) check_access_forms(type, lanes);
  }
}

TEST(VectoriseSweep, RandomControlFlow) {
  for (int seed = 100; seed < 600; ++seed) {
    check_random_control_flow(seed, {.lanes = 1 + seed % 9});
    check_random_control_flow(seed, {.items = 1 + seed % 40});
  }
}

}  // namespace
}  // namespace kiln::codegen
