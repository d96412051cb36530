// Eight threads share lazy arrays, storages, streams, kernels and the pool.
#include <future>
#include <mutex>

#include "concurrency/workers.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using std::int64_t;

KILN_DEVICE_SUITE(Threads);

TEST_P(Threads, ShareOneLazyArray) {
  for (int round = 0; round < 10; ++round) {
    const auto shared = arange<int64_t>(5000) * from_host(std::vector<int64_t>{round});
    run_together([&](int number) {
      EXPECT_EQ(sum(shared + number).item(), 4999L * 2500 * round + 5000L * number);
    });
  }
}

TEST_P(Threads, WriteTheirOwnRowsOfOneStorage) {
  auto table = zeros<std::int32_t>({thread_count, 100});
  run_together([&](int number) {
    std::optional<StreamScope> scope;
    if (number % 2 == 0) scope.emplace(Stream(default_device()));
    for (int step = 0; step < 40; ++step) {
      const auto before = table(number) * 1;
      table(number) += 1;
      EXPECT_EQ(max(before).item(), step);
    }
  });
  EXPECT_THAT(table, HasValues(std::vector<std::int32_t>(thread_count * 100UL, 40)));
}

TEST_P(Threads, PassArraysBetweenTheirStreams) {
  const std::vector streams{Stream(default_device()), Stream(default_device()),
                            Stream(default_device())};
  std::mutex mutex;
  auto total = from_host(std::vector<int64_t>(100));
  run_together([&](int number) {
    for (int step = 0; step < 40; ++step) {
      const StreamScope scope(streams[(number + step) % streams.size()]);
      std::unique_lock lock(mutex);
      const auto mine = total = total + 1;
      lock.unlock();
      eval(mine);
      if (step % 8 == number) streams[step % streams.size()].record().synchronize();
    }
  });
  EXPECT_THAT(total, HasValues(std::vector<int64_t>(100, thread_count * 40L)));
}

TEST_P(Threads, ShareThePoolAndTheCaches) {
  const int64_t used = default_device().pool().used_bytes();
  run_together([&](int number) {
    for (int step = 0; step < 6; ++step) EXPECT_TRUE(use_everything(number + step * 3));
    if (number == 0) synchronize();
  });
  EXPECT_EQ(default_device().pool().used_bytes(), used);
}

TEST_P(Threads, CompileAKernelThatAllWantOnce) {
  const CompilationCounter compilations;
  run_together([](int /*number*/) { EXPECT_TRUE(use_a_new_kernel(4095)); });
  EXPECT_LE(compilations.count(), 1);
}

using CpuThreads = CpuTest;

TEST_F(CpuThreads, CompileDifferentKernelsAtOnce) {
  run_together([](int number) {
    for (int step = 0; step < 3; ++step) EXPECT_TRUE(use_a_new_kernel(3000 + number * 3 + step));
  });
}

TEST_F(CpuThreads, GrowDeepChainsFromOneLazyArray) {
  const auto shared = arange<int64_t>(64) + 1;
  run_together([&](int number) {
    auto x = shared;
    for (int step = 0; step < 500; ++step) x = std::move(x) + shared;
    EXPECT_EQ(x(number).item(), 501 * (number + 1));
  });
}

// Python's deleters wait for its lock, whose holder may be about to call kiln.
TEST_F(CpuThreads, DeletersMayWaitForAThreadThatUsesKiln) {
  std::atomic<int> deleted = 0;
  const auto deleter = [&](const int64_t* memory) {
    auto other = std::async(std::launch::async, [] {
      const DeviceScope scope(device("cpu"));
      return sum(arange<int64_t>(100)).item();
    });
    EXPECT_EQ(other.get(), 4950);
    delete[] memory;
    ++deleted;
  };
  run_together([&](int number) {
    for (int step = 0; step < 10; ++step) {
      auto owner =
          wrap(DevicePtr<int64_t>(new int64_t[2]{number, step}), {2}, {.deleter = deleter});
      auto alias = wrap(owner.device_ptr(), {2});
      const auto reader = std::move(owner) + std::move(alias);
      EXPECT_THAT(reader, HasValues<int64_t>({2L * number, 2L * step}));
    }
  });
  EXPECT_EQ(deleted, thread_count * 10);
}

// On a GPU, freeing a block waits for the work that uses it.
TEST_F(CpuThreads, AnEvictionHoldsUpNoOtherThread) {
  struct Slow : Allocator {
    void* allocate(int64_t bytes) override { return std::aligned_alloc(64, bytes); }
    void deallocate(void* block, int64_t /*bytes*/) noexcept override {
      std::jthread([&] { is_ready = other.is_ready(); }).join();
      std::free(block);
    }

    Array<float> other = from_host(std::vector{1.F});
    bool is_ready = false;
  };
  const auto allocator = std::make_shared<Slow>();
  default_device().pool().set_allocator(allocator);
  auto x = empty<float>({100});
  default_device().pool().set_allocator(nullptr);
  x.release();
  EXPECT_TRUE(allocator->is_ready);
}

}  // namespace
}  // namespace kiln::test
