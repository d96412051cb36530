// A fork after first use, even while other threads are inside kiln, neither crashes nor hangs.
#include <mutex>

#include "concurrency/workers.hpp"
#include "support/child.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using std::int64_t;
using ::testing::HasSubstr;

KILN_DEVICE_SUITE(Fork);

TEST_P(Fork, AChildCanUseTheCpuAndDropItsArraysAndExit) {
  const Device cpu = device("cpu");
  auto ready = from_host(std::vector<int64_t>{1, 2, 3});
  auto lazy = ready * 2;
  std::optional<Stream> stream(default_device());
  const Crowd crowd(3, use_everything);
  for (int round = 0; round < 4; ++round) {
    crowd.await_rounds(2);
    const auto in_the_child = [&] {
      std::string outcome;
      try {
        outcome = std::to_string(sum(lazy).item());
      } catch (const DeviceError& error) {
        outcome = error.what();
      }
      ready.release();
      lazy.release();
      stream.reset();
      default_device().pool().trim();
      const DeviceScope scope(cpu);
      return use_everything(round) ? outcome : "a wrong answer on the CPU";
    };
    EXPECT_THAT(in_child(in_the_child, /*exits=*/true), HasSubstr(on_cpu() ? "12" : "forked"));
  }
  EXPECT_THAT(lazy, HasValues<int64_t>({2, 4, 6}));
  EXPECT_EQ(crowd.wrong_answers(), 0);
}

using CpuFork = CpuTest;

TEST_F(CpuFork, AChildGoesOnWithWhatOtherThreadsWereComputing) {
  const auto table = zeros<int64_t>({4, 100'000});
  const Crowd crowd(4, [&](int round) {
    table(round % 4) += 1;
    return use_everything(round);
  });
  for (int round = 0; round < 20; ++round) {
    crowd.await_rounds(1);
    const auto in_the_child = [&] {
      const bool rows_are_whole = all(max(table, 1) == min(table, 1)).item();
      table(0) += 1;
      return rows_are_whole && use_everything(round) ? "right" : "wrong";
    };
    ASSERT_EQ(in_child(in_the_child), "right");
  }
  EXPECT_EQ(crowd.wrong_answers(), 0);
}

TEST_F(CpuFork, AChildCompilesWhatOtherThreadsWereCompiling) {
  std::atomic<int> latest = 0;
  const Crowd crowd(2, [&](int round) { return use_a_new_kernel(latest = round); });
  for (int round = 0; round < 8; ++round) {
    crowd.await_rounds(1);
    ASSERT_EQ(in_child([&] { return use_a_new_kernel(latest) ? "right" : "wrong"; }), "right");
  }
  EXPECT_EQ(crowd.wrong_answers(), 0);
}

TEST_F(CpuFork, AChildUsesTheLibrariesThatOtherThreadsWereIn) {
  const auto use_libraries = [](int round) {
    const int64_t side = 100 + round % 50;
    const auto x = ones<double>({side, side});
    return matmul(x, x)(0, 0).item() == static_cast<double>(side) &&
           std::abs(fft::rfft(x)(0, 0).item().real() - static_cast<double>(side)) < 1e-9;
  };
  const Crowd crowd(2, use_libraries);
  for (int round = 0; round < 8; ++round) {
    crowd.await_rounds(2);
    ASSERT_EQ(in_child([&] { return use_libraries(round) ? "right" : "wrong"; }), "right");
  }
  EXPECT_EQ(crowd.wrong_answers(), 0);
}

// As Python does, whose lock is held across `fork`.
TEST_F(CpuFork, TheForkingThreadMayHoldALockThatDeletersTake) {
  std::mutex interpreter;
  const auto deleter = [&](const int64_t* memory) {
    const std::scoped_lock lock(interpreter);
    delete memory;
  };
  const Crowd crowd(3, [&](int round) {
    return (wrap(DevicePtr<int64_t>(new int64_t(round)), {1}, {.deleter = deleter}) + 1).item() ==
           round + 1;
  });
  for (int round = 0; round < 10; ++round) {
    crowd.await_rounds(1);
    const std::scoped_lock lock(interpreter);
    ASSERT_EQ(in_child([] { return std::to_string(sum(arange<int64_t>(100)).item()); }), "4950");
  }
  EXPECT_EQ(crowd.wrong_answers(), 0);
}

TEST_F(CpuFork, ThreadsForkAtOnceAndChildrenForkAgain) {
  ASSERT_TRUE(use_everything(0));
  const auto check = [] { return use_everything(0) ? "right" : "wrong"; };
  run_together(
      [&](int /*number*/) { EXPECT_EQ(in_child([&] { return in_child(check); }), "right"); });
}

}  // namespace
}  // namespace kiln::test
