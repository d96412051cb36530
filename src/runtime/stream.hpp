// An ordered queue of copies and launches on one device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "codegen/source.hpp"
#include "core/gate.hpp"
#include "runtime/backend.hpp"
#include "runtime/buffer.hpp"
#include "runtime/ordering.hpp"

namespace kiln::runtime {

class Device;
class Program;

/// Repeats a copy. Each pitch, the bytes from one row's start to the next's, is at least a row.
struct Rows {
  std::int64_t count = 1;
  std::int64_t destination_pitch = 0;
  std::int64_t source_pitch = 0;
};

/// As `backend::Argument`. A buffer argument without a buffer is a null pointer.
using NativeArgument = std::variant<BufferArgument, std::span<const std::byte>,
                                    backend::LocalMemory, const backend::Texture*>;

/// Safe from any thread. Each call orders itself after conflicting uses of its buffers on other
/// streams. Offsets and sizes are in bytes, and a size may be 0. It is held by a `shared_ptr`, and
/// may be destroyed while its work is still queued.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(Device& device);
  /// Borrows a `CUstream` or a `cl_command_queue`.
  Stream(Device& device, void* handle);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Device& device() const { return device_; }

  /// Uninitialised memory. Trims the pool and retries before it throws `OutOfMemory`.
  BufferPtr allocate(std::int64_t bytes, Memory kind = Memory::device);

  /// Has read `source` when it returns, but need not have waited for the stream.
  void upload(Buffer& destination, std::int64_t offset, const void* source, std::int64_t bytes,
              Rows rows = {});
  /// Has written `destination` when it returns.
  void download(void* destination, Buffer& source, std::int64_t offset, std::int64_t bytes,
                Rows rows = {});
  /// Copies between ranges on this device, of any kinds, that do not overlap. It does not block.
  void copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
            std::int64_t source_offset, std::int64_t bytes, Rows rows = {});

  /// Takes the next part of a download: its bytes, and how far into the whole they start.
  using Consumer = std::function<void(std::span<const std::byte> part, std::int64_t start)>;
  /// Downloads through pinned memory, each part while the one before is consumed.
  void download_in_parts(Buffer& source, std::int64_t offset, std::int64_t bytes,
                         const Consumer& consume);

  /// Repeats a pattern whose size divides `bytes`.
  void fill(Buffer& destination, std::int64_t offset, std::int64_t bytes,
            std::span<const std::byte> pattern);
  /// Whether `fill` is one call of the driver's, where the range is aligned to the pattern.
  bool fills_natively(std::span<const std::byte> pattern) const;

  /// Each scalar lies in the low bytes of its word. Counts in `stats().launches`.
  void launch(const Program& program, codegen::Grid grid, std::span<const BufferArgument> buffers,
              std::span<const std::uint64_t> scalars);
  /// Launches a program whose source has a `native_entry`. Counts likewise.
  void launch_native(const Program& program, const backend::Geometry& geometry,
                     std::span<const NativeArgument> arguments);

  /// Counts whatever `work` queues as a use of the buffers.
  void enqueue(std::span<const BufferArgument> buffers,
               const std::function<void(backend::Queue&)>& work);

  /// Marks the end of the work queued so far.
  MarkPtr record();
  /// Holds later work back. It blocks only if the mark is another backend's.
  void wait(const MarkPtr& mark);
  void synchronize();
  bool has_finished();

  /// The driver's handle. From now on, marks and waits also cover what others queue on it.
  void* native();
  /// Whether others may have queued work on it.
  bool is_shared() const;

 private:
  friend class OutsideWork;

  Stream(Device& device, std::unique_ptr<backend::Queue> queue, bool is_borrowed);

  /// Runs `work` after the uses that conflict with `buffers`, and records it as a use of them.
  /// Gives the number of the operation before it.
  template <class Work>
  std::uint64_t submit(std::span<const BufferArgument> buffers, const Work& work);

  bool stages_upload(const void* source, std::int64_t bytes);
  bool is_pinned(const void* host, std::int64_t bytes) const;
  /// Gives the bytes that it found pinned memory for.
  std::int64_t upload_in_parts(Buffer& destination, std::int64_t offset, const std::byte* source,
                               std::int64_t bytes);
  /// Queues a copy between a buffer and a staging block, and marks its end.
  MarkPtr copy_staged(const BufferArgument& buffer, backend::Block& block, std::int64_t bytes);

  void check_owner(const char* operation, const Buffer& buffer) const;
  void check_program(const Program& program) const;

  Device& device_;
  Ordering& ordering_;
  backend::Queue& queue_;
  TimelinePtr timeline_;
  bool is_immediate_;
};

using StreamPtr = std::shared_ptr<Stream>;

/// The bytes from the start of the first row to the end of the last; it saturates.
std::int64_t span_of(std::int64_t bytes, std::int64_t rows, std::int64_t pitch);

/// Throws `ValueError` unless the rows lie in the buffer, in order and apart.
void check_range(const char* operation, const Buffer& buffer, std::int64_t offset,
                 std::int64_t bytes, std::int64_t rows = 1, std::int64_t pitch = 0);

// The lock is not held while the backend works, since copies and full queues block.
template <class Work>
std::uint64_t Stream::submit(std::span<const BufferArgument> buffers, const Work& work) {
  const gate::Inside inside;
  if (is_immediate_) {
    work();
    return 0;
  }
  const std::uint64_t previous = ordering_.wait_for_conflicts(*timeline_, buffers);
  try {
    work();
  } catch (...) {
    ordering_.record_uses(timeline_, buffers);  // The work may have been queued before the failure.
    throw;
  }
  ordering_.record_uses(timeline_, buffers);
  return previous;
}

}  // namespace kiln::runtime
