// The CUDA backend among other devices and other libraries, on the simulated driver.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "backends/cuda_calls.hpp"
#include "backends/harness.hpp"
#include "cuda_simulator/control.hpp"

namespace kiln::backend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;

/// A simulated device, with a queue.
struct Card {
  explicit Card(int ordinal) : device(open_driver({.backend = "cuda", .ordinal = ordinal})) {}

  void run_kernel(Queue& on, Block& block, std::int64_t count = 4) {
    if (!affine) affine = device->compile(affine_source(device->description().target), nullptr);
    double_and_increment(on, *affine, {&block, 0}, count);
  }
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) {
    device->with_context([&] { call_driver(name, arguments...); });
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue = device->create_queue();
  std::unique_ptr<Kernel> affine;
};

class CudaInterop : public testing::Test {
 protected:
  void SetUp() override {
    if (simulator_ == nullptr) GTEST_SKIP() << "libcuda.so.1 is not the simulator";
    before_ = resources();
  }
  void TearDown() override {
    if (simulator_ == nullptr) return;
    simulator_->recover();
    EXPECT_EQ(resources(), before_);
  }

  std::vector<std::int64_t> resources() const {
    const simulator::Census now = simulator_->census();
    return {now.context_references, now.streams, now.events, now.device_allocations,
            now.pinned_allocations, now.textures};
  }

  const simulator::Control* simulator_ = simulator::control();
  std::vector<std::int64_t> before_;
};

TEST_F(CudaInterop, PeersCopyInOrderAndEnableAccessOnce) {
  Card first(0);
  Card second(1);
  EXPECT_FALSE(first.device->connect(*Card(2).device));
  EXPECT_FALSE(first.device->connect(*open_driver({"cpu", "cpu"})));
  ASSERT_TRUE(first.device->connect(*second.device));
  const std::int64_t enabled = simulator_->calls("cuCtxEnablePeerAccess");
  ASSERT_TRUE(second.device->connect(*first.device));
  EXPECT_EQ(simulator_->calls("cuCtxEnablePeerAccess"), enabled);
  // Another user of the contexts finds that access is enabled already.
  EXPECT_TRUE(Card(0).device->connect(*second.device));

  const auto x = block_of(*first.device, *first.queue, {1, 2, 3, 4});
  const auto y = block_of(*second.device, *second.queue, Words(8));
  EXPECT_FALSE(second.device->identify(x->address()).has_value());
  EXPECT_THROW(second.device->adopt(x->address(), 4), ValueError);
  first.run_kernel(*first.queue, *x);
  second.queue->wait(*first.queue->record());
  const std::int64_t peer_copies = simulator_->calls("cuMemcpyPeerAsync");
  second.queue->copy({y.get(), 0}, {x.get(), 0}, 16);
  second.queue->copy_rows({y.get(), 16}, {x.get(), 0}, {4, 2, 8, 12});
  EXPECT_EQ(simulator_->calls("cuMemcpyPeerAsync"), peer_copies + 1);
  EXPECT_THAT(read_words(*second.queue, {y.get(), 0}, 8), ElementsAre(3, 5, 7, 9, 3, 0, 9, 0));
}

TEST_F(CudaInterop, CopiesOfPinnedMemoryAndFillsDoNotWait) {
  Card card(0);
  const auto pinned = block_of(*card.device, *card.queue, {1, 2, 3, 4}, Kind::host);
  const auto x = card.device->allocate(16, Kind::device);
  const std::int64_t queued = simulator_->census().queued_operations;
  card.queue->copy({x.get(), 0}, {pinned.get(), 0}, 16);
  card.queue->fill({x.get(), 4}, std::array{std::byte{0}}, 4);
  card.queue->copy({pinned.get(), 8}, {x.get(), 0}, 8);
  EXPECT_EQ(simulator_->census().queued_operations, queued + 3);
  const auto done = card.queue->record();
  EXPECT_FALSE(done->has_passed());
  done->synchronize();
  EXPECT_THAT(read_words(*card.queue, {pinned.get(), 0}, 4), ElementsAre(1, 2, 1, 0));
}

TEST_F(CudaInterop, OverlappingRangesShareTheirLocksAcrossDevices) {
  Card card(0);
  Card other(2);
  Words host(12);
  std::iota(host.begin(), host.end(), 0);
  const std::int64_t before = simulator_->census().pinned_allocations;
  auto middle = other.device->share(&host[4], 8, true);
  auto wide = card.device->share(&host[2], 32, true);
  EXPECT_EQ(simulator_->census().pinned_allocations, before + 3);
  middle.reset();

  // Each of these crosses the edges of the locks.
  card.run_kernel(*card.queue, *wide, 8);
  const auto x = card.device->allocate(48, Kind::device);
  card.queue->copy({x.get(), 0}, {wide.get(), 0}, 32);
  EXPECT_THAT(read_words(*card.queue, {x.get(), 0}, 8), ElementsAre(5, 7, 9, 11, 13, 15, 17, 19));
  card.queue->fill({wide.get(), 4}, std::array{std::byte{0}}, 24);
  card.queue->upload({x.get(), 0}, host.data(), 48);
  card.queue->download_rows(host.data(), {x.get(), 4}, {8, 4, 12, 12});
  EXPECT_THAT(host, ElementsAre(1, 5, 5, 0, 0, 0, 0, 0, 0, 10, 11, 11));
  wide.reset();
  EXPECT_EQ(simulator_->census().pinned_allocations, before);
}

TEST_F(CudaInterop, AFailedLockUndoesThoseBeforeIt) {
  Card card(0);
  Words host(12);
  const auto middle = card.device->share(&host[4], 8, true);
  const auto locked = resources();
  simulator_->fail("cuMemHostRegister", out_of_memory, 1, 1);
  EXPECT_THROW(card.device->share(host.data(), 48, true), OutOfMemory);
  EXPECT_EQ(resources(), locked);
}

