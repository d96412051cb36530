// A stream of kiln's own, which never waits for the legacy default stream, or one of the user's.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "backends/cuda/context.hpp"
#include "backends/cuda/hardware.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

class Queue final : public backend::Queue {
 public:
  Queue(const std::shared_ptr<Context>& context, const Hardware& hardware);
  /// Borrows the stream. Throws `ValueError` if it is another context's.
  Queue(const std::shared_ptr<Context>& context, const Hardware& hardware, CUstream stream);
  ~Queue() override;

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
  /// A per-thread stream has no name on other threads. They use the legacy stream, which takes
  /// turns with it.
  CUstream handle() const;

  std::shared_ptr<Context> context_;
  const Driver& driver_;
  Hardware hardware_;
  StreamHandle owned_;
  CUstream stream_ = nullptr;
  std::uint64_t borrowing_thread_ = 0;  ///< Of a per-thread stream.
};

}  // namespace kiln::cuda
