// Runs a function earlier in the process's exit than any exit handler.
#pragma once

#include <unistd.h>

namespace kiln {

/// To be made `thread_local`. Compilers and drivers make static objects as they work, and those die
/// before any older exit handler runs. The main thread's own objects die before all of them.
template <void (*at_exit)()>
struct MainThreadHook {
  MainThreadHook() = default;
  MainThreadHook(const MainThreadHook&) = delete;
  MainThreadHook& operator=(const MainThreadHook&) = delete;
  ~MainThreadHook() {
    if (gettid() == getpid()) at_exit();
  }
};

}  // namespace kiln
