// Lets a test steer and observe the simulated CUDA driver, without linking to it.
#pragma once

#include <dlfcn.h>

#include <cstdint>

namespace kiln::simulator {

/// What is alive now, over all devices.
struct Census {
  std::int64_t context_references = 0;
  std::int64_t streams = 0;
  std::int64_t events = 0;
  std::int64_t modules = 0;
  std::int64_t device_allocations = 0;  ///< With managed memory.
  std::int64_t pinned_allocations = 0;  ///< With registered ranges.
  std::int64_t queued_operations = 0;
  std::int64_t textures = 0;  ///< With their arrays.
};

/// Calls are named without a version's suffix, as in "cuMemAlloc".
struct Control {
  /// Lets `skip` calls pass, then makes `count` of them (all, if negative) return the `CUresult`
  /// and do nothing else. An error that is sticky in CUDA sticks.
  void (*fail)(const char* call, int error, int skip, int count);
  /// Cancels the failures, and clears a sticky error as no real driver can.
  void (*recover)();
  /// How often the process has made the call.
  std::int64_t (*calls)(const char* call);
  Census (*census)();
  /// Why this thread's latest failing call failed. Valid until its next one.
  const char* (*last_reason)();
};

/// Null unless `libcuda.so.1` is the simulator.
inline const Control* control() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NODELETE);
  if (driver == nullptr) return nullptr;
  return static_cast<const Control*>(dlsym(driver, "kiln_simulator_control"));
}

}  // namespace kiln::simulator
