// Each answer is known in closed form.
#include "concurrency/workers.hpp"

#include <chrono>
#include <latch>
#include <numeric>

namespace kiln::test {

using std::int64_t;

void run_together(const std::function<void(int)>& work) {
  const Device device = default_device();
  std::latch start(thread_count);
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int number = 0; number < thread_count; ++number) {
    threads.emplace_back([&, number] {
      const DeviceScope scope(device);
      start.arrive_and_wait();
      work(number);
    });
  }
}

bool use_everything(int64_t seed) {
  const Stream stream(default_device());
  const StreamScope scope(stream);
  // A new length makes a new plan, and on the CPU is enough for its threads.
  const int64_t count = (default_device().id() == "cpu" ? 200'000 : 200) + seed % 16 * 2 + 1;
  std::vector<int64_t> host(count);
  std::iota(host.begin(), host.end(), seed);
  auto x = from_host(host);
  const auto doubled = map([](Value<int64_t> value) { return value + value; }, roll(x, 1));
  x += 1;
  if (seed % 8 == 0) default_device().pool().trim();
  deallocate(allocate<int64_t>(count, default_device()));
  return sum(doubled - x).item() == count * seed + count * (count - 1) / 2 - count;
}

bool use_a_new_kernel(int number) {
  auto x = from_host(std::vector<int64_t>{number, 1});
  int64_t expected = number;
  for (int bit = 0; bit < 12; ++bit) {
    const bool adds = (number >> bit & 1) != 0;
    x = adds ? x + 3 : x * 5;
    expected = adds ? expected + 3 : expected * 5;
  }
  return x.to_vector().front() == expected;
}

Crowd::Crowd(int count, const std::function<bool(int)>& work) {
  threads_.reserve(count);
  for (int first = 0; first < count; ++first) {
    threads_.emplace_back([=, this, device = default_device()](const std::stop_token& stop) {
      const DeviceScope scope(device);
      for (int round = first; !stop.stop_requested(); round += count, ++rounds_) {
        if (!work(round)) ++wrong_answers_;
      }
    });
  }
}

void Crowd::await_rounds(int count) const {
  for (const int target = rounds_ + count; rounds_ < target;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace kiln::test
