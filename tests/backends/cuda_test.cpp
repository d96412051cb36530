// What is particular to the CUDA backend, on the simulated driver.
#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <iostream>
#include <thread>

#include "backends/cuda_calls.hpp"
#include "backends/harness.hpp"
#include "cuda_simulator/control.hpp"
#include "kiln/kiln.hpp"
#include "runtime/module_loader.hpp"
#include "support/files.hpp"

namespace kiln::backend {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Values of CUresult.
constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int illegal_address = 700;

Backend open_cuda() { return runtime::open_backend("cuda", runtime::module_directories()); }

/// Allocates, copies, launches and waits on two streams, and returns 2x + 1 of 1 to 4.
Words exercise(runtime::Device& device) {
  runtime::Stream& stream = device.current_stream();
  const auto x = upload(stream, {1, 2, 3, 4});
  const auto y = stream.allocate(x->size());
  launch_affine(stream, *device.program(affine_source(device.target())), {x.get()}, {x.get()}, 4, 2,
                1);
  runtime::Stream other(device);
  other.copy(*y, 0, *x, 0, x->size());
  return download(stream, *y);
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (simulator_ == nullptr) GTEST_SKIP() << "libcuda.so.1 is not the simulator";
  }
  void TearDown() override {
    if (simulator_ != nullptr) simulator_->recover();
  }

  /// What a backend that has been destroyed must leave as it found.
  std::vector<std::int64_t> resources() const {
    const simulator::Census now = simulator_->census();
    return {now.context_references, now.streams, now.events, now.modules, now.device_allocations};
  }

  const simulator::Control* simulator_ = simulator::control();
};

TEST_F(Cuda, ListsEveryDeviceWithoutCreatingAContext) {
  const auto before = resources();
  const Backend backend = open_cuda();
  ASSERT_EQ(backend.devices.size(), 4);
  EXPECT_TRUE(backend.devices[0]->can_connect(*backend.devices[1]));
  EXPECT_FALSE(backend.devices[0]->can_connect(*backend.devices[2]));
  EXPECT_EQ(resources(), before);
  EXPECT_THAT(backend.detail,
              HasSubstr("cuda:1 is sm_86; cuda:2 is sm_75; cuda:3 is sm_990, through PTX"));
  const Description& second = backend.devices[1]->description();
  EXPECT_EQ(second.memory_bytes, std::int64_t{2} << 30);
  EXPECT_EQ(second.target.compute_units, 3);
  EXPECT_EQ(second.target.warp_size, 32);
  EXPECT_EQ(second.target.local_bytes, 48 << 10);
  EXPECT_THAT(second.compiler, AllOf(HasSubstr("=sm_86"), HasSubstr("--fmad=false")));
}

TEST_F(Cuda, AnArrayIsWorkedOnByEachDeviceInTurn) {
  auto x = array<int>({1, 2, 3}, device("cuda:0"));
  for (const char* id : {"cuda:1", "cuda:2", "cuda:3", "cuda:0"}) {
    x = x.to(device(id)) * 2 + 1;
    EXPECT_EQ(x.device().id(), id);
  }
  EXPECT_THAT(x.to_vector(), ElementsAre(31, 47, 63));
}

TEST_F(Cuda, AThreadsContextIsLeftAsItWasFound) {
  const auto device = open_device("cuda");
  exercise(*device);
  EXPECT_EQ(current_context(), nullptr);

  void* theirs = nullptr;
  call_driver("cuDevicePrimaryCtxRetain", &theirs, 1);
  std::jthread([&] {
    call_driver("cuCtxPushCurrent_v2", theirs);
    EXPECT_THAT(exercise(*device), ElementsAre(3, 5, 7, 9));
    device->pool().trim();
    EXPECT_EQ(current_context(), theirs);
  }).join();
  call_driver("cuDevicePrimaryCtxRelease_v2", 1);
}

