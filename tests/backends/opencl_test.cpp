// What is particular to the OpenCL backend.
#include <gmock/gmock.h>

#include <bit>
#include <cstdlib>
#include <iostream>
#include <numeric>

#include "backends/harness.hpp"
#include "kiln/error.hpp"
#include "runtime/module_loader.hpp"
#include "support/files.hpp"

namespace kiln::backend {
namespace {

using testing::ElementsAre;

/// Each group sums its 64 elements into its first, through local memory.
codegen::Source group_sum_source() {
  return {.text = R"(
    kernel void kiln_kernel(global char* data, long offset) {
      local int shared[64];
      global int* x = (global int*)(data + offset);
      size_t item = get_local_id(0);
      shared[item] = x[get_global_id(0)];
      for (size_t step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) shared[item] += shared[item + step];
      }
      if (item == 0) x[get_global_id(0)] = shared[0];
    })",
          .buffer_count = 1,
          .group_size = 64};
}

TEST(OpenCl, DescribesATargetWithinTheStandardsLimits) {
  const auto device = open_device("opencl");
  const codegen::Target& target = device->target();
  EXPECT_EQ(target.dialect, codegen::Dialect::opencl);
  EXPECT_TRUE(std::has_single_bit(static_cast<unsigned>(target.group_size)));
  EXPECT_LE(target.group_size, 256);
  EXPECT_GE(target.argument_bytes, 1024);
  EXPECT_GE(target.local_bytes, 32 * 1024);
  EXPECT_GE(target.compute_units, 1);
}

TEST(OpenCl, GroupsShareLocalMemoryAndOutliveTheirKernel) {
  const Backend backend = runtime::open_backend("opencl", runtime::module_directories());
  Device& device = *backend.devices.at(0);
  const auto queue = device.create_queue();
  Words words(128);
  std::iota(words.begin(), words.end(), 0);
  const auto block = device.allocate(512, Kind::device);
  const Location data{block.get(), 0};
  queue->upload(data, words.data(), 512);
  queue->launch(*device.compile(group_sum_source(), nullptr), {.groups = 2}, {&data, 1}, {});
  queue->download(words.data(), data, 512);
  EXPECT_EQ(words[0], 2016);
  EXPECT_EQ(words[64], 2016 + (64 * 64));
}

TEST(OpenCl, ARefusedLaunchNamesTheCauseAndTheNextWorks) {
  const auto device = open_device("opencl");
  runtime::Stream& stream = device->current_stream();
  const auto x = upload(stream, {1, 2, 3, 4});
  codegen::Source source = affine_source(device->target());
  const auto good = device->program(source);
  source.group_size = 1 << 20;
  EXPECT_THAT(
      [&] { launch_affine(stream, *device->program(source), {x.get()}, {x.get()}, 4, 0, 0); },
      testing::ThrowsMessage<DeviceError>(testing::HasSubstr("CL_INVALID_WORK_")));
  launch_affine(stream, *good, {x.get()}, {x.get()}, 4, 2, 0);
  EXPECT_THAT(download(stream, *x), ElementsAre(2, 4, 6, 8));
}

TEST(OpenCl, AForkedChildGetsAnErrorRatherThanAHang) {
  GTEST_FLAG_SET(death_test_style, "fast");
  const auto device = open_device("opencl");
  runtime::Stream& stream = device->current_stream();
  const auto x = upload(stream, {1});
  const auto in_child = [&] {
    try {
      download(stream, *x);
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "forked");
  EXPECT_THAT(download(stream, *x), ElementsAre(1));
}

TEST(OpenCl, ExitIsCleanWhileTheDriverStillPreparesALaunch) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [] {
    // PoCL generates code at the first launch, on a thread of its own, unless it has it cached.
    static const test::ScratchFolder empty;
    const auto device = open_device("opencl", "POCL_CACHE_DIR", empty.path().c_str());
    runtime::Stream& stream = device->current_stream();
    const auto x = upload(stream, Words(64));
    const runtime::BufferArgument argument{x.get(), 0, true};
    stream.launch(*device->program(group_sum_source()), {}, {&argument, 1}, {});
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kiln::backend
