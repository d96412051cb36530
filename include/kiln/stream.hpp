// Streams, on which a device's work runs in order, and events, which mark points in them.
#pragma once

#include <memory>
#include <utility>

#include "kiln/detail/export.hpp"
#include "kiln/detail/native.hpp"
#include "kiln/device.hpp"

namespace kiln {
namespace runtime {
class Stream;
struct Mark;
}  // namespace runtime

/// A point in a stream, which may outlive the stream. Copies refer to the same point.
class KILN_API Event {
 public:
  /// An event that has already passed.
  Event() = default;

  /// Whether the work before the event has finished. It never blocks.
  bool query() const;
  /// Blocks until the work before the event has finished.
  void synchronize() const;

 private:
  friend class Stream;

  std::shared_ptr<const runtime::Mark> mark_;
};

/// A queue of work on one device. Streams run alongside each other, and kiln makes each wait for
/// the others' uses of its arrays. Copies refer to the same stream; dropping the last does not
/// block, and the work still runs. On the CPU, work is finished when its call returns.
class KILN_API Stream {
 public:
  /// A new stream.
  explicit Stream(Device device = default_device());

  /// Queues work on the caller's `CUstream`, `cudaStream_t` or in-order `cl_command_queue`, which
  /// belongs to `device.native_context()`. It must stay valid while a copy of the result, a scope
  /// or a lease refers to it; after that kiln never touches it.
  static Stream borrow(Device device, void* handle);

  /// This thread's innermost `StreamScope` for the device, or else the device's default stream.
  static Stream current(Device device = default_device());

  /// For kiln's own use, as is `internal`.
  explicit Stream(std::shared_ptr<runtime::Stream> stream) : stream_(std::move(stream)) {}
  const std::shared_ptr<runtime::Stream>& internal() const { return stream_; }

  Device device() const;

  /// The `CUstream`, `cudaStream_t` or `cl_command_queue`; null on the CPU.
  template <class T = void*>
  T native() const {
    return detail::from_native<T>(native_handle());
  }

  /// Marks the end of the work queued so far. A lazy array is queued only once it is evaluated.
  Event record() const;
  /// Holds later work back until the event has passed. It blocks the caller only if the event is
  /// of a device that this one's driver cannot wait for.
  void wait(const Event& event) const;
  /// Blocks until the work queued so far has finished.
  void synchronize() const;
  /// Whether the work queued so far has finished. It does not wait for that work.
  bool query() const;

  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  void* native_handle() const;

  std::shared_ptr<runtime::Stream> stream_;
};

/// Until the scope ends, the work that this thread starts on the stream's device goes to the
/// stream. The default device, and other devices' streams, stay as they are.
class KILN_API StreamScope {
 public:
  explicit StreamScope(Stream stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  friend class runtime::Device;

  Stream stream_;
  StreamScope* outer_;
};

}  // namespace kiln
