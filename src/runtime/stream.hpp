// An ordered queue of copies and launches on one device.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>

#include "codegen/source.hpp"
#include "runtime/backend.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

class Device;
class Program;

struct BufferArgument {
  Buffer* buffer = nullptr;
  std::int64_t offset = 0;  ///< Bytes from the buffer's start to the kernel's offset 0.
  bool written = false;
};

/// Safe from any thread. Each call orders itself after conflicting uses of its buffers on other
/// streams. Offsets and sizes are in bytes, and a size may be 0.
class Stream {
 public:
  /// See `Device::create_stream`.
  Stream(Device& device, std::unique_ptr<backend::Queue> queue);

  /// Uninitialised memory. Trims the pool and retries before it throws `OutOfMemory`.
  BufferPtr allocate(std::int64_t bytes);

  /// Has read `source` when it returns.
  void upload(Buffer& destination, std::int64_t offset, const void* source, std::int64_t bytes);
  /// Has written `destination` when it returns.
  void download(void* destination, Buffer& source, std::int64_t offset, std::int64_t bytes);
  /// Copies between ranges on this device that do not overlap.
  void copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
            std::int64_t source_offset, std::int64_t bytes);

  /// Each scalar lies in the low bytes of its word. Counts in `stats().launches`.
  void launch(const Program& program, codegen::Grid grid, std::span<const BufferArgument> buffers,
              std::span<const std::uint64_t> scalars);

  void synchronize();

  std::int64_t launches() const { return launches_.load(std::memory_order_relaxed); }

 private:
  friend void runtime::synchronize(Buffer& buffer);

  /// Runs `enqueue` after the uses that conflict with `buffers`, and records it as a use of them.
  template <class Enqueue>
  void submit(std::span<const BufferArgument> buffers, const Enqueue& enqueue);
  void wait_for_conflicts(std::span<const BufferArgument> buffers);
  void wait_for(Stream& other, std::uint64_t position);
  void record_uses(std::span<const BufferArgument> buffers) noexcept;

  void check_owner(const char* operation, const Buffer& buffer) const;
  backend::Location locate(const char* operation, const Buffer& buffer, std::int64_t offset,
                           std::int64_t bytes) const;

  Device& device_;
  std::unique_ptr<backend::Queue> queue_;
  bool is_immediate_;
  std::atomic<std::int64_t> launches_ = 0;

  // Operations are numbered from 1 once they are queued. The device's ordering mutex guards these.
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;  ///< As far as the host has seen.
  /// How far along each other stream this one has already waited.
  std::unordered_map<const Stream*, std::uint64_t> awaited_;
};

}  // namespace kiln::runtime