TEST_F(Cuda, AWarmLaunchNeitherWaitsNorAllocates) {
  const DeviceScope scope(device("cuda:0"));
  auto x = from_host(Words(1000));
  const auto steps = [&](int count) {
    for (int step = 0; step < count; ++step) {
      x = x + 3;
      eval(x);
    }
  };
  const auto other_calls = [&] {
    std::int64_t total = 0;
    for (const char* call : {"cuStreamSynchronize", "cuMemAlloc", "cuMemFree", "cuEventCreate",
                             "cuMemcpyHtoDAsync", "cuModuleLoadData"}) {
      total += simulator_->calls(call);
    }
    return total;
  };
  steps(10);
  const std::int64_t others = other_calls();
  const std::int64_t launches = simulator_->calls("cuLaunchKernel");
  steps(20);
  EXPECT_EQ(simulator_->calls("cuLaunchKernel") - launches, 20);
  EXPECT_EQ(other_calls(), others);
  EXPECT_THAT(x.to_vector(), testing::Each(90));
}

TEST_F(Cuda, AKernelMayBeDroppedWhileItsLaunchIsQueued) {
  const Backend backend = open_cuda();
  Device& device = *backend.devices.at(0);
  const auto queue = device.create_queue();
  Words words{1, 2, 3, 4};
  const auto block = device.allocate(16, Kind::device);
  const Location data{block.get(), 0};
  queue->upload(data, words.data(), 16);
  const std::int64_t modules = simulator_->census().modules;
  auto kernel = device.compile(affine_source(device.description().target), nullptr);
  const std::array<std::uint64_t, 2> scalars{2, 1};
  EXPECT_THROW(queue->launch(*kernel, {.groups = (std::int64_t{1} << 32) + 1},
                             std::array{data, data}, scalars),
               DeviceError);
  queue->launch(*kernel, {}, std::array{data, data}, scalars);
  kernel.reset();
  EXPECT_EQ(simulator_->census().modules, modules);
  queue->download(words.data(), data, 16);
  EXPECT_THAT(words, ElementsAre(3, 5, 7, 9));
}

TEST_F(Cuda, AFullCardEmptiesThePoolBeforeItIsOutOfMemory) {
  const auto device = open_device("cuda");
  runtime::Stream& stream = device->current_stream();
  stream.allocate(1 << 20);
  ASSERT_GT(device->pool().usage().cached_bytes, 0);
  simulator_->fail("cuMemAlloc", out_of_memory, 0, 1);
  const auto kept = upload(stream, {5});
  EXPECT_EQ(device->pool().usage().cached_bytes, 0);

  simulator_->fail("cuMemAlloc", out_of_memory, 0, -1);
  EXPECT_THROW(stream.allocate(1 << 20), OutOfMemory);
  EXPECT_THAT(download(stream, *kept), ElementsAre(5));
}

TEST_F(Cuda, ThePoolAlsoMakesRoomForCodeAndLaunches) {
  for (const char* call : {"cuModuleLoadData", "cuLaunchKernel"}) {
    SCOPED_TRACE(call);
    const auto device = open_device("cuda");
    device->current_stream().allocate(1 << 20);
    simulator_->fail(call, out_of_memory, 0, 1);
    EXPECT_THAT(exercise(*device), ElementsAre(3, 5, 7, 9));
    EXPECT_LT(device->pool().usage().cached_bytes, 1 << 20);
  }
}

TEST_F(Cuda, AnyCallMayFailOnceAndLoseNothing) {
  const test::ScratchFolder cache;
  const auto before = resources();
  for (const char* call :
       {"cuDevicePrimaryCtxRetain", "cuCtxPushCurrent", "cuStreamCreate", "cuMemAlloc",
        "cuMemcpyHtoDAsync", "cuStreamSynchronize", "cuModuleLoadData", "cuModuleGetFunction",
        "cuLaunchKernel", "cuEventCreate", "cuEventRecord", "cuStreamWaitEvent",
        "cuMemcpyDtoDAsync", "cuMemcpyDtoHAsync"}) {
    SCOPED_TRACE(call);
    auto device = open_device("cuda", nullptr, "", cache.path());
    // A module that does not load from the cache is compiled, and loaded once more.
    simulator_->fail(call, invalid_value, 0,
                     std::string_view(call).starts_with("cuModule") ? 2 : 1);
    EXPECT_THAT([&] { exercise(*device); },
                ThrowsMessage<DeviceError>(HasSubstr("cuda:0: " + std::string(call) +
                                                     " failed with CUDA_ERROR_INVALID_VALUE")));
    simulator_->recover();
    EXPECT_EQ(current_context(), nullptr);
    EXPECT_THAT(exercise(*device), ElementsAre(3, 5, 7, 9));
    device.reset();
    EXPECT_EQ(resources(), before);
  }
}

