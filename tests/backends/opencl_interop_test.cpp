// The OpenCL backend among a user's own calls, and the maps that PoCL would not miss.
//
// This program stands between the backend and the driver, to count maps and to report the level of
// SVM that KILN_TEST_SVM names, and the version in KILN_TEST_VERSION.
#define CL_TARGET_OPENCL_VERSION 200
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <thread>

#include "backends/harness.hpp"
#include "backends/owned.hpp"
#include "runtime/foreign.hpp"
#include "runtime/transfer.hpp"

#define KILN_NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {
std::atomic<int> open_maps = 0;
std::atomic<cl_map_flags> last_buffer_map = 0;
}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                       std::size_t* needed) {
  const cl_int status = KILN_NEXT(clGetDeviceInfo)(device, name, size, value, needed);
  const char* level = std::getenv("KILN_TEST_SVM");
  if (name == CL_DEVICE_SVM_CAPABILITIES && level != nullptr && value != nullptr) {
    auto& abilities = *static_cast<cl_device_svm_capabilities*>(value);
    if (std::string_view(level) == "coarse") abilities &= CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (std::string_view(level) == "system") abilities |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  }
  const char* version = std::getenv("KILN_TEST_VERSION");
  if (name == CL_DEVICE_VERSION && version != nullptr && value != nullptr) {
    std::snprintf(static_cast<char*>(value), size, "%s", version);
  }
  return status;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* start,
                       std::size_t bytes, cl_uint count, const cl_event* waits, cl_event* event) {
  ++open_maps;
  return KILN_NEXT(clEnqueueSVMMap)(queue, blocking, flags, start, bytes, count, waits, event);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* start, cl_uint count, const cl_event* waits,
                         cl_event* event) {
  --open_maps;
  return KILN_NEXT(clEnqueueSVMUnmap)(queue, start, count, waits, event);
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, std::size_t offset, std::size_t bytes, cl_uint count,
                         const cl_event* waits, cl_event* event, cl_int* status) {
  ++open_maps;
  last_buffer_map = flags;
  return KILN_NEXT(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, bytes, count, waits,
                                       event, status);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* start, cl_uint count,
                               const cl_event* waits, cl_event* event) {
  --open_maps;
  return KILN_NEXT(clEnqueueUnmapMemObject)(queue, buffer, start, count, waits, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace kiln::backend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using QueueHandle = Owned<cl_command_queue, clReleaseCommandQueue>;
using BufferHandle = Owned<cl_mem, clReleaseMemObject>;

cl_context context_of(Device& device) { return static_cast<cl_context>(device.native().context); }

QueueHandle queue_in(Device& device, cl_command_queue_properties properties = 0) {
  const std::array<cl_queue_properties, 3> list{CL_QUEUE_PROPERTIES, properties, 0};
  return QueueHandle(clCreateCommandQueueWithProperties(
      context_of(device), reinterpret_cast<cl_device_id>(device.native().device), list.data(),
      nullptr));
}

class OpenClInterop : public testing::TestWithParam<Configuration> {
 protected:
  std::unique_ptr<Device> device_ = open_driver(GetParam());
  std::unique_ptr<Queue> queue_ = device_->create_queue();
};

INSTANTIATE_TEST_SUITE_P(
    All, OpenClInterop,
    testing::Values(Configuration{"coarse", "opencl", "KILN_TEST_SVM", "coarse"},
                    Configuration{"buffers", "opencl", "KILN_INTERNAL_OPENCL_NO_SVM", "1"}),
    testing::PrintToStringParamName());

TEST_P(OpenClInterop, EveryUseByTheDeviceEndsTheHostsMap) {
  const auto affine = device_->compile(affine_source(device_->description().target), nullptr);
  const auto spare = device_->allocate(16, Kind::device);
  Words shared(4);
  Words host(4);
  std::vector<std::unique_ptr<Block>> blocks;
  blocks.push_back(device_->allocate(16, Kind::host));
  if (device_->description().has_unified_memory) {
    blocks.push_back(device_->allocate(16, Kind::unified));
  }
  blocks.push_back(device_->share(shared.data(), 16, true));
  while (!blocks.empty()) {
    Block& block = *blocks.back();
    const Location x{&block, 0};
    const Location other{spare.get(), 0};
    const Rectangle shape{4, 2, 8, 8};
    const std::vector<std::function<void()>> uses{
        [&] { queue_->upload(x, host.data(), 16); },
        [&] { queue_->download(host.data(), x, 16); },
        [&] { queue_->copy(other, x, 16); },
        [&] { queue_->copy(x, other, 16); },
        [&] { queue_->upload_rows(x, host.data(), shape); },
        [&] { queue_->download_rows(host.data(), x, shape); },
        [&] { queue_->copy_rows(x, other, shape); },
        [&] { queue_->fill(x, std::array{std::byte{1}}, 16); },
        [&] { double_and_increment(*queue_, *affine, x, 4); },
        [&] { block.unmap(); },
        [&] { block.native_buffer(); },
        [&] { blocks.pop_back(); }};
    for (const auto& use : uses) {
      EXPECT_EQ(block.map(), block.map());
      EXPECT_EQ(open_maps, 1);
      use();
      EXPECT_EQ(open_maps, 0) << "after use " << &use - uses.data();
      queue_->synchronize();
    }
  }
}

TEST_P(OpenClInterop, SynchronizingGivesMemoryBackToTheSideThatHasItsAddress) {
  const auto device = open_device("opencl", GetParam().variable, GetParam().value);
  runtime::Stream& stream = device->current_stream();
  const Memory kind = device->supports(Memory::unified) ? Memory::unified : Memory::host;
  const auto buffer = stream.allocate(16, kind);
  if (device->has_pointers()) {
    runtime::expose("device_ptr", buffer);
    stream.upload(*buffer, 0, Words(4).data(), 16);
    runtime::synchronize(*buffer);
    EXPECT_EQ(open_maps, 0);
  }
  runtime::host_access("host_span", buffer);
  stream.fill(*buffer, 0, 16, std::array{std::byte{1}});
  EXPECT_EQ(open_maps, 0);
  runtime::synchronize(*buffer);
  EXPECT_EQ(open_maps, 1);
}

TEST_P(OpenClInterop, ACopyNeverTakesMemoryFromTheDevice) {
  const auto device = open_device("opencl", GetParam().variable, GetParam().value);
  const auto cpu = open_device("cpu");
  runtime::Stream& stream = device->current_stream();
  const auto buffer = stream.allocate(16, Memory::host);
  const auto elsewhere = cpu->current_stream().allocate(16);
  stream.fill(*buffer, 0, 16, std::array{std::byte{0}});
  stream.synchronize();
  stream.upload(*buffer, 0, Words{1, 2}.data(), 8);
  runtime::copy(*elsewhere, 0, *buffer, 0, 16);
  EXPECT_THAT(download(stream, *buffer), ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(download(cpu->current_stream(), *elsewhere), ElementsAre(1, 2, 0, 0));
  EXPECT_FALSE(buffer->block().try_on_host([](std::byte*) {}));
}

TEST_P(OpenClInterop, AnotherThreadsKernelWaitsForACopyOfMappedMemory) {
  const auto affine = device_->compile(affine_source(device_->description().target), nullptr);
  const auto block = block_of(*device_, *queue_, {1, 2, 3, 4}, Kind::host);
  queue_->synchronize();
  block->map();
  std::jthread launcher;
  EXPECT_TRUE(block->try_on_host([&](const std::byte* /*start*/) {
    launcher = std::jthread([&] { double_and_increment(*queue_, *affine, {block.get(), 0}, 4); });
    // A slow thread can only hide a fault.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_EQ(open_maps, 1);
  }));
  launcher.join();
  EXPECT_THAT(read_words(*queue_, {block.get(), 0}, 4), ElementsAre(3, 5, 7, 9));
}

TEST(OpenClVersions, OneBeforeOnePointTwoIsRefused) {
  EXPECT_THAT([] { open_device("opencl", "KILN_TEST_VERSION", "OpenCL 1.1"); },
              ThrowsMessage<DeviceError>(HasSubstr("is older than OpenCL 1.2")));
  unsetenv("KILN_TEST_VERSION");
}

TEST_P(OpenClInterop, TheHostMayChangeWhatKernelsOnlyRead) {
  Words host(4);
  device_->share(host.data(), 16, false)->map();
  EXPECT_NE(last_buffer_map & CL_MAP_WRITE, 0U);
}

TEST_P(OpenClInterop, AUsersCallsWorkOnAnyBlockInABorrowedQueue) {
  const auto block = block_of(*device_, *queue_, {1, 2, 3, 4});
  QueueHandle theirs = queue_in(*device_);
  const auto borrowed = device_->borrow_queue(theirs.get());
  EXPECT_EQ(borrowed->native(), theirs.get());
  const auto part = block->address() == nullptr ? nullptr : device_->adopt(block->address() + 8, 8);
  const NativeBuffer buffer = (part ? part : block)->native_buffer();
  const std::int32_t seven = 7;
  ASSERT_EQ(clEnqueueFillBuffer(theirs.get(), static_cast<cl_mem>(buffer.handle), &seven, 4,
                                buffer.offset + (part ? 0 : 8), 4, 0, nullptr, nullptr),
            CL_SUCCESS);
  theirs.reset();
  queue_->wait(*borrowed->record());
  EXPECT_THAT(read_words(*queue_, {block.get(), 0}, 4), ElementsAre(1, 2, 7, 4));
}

TEST_P(OpenClInterop, AUsersBufferIsRetainedAndMixesWithOtherBlocks) {
  Words words{1, 2, 3, 4};
  BufferHandle theirs(
      clCreateBuffer(context_of(*device_), CL_MEM_COPY_HOST_PTR, 16, words.data(), nullptr));
  EXPECT_THAT([&] { device_->adopt_buffer(theirs.get(), 20); },
              ThrowsMessage<ValueError>(HasSubstr("20 bytes do not fit")));
  EXPECT_THAT([&] { open_driver(GetParam())->adopt_buffer(theirs.get(), 16); },
              ThrowsMessage<ValueError>(HasSubstr("kiln's context")));
  const auto block = device_->adopt_buffer(theirs.get(), 16);
  EXPECT_EQ(block->native_buffer().handle, theirs.get());
  theirs.reset();
  const auto own = block_of(*device_, *queue_, {8, 9});
  queue_->copy({block.get(), 4}, {own.get(), 0}, 8);
  EXPECT_THAT(read_words(*queue_, {block.get(), 0}, 4), ElementsAre(1, 8, 9, 4));
}

TEST_P(OpenClInterop, AUsersSvmIsTrustedAndNotFreed) {
  Words words{1, 2};
  if (!device_->description().has_addresses) {
    EXPECT_THROW(device_->adopt(words.data(), 8), ValueError);
    return;
  }
  void* theirs = clSVMAlloc(context_of(*device_), CL_MEM_READ_WRITE, 8, 0);
  queue_->upload({device_->adopt(theirs, 8).get(), 0}, words.data(), 8);
  EXPECT_FALSE(device_->identify(theirs).has_value());
  EXPECT_EQ(read_words(*queue_, {device_->adopt(theirs, 8).get(), 0}, 2), words);
  clSVMFree(context_of(*device_), theirs);
}

TEST_P(OpenClInterop, UnfitQueuesAndOverlapsAreRefused) {
  const auto other = open_driver(GetParam());
  EXPECT_THAT([&] { device_->borrow_queue(queue_in(*other).get()); },
              ThrowsMessage<ValueError>(HasSubstr("kiln's context")));
  EXPECT_THROW(device_->borrow_queue(nullptr), ValueError);
  if (const auto loose = queue_in(*device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    EXPECT_THAT([&] { device_->borrow_queue(loose.get()); },
                ThrowsMessage<ValueError>(HasSubstr("out of order")));
  }
  Words host(8);
  auto first = device_->share(&host[2], 16, false);
  for (const int start : {0, 4}) {
    EXPECT_THAT([&] { device_->share(&host[start], 16, false); },
                ThrowsMessage<ValueError>(HasSubstr("partly overlap")));
  }
  EXPECT_THAT([&] { device_->share(&host[2], 4, true); },
              ThrowsMessage<ValueError>(HasSubstr("read-only")));
  EXPECT_NO_THROW(device_->share(&host[6], 8, true));
  first.reset();
  EXPECT_NO_THROW(device_->share(host.data(), 32, true));
}

TEST_P(OpenClInterop, AQueueWaitsForAnotherContextWithoutHoldingTheHost) {
  const auto other = open_driver(GetParam());
  const auto their_queue = other->create_queue();
  const Owned<cl_event, clReleaseEvent> gate(clCreateUserEvent(context_of(*other), nullptr));
  cl_event awaited = gate.get();
  clEnqueueBarrierWithWaitList(static_cast<cl_command_queue>(their_queue->native()), 1, &awaited,
                               nullptr);
  queue_->wait(*their_queue->record());
  const auto after = queue_->record();
  EXPECT_FALSE(after->has_passed());
  clSetUserEventStatus(awaited, CL_COMPLETE);
  after->synchronize();
  EXPECT_TRUE(after->has_passed());
}

}  // namespace
}  // namespace kiln::backend
