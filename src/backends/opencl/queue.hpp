// An in-order command queue of bounded depth.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "backends/opencl/context.hpp"
#include "backends/opencl/exit_guard.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

class Queue final : public backend::Queue {
 public:
  /// The context must outlive it.
  Queue(Context& context, QueueHandle queue);

  void upload(backend::Location destination, const void* source, std::int64_t bytes) override;
  void download(void* destination, backend::Location source, std::int64_t bytes) override;
  void copy(backend::Location destination, backend::Location source, std::int64_t bytes) override;
  void upload_rows(backend::Location destination, const void* source,
                   const backend::Rectangle& shape) override;
  void download_rows(void* destination, backend::Location source,
                     const backend::Rectangle& shape) override;
  void copy_rows(backend::Location destination, backend::Location source,
                 const backend::Rectangle& shape) override;
  void fill(backend::Location destination, std::span<const std::byte> pattern,
            std::int64_t bytes) override;

  void launch(const backend::Kernel& kernel, codegen::Grid grid,
              std::span<const backend::Location> buffers,
              std::span<const std::uint64_t> scalars) override;
  void launch_native(const backend::Kernel& kernel, const backend::Geometry& geometry,
                     std::span<const backend::Argument> arguments) override;

  std::unique_ptr<backend::Texture> create_texture(backend::Location source,
                                                   const backend::TextureFormat& format) override;

  std::unique_ptr<backend::Event> record() override;
  void wait(const backend::Event& event) override;
  void synchronize() override;

  void* native() const override { return handle(); }

 private:
  /// Throws in a forked process.
  cl_command_queue handle() const;
  EventHandle mark();
  /// Follows each command that is not awaited: starts it, and blocks if too many are pending.
  void start_and_throttle();

  Context& context_;
  QueueHandle queue_;
  ExitGuard exit_guard_;
  std::atomic<std::uint64_t> commands_ = 0;
  std::mutex batch_mutex_;
  EventHandle previous_batch_;
};

}  // namespace kiln::opencl
