// One word counts the threads inside. The rare waits poll it, so a child inherits no waiter.
#include "core/gate.hpp"

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <thread>
#include <utility>

#include "core/main_thread_hook.hpp"

namespace kiln::gate {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds poll_time{200};
/// The exit waits no longer than this for a thread that is stuck on a device.
constexpr std::chrono::seconds exit_patience{10};
/// Threads then wait for the process to end, unless a static object's destructor is joining them.
constexpr std::chrono::seconds exit_time{2};

constexpr std::uint32_t shut_for_fork = 1U << 31U;
constexpr std::uint32_t shut_for_exit = 1U << 30U;
constexpr std::uint32_t shut = shut_for_fork | shut_for_exit;

/// Those bits, plus the number of threads inside.
constinit std::atomic<std::uint32_t> state = 0;
constinit std::atomic<Clock::time_point> reopening{};

struct Task {
  std::function<void()> run;
  Task* next = nullptr;
};

struct Thread {
  int depth = 0;
  int fork_handlers = 0;   ///< That have prepared for its fork.
  std::uint32_t keys = 0;  ///< The bits that it set itself, which do not stop it.
  Task* tasks = nullptr;
  Task* last_task = nullptr;
};

constinit thread_local Thread self;

void await_opening(const Thread& thread) {
  do {
    state.fetch_sub(1, std::memory_order_relaxed);
    while ((state & shut & ~thread.keys) != 0) {
      if ((state & shut_for_exit) != 0 && Clock::now() > reopening.load()) state &= ~shut_for_exit;
      std::this_thread::sleep_for(poll_time);
    }
  } while ((state.fetch_add(1) & shut & ~thread.keys) != 0);
}

void await_others(Clock::time_point deadline) {
  while ((state & ~shut) != 0 && Clock::now() < deadline) std::this_thread::sleep_for(poll_time);
}

[[gnu::noinline]] void run_tasks(Task* task) {
  while (task != nullptr) {
    task->run();
    delete std::exchange(task, task->next);
  }
}

// A thread that forks or exits from inside, as in a signal handler, cannot wait for the others,
// which may be waiting for it.

void before_fork() {
  if (self.fork_handlers++ > 0 || self.depth > 0) return;
  while ((state.fetch_or(shut_for_fork) & shut_for_fork) != 0)
    std::this_thread::sleep_for(poll_time);
  self.keys |= shut_for_fork;
  await_others(Clock::time_point::max());
}

void after_fork_in_parent() {
  if (--self.fork_handlers > 0 || (self.keys & shut_for_fork) == 0) return;
  self.keys &= ~shut_for_fork;
  state &= ~shut_for_fork;
}

void after_fork_in_child() {
  self.fork_handlers = 0;
  self.keys = 0;
  state = self.depth > 0 ? 1 : 0;
}

void before_exit() {
  if (self.depth > 0) return;
  static const Clock::time_point deadline = Clock::now() + exit_patience;
  self.keys |= shut_for_exit;
  reopening = Clock::time_point::max();
  state |= shut_for_exit;
  await_others(deadline);
  reopening = Clock::now() + exit_time;
}

[[gnu::constructor]] void watch_the_process() {
  thread_local const MainThreadHook<before_exit> hook;
  precede_other_handlers();
}

}  // namespace

void enter() noexcept {
  Thread& thread = self;
  if (thread.depth++ > 0) return;
  // Relaxed, so that the gate orders nothing between threads, and hides no race from a sanitizer.
  if ((state.fetch_add(1, std::memory_order_relaxed) & shut & ~thread.keys) != 0) [[unlikely]]
    await_opening(thread);
}

void leave() noexcept {
  Thread& thread = self;
  if (--thread.depth > 0) return;
  state.fetch_sub(1, std::memory_order_release);
  if (thread.tasks != nullptr) [[unlikely]]
    run_tasks(std::exchange(thread.tasks, nullptr));
}

void run_outside(std::function<void()> task) noexcept {
  Task* const later = self.depth > 0 ? new (std::nothrow) Task : nullptr;
  if (later == nullptr) return task();
  later->run = std::move(task);
  (self.tasks == nullptr ? self.tasks : self.last_task->next) = later;
  self.last_task = later;
}

std::function<void()> run_as_deputy(const std::function<void()>& work) noexcept {
  ++self.depth;
  work();
  --self.depth;
  return [tasks = std::exchange(self.tasks, nullptr)] { run_tasks(tasks); };
}

void precede_other_handlers() noexcept {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  std::atexit(before_exit);
}

}  // namespace kiln::gate
