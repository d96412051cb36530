// Threads that share lazy arrays and storages.
#include <functional>
#include <thread>

#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Threads);

constexpr int thread_count = 4;

void run_together(const std::function<void(int)>& work) {
  const Device device = default_device();
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int number = 0; number < thread_count; ++number) {
    threads.emplace_back([&, number] {
      const DeviceScope scope(device);
      work(number);
    });
  }
}

TEST_P(Threads, ShareOneLazyArray) {
  for (int round = 0; round < 20; ++round) {
    const auto shared = arange<std::int64_t>(5000) * from_host(std::vector<std::int64_t>{round});
    run_together([&](int number) {
      EXPECT_EQ(sum(shared + number).item(), 4999L * 2500 * round + 5000L * number);
    });
  }
}

TEST_P(Threads, WriteTheirOwnRowsOfOneStorage) {
  auto table = zeros<std::int32_t>({thread_count, 100});
  run_together([&](int number) {
    for (int step = 0; step < 100; ++step) {
      const auto before = table(number) * 1;
      table(number) += 1;
      EXPECT_EQ(max(before).item(), step);
    }
  });
  EXPECT_THAT(table, HasValues(std::vector<std::int32_t>(thread_count * 100UL, 100)));
}

}  // namespace
}  // namespace kiln::test
