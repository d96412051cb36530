// The devices that arrays live on, and the choice among them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/detail/export.hpp"

namespace kiln {
namespace runtime {
class Device;
}

/// Refers to a device. Cheap to copy, and valid until the process ends.
class KILN_API Device {
 public:
  /// For kiln's own use, as is `internal`.
  explicit Device(runtime::Device& device) : device_(&device) {}
  runtime::Device& internal() const { return *device_; }

  /// What `device()` and `KILN_DEVICE` accept: "cpu", "opencl:0".
  const std::string& id() const;
  /// The maker's name for the hardware.
  const std::string& name() const;
  bool has_float64() const;

  friend bool operator==(Device, Device) = default;

 private:
  runtime::Device* device_;
};

/// Every usable device, best first.
KILN_API std::vector<Device> devices();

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
