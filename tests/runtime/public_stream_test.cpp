// Arrays on users' streams, and the pools and defaults that they draw on.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "kiln/pointer.hpp"
#include "kiln/stream.hpp"
#include "runtime/device.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using testing::Each;
using testing::ElementsAre;

Array<int> plus_one_on(const Stream& stream, const Array<int>& x) {
  const StreamScope scope(stream);
  Array<int> result = x + 1;
  eval(result);
  return result;
}

Array<int> counts(int value) { return from_host(std::vector(100, value)); }

KILN_DEVICE_SUITE(UserStreams);

TEST_P(UserStreams, ArraysCrossStreamsThatAreGoneWithoutAWait) {
  Array<int> x = counts(0);
  for (int i = 0; i < 1000; ++i) {
    const Stream stream;
    if (i % 20 == 0) x = plus_one_on(stream, x);
  }
  EXPECT_THAT(x.to_vector(), Each(50));
}

TEST_P(UserStreams, ABorrowedHandleMayBeDestroyedWhileArraysRememberIt) {
  Array<int> x = counts(1);
  {
    const Stream owner;
    const Stream borrowed = Stream::borrow(owner.device(), owner.native());
    EXPECT_EQ(borrowed.native(), owner.native());
    EXPECT_EQ(owner.native() == nullptr, on_cpu());
    x = plus_one_on(borrowed, x);
  }
  synchronize();
  EXPECT_THAT(plus_one_on(Stream(), x).to_vector(), Each(3));
}

TEST_P(UserStreams, ScopesNestAndBelongToTheirThreadAndDevice) {
  const Device here = default_device();
  const Device other = device(on_cpu() ? "opencl:0" : "cpu");
  const Stream usual = Stream::current();
  const Stream first;
  const Stream second;
  std::optional<StreamScope> outer(first);
  {
    const StreamScope unrelated{Stream(other)};
    EXPECT_EQ(Stream::current(), first);
    const StreamScope inner(second);
    std::jthread([&] { EXPECT_EQ(Stream::current(here), usual); }).join();
    outer.reset();
    EXPECT_EQ(Stream::current(), second);
  }
  EXPECT_EQ(Stream::current(), usual);
}

TEST_P(UserStreams, EventsOrderStreamsOfAnyDevice) {
  for (const std::string& id : test::tested_devices()) {
    Event done;
    EXPECT_TRUE(done.query());
    {
      const Stream producer;
      plus_one_on(producer, counts(1));
      done = producer.record();
    }
    const Stream consumer(device(id));
    consumer.wait(done);
    consumer.synchronize();
    EXPECT_TRUE(done.query()) << "after a wait on " << id;
    EXPECT_TRUE(consumer.query());
  }
}

TEST_P(UserStreams, PollingSeesTheEndOfTheWork) {
  const Stream stream;
  stream.native();
  plus_one_on(stream, counts(1));
  const Event done = stream.record();
  done.synchronize();
  EXPECT_TRUE(done.query());
  while (!stream.query()) std::this_thread::yield();
}

TEST_P(UserStreams, ALateUploadHoldsTheOldValue) {
  const Stream stream;
  const auto busy = plus_one_on(stream, counts(1));
  const StreamScope scope(stream);
  std::vector host{4};
  const auto uploaded = from_host(host);
  host[0] = 9;
  EXPECT_THAT(uploaded.to_vector(), ElementsAre(4));
}

TEST_P(UserStreams, ABlockIsNotReusedEarly) {
  const Stream b;
  std::optional sevens = from_host(std::vector(1000, 7));
  const auto total = sum(*sevens);
  {
    const StreamScope scope(b);
    eval(total);
  }
  sevens.reset();
  const auto zeros = from_host(std::vector(1000, 0));
  synchronize(zeros);
  EXPECT_EQ(total.item(), 7000);
}

TEST_P(UserStreams, ThreadsShareArraysAcrossTheirStreams) {
  const Device here = default_device();
  const auto shared = plus_one_on(Stream(), counts(0));
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      Array<int> x = shared;
      for (int step = 0; step < 15; ++step) x = plus_one_on(Stream(here), x);
      EXPECT_THAT(x.to_vector(), Each(16));
    });
  }
}

TEST_P(UserStreams, ADeviceSaysWhatItOffers) {
  const Device here = default_device();
  EXPECT_TRUE(here.supports(Memory::device) && here.supports(Memory::host));
  EXPECT_TRUE(here.has_peer_access(here));
  EXPECT_EQ(here.has_peer_access(device("cpu")), on_cpu());
  EXPECT_EQ(here.native_context() == nullptr, on_cpu());
  EXPECT_TRUE(device("cpu").has_pageable_access());
  int not_a_stream = 0;
  EXPECT_THROW(Stream::borrow(device("cpu"), &not_a_stream), ValueError);
}

/// Takes blocks straight from a device's driver.
class CountingAllocator final : public Allocator {
 public:
  explicit CountingAllocator(Device device) : driver_(device.internal().driver()) {}

