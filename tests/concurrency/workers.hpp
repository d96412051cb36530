// Work for several threads, which takes them through each of kiln's locks.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::test {

inline constexpr int thread_count = 8;

/// Calls `work(number)` on each of `thread_count` threads, with this thread's default device.
void run_together(const std::function<void(int)>& work);

/// Whether a little of everything gives the right answers. It compiles a few kernels, once.
bool use_everything(std::int64_t seed);

/// Whether a kernel that depends on the low 12 bits of the number gives the right answer.
bool use_a_new_kernel(int number);

/// Threads that repeat some work, with this thread's default device, for as long as this lives.
class Crowd {
 public:
  Crowd(int count, const std::function<bool(int)>& work);

  /// Waits until the threads have together done this many more rounds.
  void await_rounds(int count) const;
  int wrong_answers() const { return wrong_answers_; }

 private:
  std::atomic<int> rounds_ = 0;
  std::atomic<int> wrong_answers_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace kiln::test
