// Queues copies and fills, with the call that suits the memory on each side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "backends/cuda/block.hpp"
#include "backends/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

/// Where one side of a copy starts.
struct Side {
  /// Memory that is the caller's again when the copy returns.
  explicit Side(const void* host);
  explicit Side(backend::Location location);

  bool is_on_host() const { return form >= Block::Form::pinned; }
  Side operator+(std::int64_t bytes) const;

  CUdeviceptr address;  ///< The host's own, for memory on the host.
  Block::Form form = Block::Form::pageable;
  const Block* block = nullptr;
};

/// Works on one stream, with the context current while it lives. Whatever involves pageable memory
/// has finished when its call returns.
class Transfer {
 public:
  Transfer(Context& context, CUstream stream)
      : context_(context), driver_(context.driver()), scope_(context), stream_(stream) {}

  /// A pitch over `largest_pitch` costs a call for each row.
  void copy(Side to, Side from, const backend::Rectangle& shape, std::int64_t largest_pitch);
  void fill(Side to, std::span<const std::byte> pattern, std::int64_t bytes);

 private:
  void queue_range(Side to, Side from, std::int64_t bytes);
  /// False if the driver does not take the shape.
  bool queue_rectangle(Side to, Side from, const backend::Rectangle& shape);
  void finish();

  Context& context_;
  const Driver& driver_;
  Context::Scope scope_;
  CUstream stream_;
};

}  // namespace kiln::cuda
