// The example that trains a network, against what its data allow.
#include <gtest/gtest.h>

#include <cmath>

#include "examples/program.hpp"

namespace kiln::test {
namespace {

// The spirals lie seven deviations of their noise apart, so the best rule misses 1 point in 2,000.
TEST(Perceptron, LearnsTheSpirals) {
  const Outcome outcome = run_on_cpu({"perceptron"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  const double loss_of_guessing = std::log(3.0);
  EXPECT_GT(figure_after("epoch 1: loss", outcome), loss_of_guessing / 2);
  EXPECT_LT(figure_after("epoch 20: loss", outcome), loss_of_guessing / 10);
  EXPECT_GT(figure_after("accuracy on unseen points:", outcome), 0.98);
}

}  // namespace
}  // namespace kiln::test