TEST_F(CudaInterop, HmmLocksNothing) {
  Card card(1);
  Words host(4);
  const std::int64_t locks = simulator_->calls("cuMemHostRegister");
  EXPECT_EQ(card.device->share(host.data(), 16, true)->address(), static_cast<void*>(host.data()));
  EXPECT_EQ(simulator_->calls("cuMemHostRegister"), locks);
}

TEST_F(CudaInterop, MemoryThatTheUserLockedIsLeftLocked) {
  Card card(0);
  Words host{1, 2, 3, 4, 5};
  card.call("cuMemHostRegister_v2", host.data(), std::size_t{16}, 0U);
  EXPECT_THAT([&] { card.device->share(host.data(), 20, true); },
              ThrowsMessage<ValueError>(HasSubstr("ALREADY_REGISTERED")));
  auto block = card.device->share(host.data(), 16, true);
  card.run_kernel(*card.queue, *block);
  card.queue->synchronize();
  block.reset();
  card.call("cuMemHostUnregister", host.data());
  EXPECT_THAT(host, ElementsAre(3, 5, 7, 9, 5));
  EXPECT_THROW(card.device->adopt(host.data(), 16), ValueError);
}

TEST_F(CudaInterop, ExclusiveManagedMemoryIsMappedOnlyOnAnIdleDevice) {
  Card card(2);
  void* managed = nullptr;
  card.call("cuMemAllocManaged", &managed, std::size_t{16}, 1U);
  EXPECT_EQ(card.device->identify(managed).value().kind, Kind::unified);
  const auto block = card.device->adopt(managed, 16);
  const auto other = block_of(*card.device, *card.queue, {1, 2, 3, 4});
  card.run_kernel(*card.queue, *other);
  std::memset(block->map(), 0, 16);
  EXPECT_THAT(read_words(*card.queue, {block.get(), 0}, 4), ElementsAre(0, 0, 0, 0));
  card.call("cuMemFree_v2", managed);
}

TEST_F(CudaInterop, ABorrowedStreamIsNeitherAwaitedNorDestroyed) {
  Card card(0);
  const auto x = block_of(*card.device, *card.queue, {1, 2, 3, 4});
  void* stream = nullptr;
  card.call("cuStreamCreate", &stream, 1U);
  EXPECT_THAT([&] { Card(1).device->borrow_queue(stream); },
              ThrowsMessage<ValueError>(HasSubstr("primary context of cuda:1")));
  auto borrowed = card.device->borrow_queue(stream);
  EXPECT_EQ(borrowed->native(), stream);
  card.call("cuMemsetD32Async", x->address(), 7U, std::size_t{2}, stream);
  card.run_kernel(*borrowed, *x);
  const std::int64_t queued = simulator_->census().queued_operations;
  borrowed.reset();
  EXPECT_GE(simulator_->census().queued_operations, queued);
  card.call("cuStreamDestroy_v2", stream);
  // The end of the kernel still waits for its launch.
  card.affine.reset();
  EXPECT_THAT(read_words(*card.queue, {x.get(), 0}, 4), ElementsAre(15, 15, 7, 9));
}

TEST_F(CudaInterop, DefaultStreamsKeepTheirOrderOnEveryThread) {
  Card card(0);
  for (const std::uintptr_t handle : {0, 1, 2}) {
    const auto x = block_of(*card.device, *card.queue, {1, 2, 3, 4});
    const auto borrowed = card.device->borrow_queue(reinterpret_cast<void*>(handle));
    card.call("cuMemsetD32Async", x->address(), 7U, std::size_t{2}, handle);
    std::jthread([&] { card.run_kernel(*borrowed, *x); }).join();
    card.call("cuMemsetD32Async", x->address(), 0U, std::size_t{1}, handle);
    std::jthread([&] { card.queue->wait(*borrowed->record()); }).join();
    EXPECT_THAT(read_words(*card.queue, {x.get(), 0}, 4), ElementsAre(0, 15, 7, 9)) << handle;
  }
}

TEST_F(CudaInterop, ACallbackHasTheContextOnlyWhileItRuns) {
  Card card(1);
  const NativeDevice native = card.device->native();
  EXPECT_EQ(native.device, 1);
  card.device->with_context([&] { EXPECT_EQ(current_context(), native.context); });
  EXPECT_THROW(card.device->with_context([] { throw std::range_error(""); }), std::range_error);
  EXPECT_EQ(current_context(), nullptr);
}

TEST_F(CudaInterop, AFailedCallLeaksNothing) {
  Card card(0);
  simulator_->fail("cuMemHostAlloc", out_of_memory, 0, 1);
  EXPECT_EQ(card.device->allocate(16, Kind::host), nullptr);
  simulator_->fail("cuMemAllocManaged", out_of_memory, 0, 1);
  EXPECT_EQ(card.device->allocate(16, Kind::unified), nullptr);
  const auto idle = resources();
  for (const char* call : {"cuMemHostGetDevicePointer", "cuArray3DCreate", "cuTexObjectCreate",
                           "cuMemcpyHtoDAsync", "cuMemcpy3DAsync", "cuStreamSynchronize"}) {
    simulator_->fail(call, invalid_value, 0, 1);
    Words host(4);
    const auto make = [&] {
      const auto block = card.device->share(host.data(), 16, true);
      card.queue->create_texture({block.get(), 0}, {.extents = {4, 1, 1}});
    };
    EXPECT_THAT(make, ThrowsMessage<DeviceError>(HasSubstr(call)));
    EXPECT_EQ(resources(), idle) << call;
    card.queue->synchronize();
  }
}

}  // namespace
}  // namespace kiln::backend
