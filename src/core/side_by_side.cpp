// Each thread takes the next job, until none is left.
#include "core/side_by_side.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "core/gate.hpp"

namespace kiln {

void run_side_by_side(std::size_t count, int threads, const std::function<void(std::size_t)>& job) {
  if (count == 0) return;
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const std::function<void()> take_jobs = [&] {
    for (std::size_t number = next++; number < count; number = next++) {
      try {
        job(number);
      } catch (...) {
        failures[number] = std::current_exception();
        next = count;
      }
    }
  };

  const gate::Inside inside;
  std::vector<std::function<void()>> put_off(std::min<std::size_t>(count, threads) - 1);
  {
    std::vector<std::jthread> deputies;
    deputies.reserve(put_off.size());
    for (std::function<void()>& tasks : put_off) {
      try {
        deputies.emplace_back([&take_jobs, &tasks] { tasks = gate::run_as_deputy(take_jobs); });
      } catch (const std::system_error&) {
        break;  // The threads that there are will do.
      }
    }
    take_jobs();
  }
  for (std::function<void()>& tasks : put_off) {
    if (tasks) gate::run_outside(std::move(tasks));
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace kiln