TEST_F(Cuda, AfterAFaultEveryCallNamesIt) {
  const auto device = open_device("cuda");
  runtime::Stream& stream = device->current_stream();
  const auto x = upload(stream, {1, 2, 3, 4});
  const auto program = device->program(affine_source(device->target()));
  const auto names_the_fault = ThrowsMessage<DeviceError>(AllOf(
      HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"), HasSubstr("cuStreamSynchronize reported first")));
  const auto launch = [&] { launch_affine(stream, *program, {x.get()}, {x.get()}, 4, 1, 1); };
  launch();
  simulator_->fail("cuStreamSynchronize", illegal_address, 0, 1);
  EXPECT_THAT([&] { stream.synchronize(); }, names_the_fault);
  EXPECT_THAT(launch, names_the_fault);
  EXPECT_THAT([&] { download(stream, *x); }, names_the_fault);
  EXPECT_THAT([&] { stream.allocate(1 << 20); }, names_the_fault);
  EXPECT_THAT([&] { device->program({.text = "never compiled"}); }, names_the_fault);
  EXPECT_THAT([&] { const runtime::Stream other(*device); }, names_the_fault);
}

TEST_F(Cuda, AFaultThatALibraryMeetsFirstIsNamedToo) {
  const auto device = open_driver({"cuda", "cuda"});
  const auto fail_in_library = [&] {
    device->with_context([] { throw DeviceError("the library failed"); });
  };
  EXPECT_THAT(fail_in_library, ThrowsMessage<DeviceError>(HasSubstr("the library failed")));
  simulator_->fail("cuCtxSynchronize", illegal_address, 0, 1);
  EXPECT_THAT(fail_in_library, ThrowsMessage<DeviceError>(HasSubstr("ILLEGAL_ADDRESS")));
}

/// It ruins the process's own device.
void use_the_public_api_after_a_fault(const simulator::Control& simulator) {
  const kiln::Device card = kiln::device("cuda:0");
  const DeviceScope scope(card);
  const auto x = from_host(std::vector<float>(16, 1), {4, 4});
  const auto unified = x.to({.memory = Memory::unified});
  std::vector<float> host(16);
  const kiln::Stream idle(card);
  card.synchronize();
  simulator.fail("cuLaunchKernel", illegal_address, 0, 1);
  const std::vector<std::function<void()>> calls{[&] { eval(x + 1); },
                                                 [&] { eval(x + 1); },
                                                 [&] { x.to_vector(); },
                                                 [&] { unified.to_vector(); },
                                                 [&] { x.to(kiln::device("cpu")); },
                                                 [&] { from_host(host); },
                                                 [&] { wrap_host(host); },
                                                 [&] { x(0) = 2; },
                                                 [&] { eval(sort(x)); },
                                                 [&] { eval(linalg::inv(x)); },
                                                 [&] { eval(fft::fft(x)); },
                                                 [&] { card.synchronize(); },
                                                 [&] { idle.synchronize(); },
                                                 [&] { idle.query(); },
                                                 [&] { const kiln::Stream another(card); }};
  for (const auto& call : calls) {
    EXPECT_THAT(call, ThrowsMessage<DeviceError>(AllOf(HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"),
                                                       HasSubstr("cuLaunchKernel reported first"))))
        << "call " << &call - calls.data();
  }
  EXPECT_EQ(sum(array<int>({1, 2}, kiln::device("cpu"))).item(), 3);
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  std::exit(result.Failed() ? 1 : 0);
}

TEST_F(Cuda, AfterAFaultThePublicApiNamesItAndTheCpuStillWorks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(use_the_public_api_after_a_fault(*simulator_), testing::ExitedWithCode(0), "");
}

TEST_F(Cuda, AForkedChildGetsAnError) {
  GTEST_FLAG_SET(death_test_style, "fast");
  const auto device = open_device("cuda");
  exercise(*device);
  const auto in_child = [&] {
    try {
      exercise(*device);
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "forked");
}

}  // namespace
}  // namespace kiln::backend
