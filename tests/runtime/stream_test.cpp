// Uses of a buffer take effect in the order of their calls, on whichever streams they are made.
#include <gmock/gmock.h>

#include <array>
#include <random>
#include <vector>

#include "kiln/error.hpp"
#include "runtime/device.hpp"
#include "runtime/mock_driver.hpp"
#include "runtime/outside_work.hpp"
#include "runtime/program.hpp"

namespace kiln::runtime {
namespace {

class Streams : public testing::Test {
 protected:
  void fill(Stream& stream, const BufferPtr& buffer, std::uint64_t value) {
    const std::array buffers{BufferArgument{buffer.get(), 0, true}};
    stream.launch(*fill_, {}, buffers, {&value, 1});
  }
  void add(Stream& stream, const BufferPtr& total, const BufferPtr& term) {
    const std::array buffers{BufferArgument{total.get(), 0, true}, BufferArgument{term.get()}};
    stream.launch(*add_, {}, buffers, {});
  }
  BufferPtr filled(Stream& stream, std::uint64_t value) {
    BufferPtr buffer = stream.allocate(4);
    fill(stream, buffer, value);
    return buffer;
  }
  static std::int32_t read(Stream& stream, const BufferPtr& buffer) {
    std::int32_t value = -1;
    stream.download(&value, *buffer, 0, 4);
    return value;
  }

