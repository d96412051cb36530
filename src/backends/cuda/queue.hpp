// A stream that never waits for the legacy default stream.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "backends/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

class Queue final : public backend::Queue {
 public:
  explicit Queue(const std::shared_ptr<Context>& context);
  ~Queue() override;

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
  /// Waits until the stream is done with the caller's memory.
  void finish_host_copy();

  std::shared_ptr<Context> context_;
  const Driver& driver_;
  StreamHandle stream_;
};

}  // namespace kiln::cuda