  void* allocate(std::int64_t bytes) override {
    if (is_full) return nullptr;
    auto block = driver_.allocate(bytes + skew, backend::Kind::device);
    void* start = block->address() + skew;
    live.emplace(start, std::move(block));
    return start;
  }
  void deallocate(void* block, std::int64_t /*bytes*/) noexcept override {
    EXPECT_EQ(live.erase(block), 1U);
  }

  std::map<void*, std::unique_ptr<backend::Block>> live;
  bool is_full = false;
  int skew = 0;

 private:
  backend::Device& driver_;
};

KILN_DEVICE_SUITE(Pools);

TEST_P(Pools, BlocksGoBackToTheAllocatorThatGaveThem) {
  const Pool pool = default_device().pool();
  const auto allocator = std::make_shared<CountingAllocator>(default_device());
  std::optional earlier = counts(1);
  pool.set_allocator(allocator);
  std::optional later = plus_one_on(Stream(), *earlier);
  earlier.reset();
  EXPECT_EQ(allocator->live.size(), 1U);
  EXPECT_EQ(pool.cached_bytes(), 0);

  allocator->is_full = true;
  EXPECT_THROW(counts(0), OutOfMemory);
  allocator->is_full = false;
  allocator->skew = 4;
  EXPECT_THAT([] { counts(0); },
              testing::ThrowsMessage<ValueError>(testing::HasSubstr("64-byte boundary")));

  pool.set_allocator(nullptr);
  EXPECT_THAT(later->to_vector(), Each(2));
  later.reset();
  EXPECT_THAT(allocator->live, testing::IsEmpty());
}

TEST_P(Pools, IdleBlocksOfAnyKindNeverFailAnAllocation) {
  const Pool pool = default_device().pool();
  constexpr int room = 200'000;
  pool.set_limit(pool.used_bytes() + room);
  for (int bytes = 5000; bytes < room; bytes += 5000) {
    EXPECT_NO_THROW(Allocation<char>(bytes, {.memory = static_cast<Memory>(bytes % 3)}));
  }
  pool.set_limit(std::nullopt);
}

std::int64_t resident_bytes() {
  std::int64_t size = 0;
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

class CpuPool : public test::CpuTest {};

TEST_F(CpuPool, TrimmingGivesPagesBackToTheSystem) {
  if (dlsym(RTLD_DEFAULT, "__asan_init") != nullptr)
    GTEST_SKIP() << "the sanitizer keeps freed memory";
  for (const int bytes : {1 << 16, 1 << 22}) {
    const std::vector<char> data(bytes, 1);
    std::vector<Allocation<char>> blocks(std::size_t{32 << 20} / bytes);
    for (auto& block : blocks) copy((block = Allocation<char>(bytes)).get(), data.data(), bytes);
    const Allocation<char> after_them(bytes);
    blocks.clear();
    const std::int64_t before = resident_bytes();
    default_device().pool().trim();
    EXPECT_GT(before - resident_bytes(), 24 << 20) << "in blocks of " << bytes;
  }
}

TEST(DefaultMemory, ScopesNestAndBelongToTheirThread) {
  const Memory usual = default_memory();
  {
    const MemoryScope outer(Memory::host);
    {
      const MemoryScope inner(Memory::unified);
      EXPECT_EQ(Allocation<int>(1, device("cpu")).get().memory(), Memory::unified);
    }
    EXPECT_EQ(default_memory(), Memory::host);
    std::jthread([&] { EXPECT_EQ(default_memory(), usual); }).join();
  }
  EXPECT_EQ(default_memory(), usual);
}

[[noreturn]] void report_memory(const char* setting) {
  setenv("KILN_MEMORY", setting, 1);
  try {
    std::cerr << "kind " << name(default_memory());
  } catch (const ValueError& error) {
    std::cerr << error.what();
  }
  std::exit(0);
}

TEST(DefaultMemory, ComesFromTheEnvironment) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(report_memory("unified"), testing::ExitedWithCode(0), "kind unified");
  EXPECT_EXIT(report_memory("pinned"), testing::ExitedWithCode(0),
              "KILN_MEMORY is \"pinned\", not \"device\", \"unified\" or \"host\"");
}

[[noreturn]] void exit_with_work_queued() {
  // Constructed before the driver starts, so destroyed after it has ended.
  static std::optional<Stream> stream;
  static std::optional<Array<int>> array;
  static Allocation<int> allocation;
  static Event event;
  stream.emplace();
  allocation = Allocation<int>(4, {.memory = Memory::host});
  array = plus_one_on(*stream, counts(1));
  event = stream->record();
  plus_one_on(Stream(), *array);
  std::exit(0);
}

TEST_P(UserStreams, StaticObjectsEndCleanly) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_work_queued(), testing::ExitedWithCode(0), "^$");
}

TEST_P(UserStreams, ObjectsEndUnderAnotherDefaultDevice) {
  const Pool pool = default_device().pool();
  const std::int64_t before = pool.used_bytes();
  std::optional<Stream> stream(std::in_place);
  std::optional array = plus_one_on(*stream, counts(1));
  const DeviceScope elsewhere(device(on_cpu() ? "opencl:0" : "cpu"));
  stream.reset();
  array.reset();
  EXPECT_EQ(pool.used_bytes(), before);
}

}  // namespace
}  // namespace kiln
