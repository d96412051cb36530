// The devices that arrays live on, and the choice among them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/detail/export.hpp"

namespace kiln {
namespace runtime {
class Device;
}
struct Placement;

/// Refers to a device's memory pool, which keeps the blocks of dropped arrays for new ones. Sizes
/// count whole blocks: a block is at most an eighth, or 64 bytes, larger than what it holds.
class KILN_API Pool {
 public:
  /// For kiln's own use.
  explicit Pool(runtime::Device& device) : device_(&device) {}

  /// Caps the used and cached bytes together; `std::nullopt` lifts the cap. An allocation that does
  /// not fit throws `OutOfMemory`. Existing arrays stay, even above the cap.
  void set_limit(std::optional<std::int64_t> bytes) const;
  std::optional<std::int64_t> limit() const;

  /// Returns every cached block to the system, after waiting for the work that still uses it.
  void trim() const;

  /// Held by arrays.
  std::int64_t used_bytes() const;
  /// Kept for reuse.
  std::int64_t cached_bytes() const;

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
  bool has_float64() const;
  /// The size of the device's memory.
  std::int64_t memory_bytes() const;
  Pool pool() const { return Pool(*device_); }

  /// Lets a device stand wherever a `Placement` is asked for.
  operator Placement() const;

  friend bool operator==(Device, Device) = default;

 private:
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

/// The device with this id; throws `DeviceError`, saying why, if there is none.
KILN_API Device device(std::string_view id);

/// The innermost `DeviceScope`'s device; else the one that `KILN_DEVICE` names; else the best.
KILN_API Device default_device();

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

}  // namespace kiln
