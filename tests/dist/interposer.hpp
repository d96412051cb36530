// Stands between kiln and MPI, through MPI's profiling interface: it watches the messages, fails a
// call, or plays a CUDA-aware MPI on the simulated driver.
#pragma once

#include <cstdint>
#include <vector>

namespace kiln::test {

struct Traffic {
  int messages = 0;  ///< Those sent to one rank.
  std::int64_t bytes = 0;
  std::int64_t longest = 0;
  int votes = 0;  ///< Non-blocking all-reduces.
  /// How many kernels had been launched at the last send, at each test, and at the last wait.
  std::int64_t launches_at_send = -1;
  std::vector<std::int64_t> launches_at_tests;
  std::int64_t launches_at_wait = -1;
  int device_copies = 0;  ///< Messages that CUDA took as the device's memory.

  bool fails_to_broadcast = false;
  /// Then every message must be in device memory, with its context current.
  bool is_cuda_aware = false;
};

/// Assign `{}` to start afresh.
Traffic& traffic();

}  // namespace kiln::test
