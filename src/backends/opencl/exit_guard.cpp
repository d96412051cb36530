// Drains the queues as early in the process's exit as it can.
#include "backends/opencl/exit_guard.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "core/main_thread_hook.hpp"

namespace kiln::opencl {
namespace {

struct Queues {
  std::mutex mutex;
  std::vector<cl_command_queue> live;
  std::atomic<bool> exiting = false;
};

Queues& queues() {
  static auto* const all = new Queues;
  return *all;
}

void drain() {
  if (is_forked()) return;
  queues().exiting = true;
  ExitGuard::wait_for_all();
}

void hook_this_thread() { thread_local const MainThreadHook<drain> hook; }

}  // namespace

ExitGuard::ExitGuard(cl_command_queue queue) : queue_(queue) {
  hook_this_thread();
  const std::scoped_lock lock(queues().mutex);
  queues().live.push_back(queue);
}

ExitGuard::~ExitGuard() {
  const std::scoped_lock lock(queues().mutex);
  // A user's queue may have been borrowed twice.
  queues().live.erase(std::ranges::find(queues().live, queue_));
}

void ExitGuard::wait_for_all() {
  const std::scoped_lock lock(queues().mutex);
  for (cl_command_queue queue : queues().live) clFinish(queue);
}

void ExitGuard::note_work() const {
  if (queues().exiting) {
    // This is a static object's destructor at work, and nothing will wait after it.
    check(clFinish(queue_), "clFinish");
    return;
  }
  hook_this_thread();
  // For an exit by another thread, or by a main thread that never came here.
  [[maybe_unused]] static const int registered = std::atexit(drain);
}

}  // namespace kiln::opencl
