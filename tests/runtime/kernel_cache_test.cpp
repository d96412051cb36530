// Each kernel is compiled once, and found again in memory or on disk.
#include "runtime/kernel_cache.hpp"

#include <gmock/gmock.h>

#include <latch>
#include <thread>
#include <vector>

#include "kiln/error.hpp"
#include "runtime/mock_driver.hpp"
#include "support/files.hpp"

namespace kiln::runtime {
namespace {

class Kernels : public testing::Test {
 protected:
  MockDriver::State state_;
  MockDriver driver_{state_};
  test::ScratchFolder directory_;
  DiskCache disk_{directory_.path()};
  KernelCache cache_{driver_, disk_};
};

TEST_F(Kernels, TheSameSourceGivesTheSameProgram) {
  EXPECT_EQ(cache_.get({"a"}), cache_.get({"a"}));
  EXPECT_EQ(state_.compilations, 1);
  EXPECT_EQ(cache_.compilations(), 1);
  EXPECT_EQ(cache_.hits(), 1);
}

TEST_F(Kernels, EveryPartOfASourceIsInTheKey) {
  const std::vector<codegen::Source> sources{{"a"},         {"b"},
                                             {"a", 1},      {"a", 0, {4}},
                                             {"a", 0, {8}}, {"a", 0, {}, 64},
                                             {"a0"},        {"a", 0, {}, 0, 2}};
  for (const auto& source : sources) cache_.get(source);
  EXPECT_EQ(state_.compilations, std::ssize(sources));
}

TEST_F(Kernels, ALaterCacheLoadsFromDisk) {
  cache_.get({"a"});
  KernelCache later(driver_, disk_);
  later.get({"a"});
  EXPECT_EQ(state_.compilations, 1);
  EXPECT_EQ(later.compilations(), 0);
  EXPECT_EQ(later.hits(), 1);
}

TEST_F(Kernels, AnotherCompilerDoesNotLoadTheBinary) {
  cache_.get({"a"});
  MockDriver upgraded(state_, {.compiler = "version 2"});
  KernelCache(upgraded, disk_).get({"a"});
  EXPECT_EQ(state_.compilations, 2);
}

TEST_F(Kernels, ARefusedBinaryFallsBackToTheSource) {
  cache_.get({"a"});
  state_.refuses_binaries = true;
  KernelCache later(driver_, disk_);
  EXPECT_NE(later.get({"a"}), nullptr);
  EXPECT_EQ(later.compilations(), 1);
  EXPECT_EQ(later.hits(), 0);
}

TEST_F(Kernels, TheLeastRecentlyUsedProgramIsFreedUnlessItIsHeld) {
  KernelCache small(driver_, DiskCache(""), 2);
  auto held = small.get({"held"});
  for (const char* text : {"a", "b", "a", "c", "a"}) small.get({text});
  EXPECT_EQ(small.compilations(), 4);
  EXPECT_EQ(state_.live_kernels, 3);
  held.reset();
  EXPECT_EQ(state_.live_kernels, 2);
  small.get({"b"});
  EXPECT_EQ(small.compilations(), 5);
}

TEST_F(Kernels, AFailureIsNotRemembered) {
  state_.on_compile = [](const std::string&) { throw DeviceError("compile: the mock fails"); };
  EXPECT_THROW(cache_.get({"a"}), DeviceError);
  state_.on_compile = nullptr;
  EXPECT_NE(cache_.get({"a"}), nullptr);
  EXPECT_EQ(cache_.compilations(), 1);
}

TEST_F(Kernels, TooManyArgumentsAreRefused) {
  EXPECT_THROW(cache_.get({"a", backend::max_arguments, {4}}), DeviceError);
}

TEST_F(Kernels, ThreadsThatWantOneKernelCompileItOnce) {
  constexpr int count = 8;
  std::latch asking(count);
  state_.on_compile = [&](const std::string&) { asking.wait(); };
  std::vector<std::shared_ptr<const Program>> programs(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (auto& program : programs) {
      threads.emplace_back([&] {
        asking.count_down();
        program = cache_.get({"a"});
      });
    }
  }
  EXPECT_EQ(state_.compilations, 1);
  EXPECT_THAT(programs, testing::Each(cache_.get({"a"})));
}

TEST_F(Kernels, DifferentKernelsCompileAtTheSameTime) {
  std::latch both_compiling(2);
  state_.on_compile = [&](const std::string&) { both_compiling.arrive_and_wait(); };
  std::jthread other([&] { cache_.get({"a"}); });
  cache_.get({"b"});
  other.join();
  EXPECT_EQ(cache_.compilations(), 2);
}

}  // namespace
}  // namespace kiln::runtime
