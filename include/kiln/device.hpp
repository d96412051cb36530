// The devices that arrays live on, and the choice among them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/detail/export.hpp"
#include "kiln/detail/native.hpp"

namespace kiln {
namespace runtime {
class Device;
}
struct Placement;
enum class Memory : std::uint8_t;

/// A source of blocks for a pool, in place of the device's driver. Any thread may call it, in the
/// midst of kiln's work, so it must not use arrays.
class KILN_API Allocator {
 public:
  virtual ~Allocator() = default;

  /// An address on a 64-byte boundary (a `cl_mem`, on a device without pointers) that any stream
  /// may use at once, or null if there is no room.
  virtual void* allocate(std::int64_t bytes) = 0;
  /// Takes the size that was allocated. No queued work uses the block.
  virtual void deallocate(void* block, std::int64_t bytes) noexcept = 0;
};

/// Refers to a device's memory pool, which keeps the blocks of dropped arrays for new ones. Sizes
/// count whole blocks: a block is at most an eighth, or 64 bytes, larger than what it holds.
class KILN_API Pool {
 public:
  /// For kiln's own use.
  explicit Pool(runtime::Device& device) : device_(&device) {}

  /// Caps the used and cached bytes of all kinds together; `std::nullopt` lifts the cap. An
  /// allocation that does not fit throws `OutOfMemory`. Existing arrays stay, even above the cap.
  void set_limit(std::optional<std::int64_t> bytes) const;
  /// The cap, if there is one.
  std::optional<std::int64_t> limit() const;

  /// Returns every cached block to the system, after waiting for the work that still uses it.
  void trim() const;

  /// Held by arrays and by `allocate`, of one kind or of all.
  std::int64_t used_bytes(std::optional<Memory> kind = std::nullopt) const;
  /// Kept for reuse.
  std::int64_t cached_bytes(std::optional<Memory> kind = std::nullopt) const;
  /// The most bytes that have been in use at once, since the start or `reset_peak`.
  std::int64_t peak_bytes() const;
  /// Starts `peak_bytes` afresh, from what is in use now.
  void reset_peak() const;

  /// Takes later blocks of device memory, or of `kind`, from the allocator; null restores the
  /// driver. Each earlier block goes back to where it came from as soon as it is unused.
  void set_allocator(std::shared_ptr<Allocator> allocator) const;
  void set_allocator(std::shared_ptr<Allocator> allocator, Memory kind) const;

 private:
  runtime::Device* device_;
};

/// Refers to a device. Cheap to copy, and valid until the process ends.
class KILN_API Device {
 public:
  /// For kiln's own use, as is `internal`.
  explicit Device(runtime::Device& device) : device_(&device) {}
  runtime::Device& internal() const { return *device_; }

  /// What `device()` and `KILN_DEVICE` accept: "cpu", "cuda:0", "opencl:0".
  const std::string& id() const;
  /// The maker's name for the hardware.
  const std::string& name() const;
  /// Whether it computes with `double` and `std::complex<double>`.
  bool has_float64() const;
  /// The size of the device's memory.
  std::int64_t memory_bytes() const;
  Pool pool() const { return Pool(*device_); }

  /// Whether arrays can have this kind of memory.
  bool supports(Memory kind) const;
  /// Whether its memory has addresses, as `DevicePtr` needs. OpenCL without SVM has only handles.
  bool has_pointers() const;
  /// Whether kernels can use any host memory without page-locking it: HMM, system SVM, or the CPU.
  bool has_pageable_access() const;
  /// Whether copies from the other device can go directly, and not through the host. Asking starts
  /// neither device.
  bool has_peer_access(Device other) const;

  /// The `CUdevice` or `cl_device_id`; null on the CPU.
  template <class T = void*>
  T native() const {
    return detail::from_native<T>(native_handle());
  }
  /// The `CUcontext`, which is the device's primary one, or the `cl_context`; null on the CPU.
  template <class T = void*>
  T native_context() const {
    return detail::from_native<T>(context_handle());
  }

  /// Waits for all of its streams.
  void synchronize() const;

  /// Lets a device stand wherever a `Placement` is asked for.
  operator Placement() const;

  friend bool operator==(Device, Device) = default;

 private:
  void* native_handle() const;
  void* context_handle() const;

  runtime::Device* device_;
};

/// Every usable device, best first.
KILN_API std::vector<Device> devices();

/// Whether one of kiln's backends works on this machine.
struct BackendStatus {
  std::string name;  ///< "cpu", "cuda", "opencl".
  bool available = false;
  /// For people to read: what an available backend runs on, or else why it is off.
  std::string detail;
};

/// Loads every backend, and reports on each.
KILN_API std::vector<BackendStatus> backends();

/// Whether compiled kernels are kept on disk for later processes.
struct KernelCacheStatus {
  bool available = false;
  /// For people to read: the cache's folder, or else why it is off.
  std::string detail;
};

/// Creates the cache's folder if need be.
KILN_API KernelCacheStatus kernel_cache();

/// The device with this id; throws `DeviceError`, saying why, if there is none.
KILN_API Device device(std::string_view id);

/// The innermost `DeviceScope`'s device; else the one that `KILN_DEVICE` names; else the one given
/// to `prefer_device`; else the best.
KILN_API Device default_device();

/// Makes a device the default of every thread from now on, in place of the best one. A
/// `DeviceScope` and `KILN_DEVICE` still prevail.
KILN_API void prefer_device(Device device);

/// Makes a device this thread's default until the scope ends.
class KILN_API DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  runtime::Device* previous_;
};

/// "device", "unified" or "host".
KILN_API std::string_view name(Memory kind);

/// The innermost `MemoryScope`'s kind; else the one that `KILN_MEMORY` names; else device memory.
/// Throws `ValueError` if `KILN_MEMORY` names no kind.
KILN_API Memory default_memory();

/// Makes a kind of memory this thread's default until the scope ends.
class KILN_API MemoryScope {
 public:
  explicit MemoryScope(Memory kind);
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;
  ~MemoryScope();

 private:
  std::optional<Memory> previous_;
};

}  // namespace kiln