  MockDriver::State state_;
  Device device_{"mock:0", std::make_unique<MockDriver>(state_), DiskCache("")};
  Stream& a_ = device_.current_stream();
  Stream b_{device_};
  Stream c_{device_};
  std::shared_ptr<const Program> fill_ = device_.program({"fill", 1, {4}});
  std::shared_ptr<const Program> add_ = device_.program({"add", 2});
};

TEST_F(Streams, AReadWaitsForAWriteOnAnotherStream) { EXPECT_EQ(read(b_, filled(a_, 7)), 7); }

TEST_F(Streams, AWriteWaitsForAWriteOnAnotherStream) {
  const auto x = filled(a_, 1);
  fill(b_, x, 2);
  b_.synchronize();
  a_.synchronize();
  EXPECT_EQ(read(a_, x), 2);
}

TEST_F(Streams, AWriteWaitsForReadersOnEveryOtherStream) {
  const auto x = filled(a_, 7);
  const auto on_b = filled(b_, 10);
  const auto on_c = filled(c_, 20);
  add(b_, on_b, x);
  add(c_, on_c, x);
  fill(a_, x, 0);
  a_.synchronize();
  EXPECT_EQ(read(b_, on_b), 17);
  EXPECT_EQ(read(c_, on_c), 27);
}

TEST_F(Streams, ARecycledBlockIsNotOverwrittenWhileAnotherStreamReadsIt) {
  auto x = filled(a_, 7000);
  const auto total = filled(b_, 0);
  add(b_, total, x);
  const backend::Block* block = &x->block();
  x.reset();
  const auto zeros = filled(a_, 0);
  ASSERT_EQ(&zeros->block(), block);
  EXPECT_EQ(read(a_, zeros), 0);
  EXPECT_EQ(read(b_, total), 7000);
}

TEST_F(Streams, TrimmingWaitsForTheWorkThatUsesABlock) {
  const auto total = filled(b_, 1);
  add(b_, total, filled(a_, 2));
  device_.pool().trim();
  EXPECT_EQ(state_.live_blocks, 1);
  EXPECT_EQ(read(b_, total), 3);
}

TEST_F(Streams, OneStreamNeedsNoEventsAndNeverBlocks) {
  const auto total = filled(a_, 0);
  for (int i = 0; i < 10; ++i) add(a_, total, filled(a_, i));
  EXPECT_EQ(state_.commands_run, 0);
  EXPECT_EQ(state_.allocations, 2);
  EXPECT_EQ(read(a_, total), 45);
  EXPECT_EQ(state_.events, 0);
}

TEST_F(Streams, ReadersWaitOnceForTheWriterAndNotForEachOther) {
  const auto x = filled(a_, 7);
  const auto on_b = filled(b_, 0);
  const auto on_c = filled(c_, 0);
  for (int i = 0; i < 5; ++i) {
    add(b_, on_b, x);
    add(c_, on_c, x);
  }
  EXPECT_EQ(state_.events, 3) << "one after the write, and one before each reader's wait";
}

TEST_F(Streams, FinishedWorkNeedsNoEvent) {
  const auto x = filled(a_, 7);
  a_.synchronize();
  EXPECT_EQ(read(b_, x), 7);
  EXPECT_EQ(state_.events, 0);
}

TEST_F(Streams, SynchronizingABufferWaitsForItsUsersAlone) {
  const auto x = filled(a_, 7);
  const auto total = filled(b_, 0);
  add(b_, total, x);
  const auto unrelated = filled(c_, 1);
  synchronize(*x);
  EXPECT_EQ(state_.commands_run, 4);  // Two fills, the wait and the sum.
  device_.synchronize();
  EXPECT_EQ(state_.commands_run, 5);
}

TEST_F(Streams, RandomProgramsMatchTheirSerialOrder) {
  std::mt19937 random(1);
  std::array<StreamPtr, 20> streams;
  for (auto& stream : streams) stream = std::make_shared<Stream>(device_);
  std::vector<BufferPtr> buffers(5);
  std::vector<std::int32_t> expected(buffers.size());
  for (auto& buffer : buffers) buffer = filled(a_, 0);
  for (int step = 0; step < 5000; ++step) {
    StreamPtr& chosen = streams.at(random() % (step < 2500 ? 3 : streams.size()));
    if (random() % 16 == 0) {
      chosen = random() % 2 == 0 ? std::make_shared<Stream>(device_)
                                 : std::make_shared<Stream>(device_, &state_);
    }
    Stream& stream = *chosen;
    const std::size_t i = random() % buffers.size();
    const std::size_t j = (i + 1 + (random() % (buffers.size() - 1))) % buffers.size();
    switch (random() % 8) {
      case 0:
        buffers[i].reset();
        buffers[i] = filled(stream, expected[i] = step);
        break;
      case 1: stream.upload(*buffers[i], 0, &(expected[i] = -step), 4); break;
      case 2:
        stream.copy(*buffers[i], 0, *buffers[j], 0, 4);
        expected[i] = expected[j];
        break;
      case 3: ASSERT_EQ(read(stream, buffers[i]), expected[i]) << "at step " << step; break;
      case 4: stream.synchronize(); break;
      default: add(stream, buffers[i], buffers[j]); expected[i] += expected[j];
    }
  }
}

TEST_F(Streams, AStreamsWorkOutlivesIt) {
  BufferPtr x;
  {
    Stream brief(device_);
    x = filled(brief, 7);
  }
  EXPECT_EQ(state_.commands_run, 0);
  EXPECT_EQ(read(a_, x), 7);
  device_.synchronize();
  EXPECT_EQ(state_.live_queues, 3);
}

TEST_F(Streams, ABorrowedQueueGoesWithItsStream) {
  BufferPtr x;
  {
    Stream borrowed(device_, &state_);
    x = filled(borrowed, 7);
  }
  EXPECT_EQ(state_.live_queues, 3);
  EXPECT_EQ(state_.commands_run, 0);
  device_.synchronize();
  EXPECT_EQ(state_.commands_run, 1);
  EXPECT_EQ(read(a_, x), 7);
}

TEST_F(Streams, ThousandsOfStreamsLeaveNoTrail) {
  const auto one = filled(a_, 1);
  const auto total = filled(a_, 0);
  for (int i = 1; i <= 3000; ++i) {
    Stream brief(device_);
    add(brief, total, one);
    if (i % 10 != 0) continue;
    ASSERT_EQ(read(a_, total), i);
  }
  EXPECT_LE(state_.live_queues, 40);
  EXPECT_LE(state_.commands_run, 3000 * 5) << "each waits for the writers, not for all before it";
}

TEST_F(Streams, AWaitForOneStageOfAPipelineIsNoWaitForTheNext) {
  const auto total = filled(b_, 0);
  const auto first = filled(a_, 1);
  const auto second = a_.allocate(4);
  add(b_, total, first);
  fill(a_, second, 2);
  add(b_, total, second);
  fill(a_, first, 3);
  a_.synchronize();
  const int before = state_.commands_run;
  EXPECT_EQ(read(b_, total), 3);
  EXPECT_EQ(state_.commands_run - before, 2) << "the second sum, and its wait, were still to run";
}

TEST_F(Streams, TheHostWaitsForAPinnedCopyAndNotForTheKernelsAfterIt) {
  const auto pinned = a_.allocate(4, Memory::host);
  const auto x = a_.allocate(4);
  const std::int32_t value = 5;
  a_.upload(*pinned, 0, &value, 4);
  a_.copy(*x, 0, *pinned, 0, 4);
  add(a_, x, x);
  EXPECT_EQ(state_.commands_run, 0);
  synchronize(*pinned);
  EXPECT_EQ(state_.commands_run, 1);
  EXPECT_EQ(read(a_, x), 10);
}

TEST_F(Streams, AnUploadDoesNotWaitForABusyStream) {
  const auto x = filled(a_, 1);
  std::int32_t value = 4;
  a_.upload(*x, 0, &value, 4);
  value = 9;
  EXPECT_EQ(state_.commands_run, 0);
  EXPECT_EQ(read(b_, x), 4);
}

TEST_F(Streams, UploadsReuseAFewPinnedBlocks) {
  const auto total = filled(a_, 0);
  const auto term = a_.allocate(4);
  for (std::int32_t i = 0; i < 1000; ++i) {
    a_.upload(*term, 0, &i, 4);
    add(a_, total, term);
  }
  EXPECT_EQ(read(a_, total), 499500);
  EXPECT_LE(state_.allocations, 2 + 64);
  device_.staging().trim();
  EXPECT_EQ(state_.live_blocks, 2);
}

TEST_F(Streams, AnUploadNeedsNoPinnedMemory) {
  const auto x = filled(a_, 1);
  state_.room = 0;
  const std::int32_t value = 4;
  a_.upload(*x, 0, &value, 4);
  EXPECT_EQ(read(b_, x), 4);
}

TEST_F(Streams, AStreamLeavesAnothersBusyBlockUnlessMemoryIsShort) {
  const backend::Block* busy = &filled(a_, 1)->block();
  const auto fresh = b_.allocate(4);
  EXPECT_NE(&fresh->block(), busy);
  device_.pool().set_limit(128);
  const auto taken = filled(b_, 2);
  EXPECT_EQ(&taken->block(), busy);
  EXPECT_EQ(state_.commands_run, 0);
  b_.synchronize();
  a_.synchronize();
  EXPECT_EQ(read(a_, taken), 2);
}

TEST_F(Streams, OutsideWorkIsOrderedBothWaysWithoutBlocking) {
  const auto x = filled(a_, 3);
  const auto double_it = [&](backend::Queue& queue) {
    const backend::Location place{&x->block(), 0};
    queue.launch(add_->kernel(), {}, std::array{place, place}, {});
  };
  backend::Queue* queue = nullptr;
  b_.enqueue({}, [&](backend::Queue& own) { queue = &own; });
  {
    const OutsideWork lease(b_, std::array{BufferArgument{x.get(), 0, true}});
    double_it(*queue);
    EXPECT_EQ(state_.commands_run, 0);
    EXPECT_EQ(read(c_, x), 6) << "while it is open";
    double_it(*queue);
  }
  EXPECT_EQ(read(a_, x), 12);
}

TEST_F(Streams, AFailedLaunchIsNotCountedAndTheNextWorks) {
  const auto x = filled(a_, 1);
  state_.fails = true;
  EXPECT_THROW(fill(b_, x, 2), DeviceError);
  state_.fails = false;
  EXPECT_EQ(read(c_, x), 1);
  fill(b_, x, 3);
  EXPECT_EQ(read(a_, x), 3);
  EXPECT_EQ(device_.stats().launches, 2);
}

TEST_F(Streams, EmptyWorkNeverReachesTheBackend) {
  const auto empty = a_.allocate(0);
  a_.upload(*empty, 0, nullptr, 0);
  a_.download(nullptr, *empty, 0, 0);
  a_.copy(*empty, 0, *empty, 0, 0);
  const std::array buffers{BufferArgument{empty.get(), 0, true}, BufferArgument{empty.get()}};
  a_.launch(*add_, {.groups = 0}, buffers, {});
  device_.synchronize();
  EXPECT_EQ(state_.commands_run, 0);
}

TEST_F(Streams, BadRangesAndArgumentsAreRefused) {
  const auto x = a_.allocate(16);
  std::array<char, 32> host{};
  EXPECT_THROW(a_.upload(*x, 4, host.data(), 13), ValueError);
  EXPECT_THROW(a_.download(host.data(), *x, -1, 4), ValueError);
  EXPECT_THROW(a_.download(host.data(), *x, 0, -4), ValueError);
  EXPECT_THROW(a_.copy(*x, 0, *x, 4, 8), ValueError);
  EXPECT_NO_THROW(a_.copy(*x, 0, *x, 8, 8));
  EXPECT_THROW(a_.launch(*add_, {}, {}, {}), ValueError);
}

TEST_F(Streams, AnotherDevicesBuffersAndKernelsAreRefused) {
  Device other("mock:1", std::make_unique<MockDriver>(state_), DiskCache(""));
  const auto foreign = other.current_stream().allocate(4);
  EXPECT_THROW(read(a_, foreign), DeviceError);
  EXPECT_THROW(fill(a_, foreign, 1), DeviceError);
  EXPECT_THROW(fill(other.current_stream(), foreign, 1), DeviceError);
}

}  // namespace
}  // namespace kiln::runtime
