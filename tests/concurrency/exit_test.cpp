// The process ends cleanly with static arrays alive, and with threads still at work.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "concurrency/workers.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::ExitedWithCode;

/// Older than every backend, and so destroyed after their static objects.
struct Statics {
  ~Statics() {
    if (ready.use_count() == 0) return;
    try {
      std::fprintf(stderr, "the last is %d", ready.to_vector().back());
    } catch (const DeviceError& error) {
      std::fputs(error.what(), stderr);
    }
  }

  Array<int> ready;
  Array<int> lazy;
  std::optional<Stream> stream;
  std::optional<Crowd> joined;
} statics;

class Exit : public DeviceTest {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};
KILN_ON_EVERY_DEVICE(Exit);

TEST_P(Exit, StaticArraysAndRunningThreadsDoNoHarm) {
  const auto run = [&] {
    alarm(200);
    statics.stream.emplace(default_device());
    statics.ready = from_host(std::vector{1, 2, 3});
    statics.lazy = statics.ready * 2;
    const bool compiles = on_cpu();
    static const auto* const never_joined = new Crowd(4, [=](int round) {
      return compiles && round % 2 == 0 ? use_a_new_kernel(1000 + round) : use_everything(round);
    });
    never_joined->await_rounds(4);
    std::exit(never_joined->wrong_answers());
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), on_cpu() ? "the last is 3" : "the last is 3|exit");
}

TEST(CpuExit, AStaticObjectMayJoinThreadsThatUseKiln) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [] {
    alarm(200);
    const DeviceScope scope(device("cpu"));
    statics.joined.emplace(2, [](int /*round*/) { return use_everything(1); }).await_rounds(4);
    std::exit(0);
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kiln::test
