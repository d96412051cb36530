// An in-order command queue of bounded depth.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "backends/opencl/exit_guard.hpp"
#include "backends/opencl/hardware.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

class Queue final : public backend::Queue {
 public:
  Queue(const Hardware& hardware, cl_context context);

  void upload(backend::Location destination, const void* source, std::int64_t bytes) override;
  void download(void* destination, backend::Location source, std::int64_t bytes) override;
  void copy(backend::Location destination, backend::Location source, std::int64_t bytes) override;
  void launch(const backend::Kernel& kernel, codegen::Grid grid,
              std::span<const backend::Location> buffers,
              std::span<const std::uint64_t> scalars) override;

  std::unique_ptr<backend::Event> record() override;
  void wait(const backend::Event& event) override;
  void synchronize() override;

 private:
  /// Throws in a forked process.
  cl_command_queue handle() const;
  EventHandle mark();
  /// Follows each command that is not awaited: starts it, and blocks if too many are pending.
  void start_and_throttle();

  QueueHandle queue_;
  ExitGuard exit_guard_;
  bool uses_svm_;
  std::atomic<std::uint64_t> commands_ = 0;
  std::mutex batch_mutex_;
  EventHandle previous_batch_;
};

}  // namespace kiln::opencl
