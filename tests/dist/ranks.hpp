// What the tests of distributed arrays share. Every rank runs every test.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <kiln/dist.hpp>
#include <string>
#include <typeinfo>
#include <vector>

namespace kiln::test {

inline int rank() { return dist::world().rank(); }
inline int ranks() { return dist::world().size(); }
inline bool is_last() { return rank() == ranks() - 1; }

/// Every rank, with chunks of 64 bytes, so that small arrays take many messages and rounds.
const dist::Communicator& narrow();

/// Runs on the CPU, with a folder that the ranks share, and fails if a rank is left out of step.
class RanksTest : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::filesystem::path folder_;

 private:
  DeviceScope scope_{device("cpu")};
};

/// The partitions of an axis that the tests try: even, and lopsided with empty blocks.
std::vector<dist::Partition> partitions(const Shape& shape, int axis,
                                        const dist::Communicator& communicator = narrow());

/// This rank's block, cut out by hand.
AnyArray block_of(const AnyArray& whole, const dist::Partition& partition);
/// Made without any communication, in a storage of its own.
dist::AnyArray split(const AnyArray& whole, const dist::Partition& partition);
template <class T>
dist::Array<T> split(const Array<T>& whole, const dist::Partition& partition) {
  return split(AnyArray(whole), partition).as<T>();
}

/// Whole numbers from -5 to 5 in no order, whose sums are exact in any order.
Array<double> sample(const Shape& shape, int seed = 0);

/// The same type, shape and bits; with a tolerance, nearly the same values, and NaN for NaN.
::testing::AssertionResult IsSame(const AnyArray& actual, const AnyArray& expected,
                                  double tolerance = 0);
/// The same of this rank's block.
::testing::AssertionResult IsSame(const dist::AnyArray& actual, const AnyArray& expected,
                                  double tolerance = 0);

::testing::AssertionResult ThrowsError(const std::function<void()>& call,
                                       const std::type_info& type, const std::string& text);

}  // namespace kiln::test

#define KILN_EXPECT_ERROR(statement, Exception, text) \
  EXPECT_TRUE(::kiln::test::ThrowsError([&] { statement; }, typeid(Exception), text))
