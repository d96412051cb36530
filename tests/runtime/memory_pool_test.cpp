// The pool reuses blocks, keeps to its limit, and fails only when there is truly no room.
#include <gmock/gmock.h>

#include <limits>
#include <vector>

#include "kiln/error.hpp"
#include "runtime/device.hpp"
#include "runtime/mock_driver.hpp"

namespace kiln::runtime {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t mebibyte = std::int64_t{1} << 20;

class Pooling : public testing::Test {
 protected:
  std::int64_t used() const { return pool_.usage().used_bytes; }
  std::int64_t cached() const { return pool_.usage().cached_bytes; }

  MockDriver::State state_;
  Device device_{"mock:0", std::make_unique<MockDriver>(state_), DiskCache("")};
  MemoryPool& pool_ = device_.pool();
};

TEST_F(Pooling, ABlockWastesAtMostAnEighth) {
  for (std::int64_t power = 1; power < std::int64_t{1} << 38; power *= 2) {
    for (std::int64_t sixteenth = 16; sixteenth < 32; ++sixteenth) {
      for (const std::int64_t nudge : {-1, 0, 1}) {
        const std::int64_t bytes = (power * sixteenth / 16) + nudge;
        const auto buffer = pool_.allocate(bytes);
        ASSERT_EQ(buffer->size(), bytes);
        ASSERT_GE(buffer->capacity(), bytes);
        ASSERT_LE(buffer->capacity() - bytes, std::max<std::int64_t>(bytes / 8, 64));
      }
    }
  }
}

TEST_F(Pooling, TheBlockDroppedLastIsReusedFirst) {
  auto first = pool_.allocate(4096);
  auto second = pool_.allocate(4096);
  const backend::Block* warm = &first->block();
  second.reset();
  first.reset();
  EXPECT_EQ(&pool_.allocate(4000)->block(), warm);
  EXPECT_EQ(state_.allocations, 2);
}

TEST_F(Pooling, ABlockIsInUseUntilItsLastOwnerDropsIt) {
  auto owner = pool_.allocate(4096);
  auto other_owner = owner;
  owner.reset();
  EXPECT_EQ(used(), 4096);
  EXPECT_EQ(cached(), 0);
  other_owner.reset();
  EXPECT_EQ(used(), 0);
  EXPECT_EQ(cached(), 4096);
  pool_.trim();
  EXPECT_EQ(cached(), 0);
  EXPECT_EQ(state_.live_blocks, 0);
}

TEST_F(Pooling, StatsCountRequestsWhetherOrNotTheCacheServesThem) {
  for (const std::int64_t bytes : {1000, 1000, 0}) pool_.allocate(bytes);
  EXPECT_EQ(device_.stats().allocations, 3);
  EXPECT_EQ(device_.stats().allocated_bytes, 2000);
}

TEST_F(Pooling, PassingTheLimitNamesTheSizesAndLosesNothing) {
  pool_.set_limit(10000);
  EXPECT_EQ(device_.memory_limit(), 10000);
  const auto held = pool_.allocate(8192);
  EXPECT_THAT([&] { pool_.allocate(3000); },
              ThrowsMessage<OutOfMemory>(AllOf(HasSubstr("mock:0"), HasSubstr("3000 bytes"),
                                               HasSubstr("8192 used"), HasSubstr("0 cached"),
                                               HasSubstr("limit of 10000"))));
  EXPECT_EQ(used(), 8192);
  EXPECT_EQ(pool_.allocate(1000)->size(), 1000);
  pool_.set_limit(std::nullopt);
  EXPECT_EQ(pool_.allocate(3000)->size(), 3000);
}

TEST_F(Pooling, EverLargerArraysUpToTheLimitNeverFail) {
  constexpr std::int64_t limit = 1'000'000;
  pool_.set_limit(limit);
  for (std::int64_t bytes = 1000; bytes <= limit; bytes += 1000) {
    const auto buffer = pool_.allocate(bytes);
    ASSERT_GE(buffer->capacity(), bytes);
    ASSERT_LE(used() + cached(), limit);
  }
}

TEST_F(Pooling, EverLargerArraysLeaveABoundedCache) {
  for (std::int64_t bytes = 256 * mebibyte; bytes < 65536 * mebibyte; bytes += bytes / 16) {
    const std::int64_t capacity = pool_.allocate(bytes)->capacity();
    ASSERT_LE(cached(), 3 * capacity);
  }
}

TEST_F(Pooling, ALoopOverSeveralSizesSettles) {
  const auto step = [&] {
    const auto held = pool_.allocate(512 * mebibyte);
    for (const std::int64_t size : {512, 300, 100, 1}) pool_.allocate(size * mebibyte);
  };
  step();
  const int after_first = state_.allocations;
  step();
  EXPECT_EQ(state_.allocations, after_first);
}

TEST_F(Pooling, MakingRoomFreesTheStalestSizeFirst) {
  pool_.set_limit(8192);
  pool_.allocate(2048);
  pool_.allocate(4096);
  pool_.allocate(3072);
  EXPECT_EQ(cached(), 4096 + 3072);
}

TEST_F(Pooling, LoweringTheLimitFreesBlocksAsTheyAreDropped) {
  auto held = pool_.allocate(8192);
  pool_.allocate(2048);
  pool_.set_limit(4096);
  EXPECT_EQ(cached(), 0);
  held.reset();
  EXPECT_EQ(state_.live_blocks, 0);
}

TEST_F(Pooling, AFullDeviceIsTrimmedAndAskedForTheExactSize) {
  state_.room = 100'032;
  pool_.allocate(50'000);
  EXPECT_EQ(pool_.allocate(100'000)->capacity(), 100'032);
  EXPECT_THROW(pool_.allocate(100'033), OutOfMemory);
  EXPECT_EQ(used(), 0);
}

TEST_F(Pooling, ADriversErrorLeavesTheAccountsRight) {
  state_.fails = true;
  EXPECT_THROW(pool_.allocate(4096), DeviceError);
  EXPECT_EQ(used(), 0);
  EXPECT_EQ(device_.stats().allocations, 0);
}

TEST_F(Pooling, ADevicesOwnLimitsHold) {
  const backend::Description small{.memory_bytes = 16384, .largest_allocation = 6208};
  Device device("mock:1", std::make_unique<MockDriver>(state_, small), DiskCache(""));
  EXPECT_THAT([&] { device.pool().allocate(6209); },
              ThrowsMessage<OutOfMemory>(HasSubstr("6208 at most")));
  std::vector buffers{device.pool().allocate(6200), device.pool().allocate(6200)};
  EXPECT_THROW(device.pool().allocate(6200), OutOfMemory);
  buffers.clear();
  EXPECT_EQ(device.pool().usage().cached_bytes, 6208) << "half of the memory at most";
}

TEST_F(Pooling, KindsHaveBlocksOfTheirOwnUnderOneLimit) {
  pool_.allocate(4096);
  const auto pinned = pool_.allocate(4096, Memory::host);
  EXPECT_EQ(pinned->kind(), Memory::host);
  EXPECT_THAT(pool_.usage().used_by_kind, testing::ElementsAre(0, 0, 4096));
  EXPECT_THAT(pool_.usage().cached_by_kind, testing::ElementsAre(4096, 0, 0));
  pool_.set_limit(6000);
  EXPECT_THROW(pool_.allocate(4096), OutOfMemory);
  EXPECT_THAT([&] { pool_.allocate(8, Memory::unified); },
              ThrowsMessage<DeviceError>(HasSubstr("mock:0 has no unified memory")));
}

TEST_F(Pooling, PinnedMemoryMayOutgrowTheDevice) {
  const backend::Description small{.memory_bytes = 4096};
  Device device("mock:1", std::make_unique<MockDriver>(state_, small), DiskCache(""));
  const auto pinned = device.pool().allocate(8192, Memory::host);
  EXPECT_EQ(device.pool().allocate(4096)->size(), 4096);
}

TEST_F(Pooling, ThePeakHoldsUntilItIsReset) {
  const auto held = pool_.allocate(1024);
  pool_.allocate(4096);
  EXPECT_EQ(pool_.usage().peak_bytes, 5120);
  pool_.reset_peak();
  EXPECT_EQ(pool_.usage().peak_bytes, 1024);
}

TEST_F(Pooling, AbsurdSizesAreRefused) {
  EXPECT_THROW(pool_.allocate(-1), ValueError);
  EXPECT_THROW(pool_.allocate(std::numeric_limits<std::int64_t>::max()), OutOfMemory);
  EXPECT_THROW(pool_.set_limit(-1), ValueError);
  EXPECT_EQ(pool_.limit(), std::nullopt);
}

}  // namespace
}  // namespace kiln::runtime
