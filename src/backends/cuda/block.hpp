// Blocks of each kind of memory, allocated or borrowed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "backends/cuda/context.hpp"
#include "backends/cuda/hardware.hpp"
#include "backends/cuda/page_locks.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

class Block final : public backend::Block {
 public:
  enum class Form : std::uint8_t {
    device,
    managed,
    /// The host may touch it only while no kernel at all runs.
    exclusive_managed,
    pinned,
    locked,    ///< The user's, in one or more of kiln's page locks.
    pageable,  ///< The user's, which the device pages in by itself.
  };

  /// `host` is null for the device's own memory.
  Block(std::shared_ptr<Context> context, Form form, CUdeviceptr address, void* host, bool is_owned,
        PageLocks locks = {});
  ~Block() override;

  std::byte* map() override;

  Context& context() const { return *context_; }
  Form form() const { return form_; }
  std::byte* host() const { return host_; }

 private:
  std::shared_ptr<Context> context_;
  Form form_;
  bool is_owned_;
  std::byte* host_;
  PageLocks locks_;
};

inline CUdeviceptr address_of(backend::Location location) {
  return reinterpret_cast<CUdeviceptr>(location.block->address()) + location.offset;
}

// These do what `backend::Device` says. The first needs no context.
std::optional<backend::Allocation> identify(const Hardware& hardware, const void* address);
std::unique_ptr<Block> allocate_block(const std::shared_ptr<Context>& context,
                                      const Hardware& hardware, std::int64_t bytes,
                                      backend::Kind kind);
std::unique_ptr<Block> adopt_address(const std::shared_ptr<Context>& context,
                                     const Hardware& hardware, void* address, std::int64_t bytes);
std::unique_ptr<Block> share_host_memory(const std::shared_ptr<Context>& context,
                                         const Hardware& hardware, void* host, std::int64_t bytes,
                                         bool is_writable);

}  // namespace kiln::cuda
