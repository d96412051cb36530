// Keeps postponed work in a list that takes no lock, so that a forked child can use it.
#include "ownership.hpp"

#include <atomic>
#include <memory>
#include <utility>

#include "binding.hpp"
#include "callbacks.hpp"

namespace kiln::python {
namespace {

struct Postponed {
  std::function<void()> work;
  Postponed* next;
};

constinit std::atomic<Postponed*> postponed = nullptr;

void run(const std::function<void()>& work) noexcept {
  const nb::error_scope pending;  // An array may be dropped while an exception is being raised.
  surviving_exit(work);
}

int run_in_main_thread(void* /*unused*/) {
  run_postponed();
  return 0;
}

}  // namespace

void run_with_gil(std::function<void()> work) {
  if (Py_IsInitialized() == 0) return;
  if (PyGILState_Check() != 0) return run(work);
  auto* const item = new Postponed{std::move(work), nullptr};
  Postponed* first = postponed.load();
  do {
    item->next = first;
  } while (!postponed.compare_exchange_weak(first, item));
  // If Python's own queue is full, the next array over borrowed memory to be dropped does it.
  if (first == nullptr) Py_AddPendingCall(run_in_main_thread, nullptr);
}

void run_postponed() noexcept {
  for (Postponed* next = postponed.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Postponed> item(std::exchange(next, next->next));
    run(item->work);
  }
}

std::function<void()> keep_alive(nb::handle object) {
  const auto drop = [](PyObject* held) { run_with_gil([held] { Py_DECREF(held); }); };
  return
      [held = std::shared_ptr<PyObject>(object.inc_ref().ptr(), drop)]() mutable { held.reset(); };
}

}  // namespace kiln::python
