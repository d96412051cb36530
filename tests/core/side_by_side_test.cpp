// Jobs that are shared out among threads, and how those pass the gate.
#include "core/side_by_side.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "core/gate.hpp"

namespace kiln {
namespace {

TEST(SideBySide, RunsEachJobOnce) {
  for (const int threads : {1, 3, 50}) {
    std::vector<int> runs(20);
    run_side_by_side(runs.size(), threads, [&](std::size_t number) { ++runs[number]; });
    EXPECT_THAT(runs, testing::Each(1));
  }
}

TEST(SideBySide, ThrowsTheLowestNumbersException) {
  std::barrier together(3);
  const auto job = [&](std::size_t number) {
    together.arrive_and_wait();
    if (number > 0) throw std::runtime_error(std::to_string(number));
  };
  EXPECT_THAT([&] { run_side_by_side(3, 3, job); },
              testing::ThrowsMessage<std::runtime_error>("1"));
}

TEST(SideBySide, LeavesTasksForOutsideToTheCaller) {
  std::barrier together(2);
  std::vector<std::thread::id> runners;
  {
    const gate::Inside inside;
    run_side_by_side(2, 2, [&](std::size_t) {
      together.arrive_and_wait();
      gate::run_outside([&] { runners.push_back(std::this_thread::get_id()); });
    });
    EXPECT_THAT(runners, testing::IsEmpty());
  }
  EXPECT_EQ(runners, std::vector(2, std::this_thread::get_id()));
}

TEST(SideBySide, FinishesWhileAForkWaits) {
  std::barrier started(3);
  std::atomic<int> finished = 0;
  const std::jthread caller([&] {
    run_side_by_side(2, 2, [&](std::size_t) {
      started.arrive_and_wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      const gate::Inside inside;
      ++finished;
    });
  });
  started.arrive_and_wait();
  const pid_t child = fork();
  if (child == 0) _exit(finished);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 2);
}

}  // namespace
}  // namespace kiln
