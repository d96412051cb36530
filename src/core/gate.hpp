// Knows which threads are inside kiln, so that a fork or the process's exit finds none there.
//
// A thread is inside while it holds a lock, has pinned a node, or is in a compiler or a driver.
// `fork` shuts the gate and waits for those inside to leave, so the child inherits no lock and no
// work half done. `exit` does the same before it destroys the state of compilers and drivers.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <type_traits>

namespace kiln::gate {

/// Calls nest. The outermost waits while the gate is shut.
void enter() noexcept;
void leave() noexcept;

class Inside {
 public:
  Inside() noexcept { enter(); }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { leave(); }
};

/// A mutex whose holder is inside. Modules need none, as they are only called from inside.
class Mutex {
 public:
  void lock() {
    enter();
    mutex_.lock();
  }
  void unlock() noexcept {
    mutex_.unlock();
    leave();
  }

 private:
  std::mutex mutex_;
};

/// Runs a task, which must not throw, once this thread is outside and so holds no lock: now, if it
/// is. This is for a user's code, which may take locks of its own, and for long waits.
void run_outside(std::function<void()> task) noexcept;

/// Does work, which must not throw, on a new thread, for one that is inside and waits for it; so a
/// shut gate does not stop it. Returns the tasks that `run_outside` put off, for that other thread.
[[nodiscard]] std::function<void()> run_as_deputy(const std::function<void()>& work) noexcept;

/// To be called after loading a library. The newest handlers for forks and exit run first, and the
/// gate must be shut before the library's own run.
void precede_other_handlers() noexcept;

/// What a lambda's one successful call points to. A plain static would hang a child that was forked
/// while another thread made it.
template <class Make>
auto& made_once(const Make& make) {
  using Pointer = std::invoke_result_t<Make>;
  static constinit std::atomic<Pointer> known = nullptr;
  if (Pointer object = known.load(std::memory_order_acquire)) return *object;
  const Inside inside;
  static const Pointer made = make();
  known.store(made, std::memory_order_release);
  return *made;
}

}  // namespace kiln::gate
