// Lets queued work finish before the process exits.
#pragma once

#include "backends/opencl/api.hpp"

namespace kiln::opencl {

/// A driver's threads may still be compiling or running a kernel when `exit` destroys the static
/// objects that they use. While this lives, `exit` first waits for the queue.
class ExitGuard {
 public:
  explicit ExitGuard(cl_command_queue queue);
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();

  /// Call after queuing work that is not awaited.
  void note_work() const;

  /// Waits for every queue that has a guard.
  static void wait_for_all();

 private:
  cl_command_queue queue_;
};

}  // namespace kiln::opencl
