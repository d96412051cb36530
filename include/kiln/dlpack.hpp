// Shares arrays with other libraries through DLPack, without copying.
//
// Include DLPack's own header to look into a tensor; passing one on needs none.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "kiln/array.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/stream.hpp"

struct DLManagedTensorVersioned;
struct DLManagedTensor;

namespace kiln {

/// The numbers in a `DLDevice`.
struct DlpackDevice {
  std::int32_t type = 1;
  std::int32_t id = 0;

  friend bool operator==(DlpackDevice, DlpackDevice) = default;
};

/// Where DLPack says that such memory lies. What the placement leaves out is the default.
KILN_API DlpackDevice dlpack_device(const Placement& placement);

/// The reverse. Pinned and managed memory name no GPU, so they are given `cuda:0`. Throws
/// `DeviceError` if kiln has no such device.
KILN_API Placement dlpack_placement(DlpackDevice device);

/// A tensor over the array's elements, which it keeps alive until its deleter is called, on any
/// thread. It is marked read-only if the array is, and as copied if nothing else shares them.
///
/// Without a stream this is `synchronize(array)` first. With the consumer's, it does not wait, and
/// the tensor holds a lease: work on that stream runs after kiln's earlier work on the array, and
/// before its later work. Pinned memory is always awaited, since its consumer may be the host.
///
/// Throws `TypeError` for structs, and `ValueError` for a write-only array or misaligned elements.
[[nodiscard]] KILN_API DLManagedTensorVersioned* to_dlpack(
    AnyArray array, const std::optional<Stream>& stream = std::nullopt);

/// For consumers from before DLPack 1.0. That has no flags, so a read-only array is a `ValueError`.
[[nodiscard]] KILN_API DLManagedTensor* to_legacy_dlpack(
    AnyArray array, const std::optional<Stream>& stream = std::nullopt);

struct DlpackOptions {
  /// The stream on which the producer's work has been queued, or which it has made wait; kiln's
  /// work on any stream comes after that. If absent, the device's current one.
  std::optional<Stream> stream = std::nullopt;
  /// Called in place of the tensor's own deleter, for a caller that must choose when that runs.
  std::function<void()> deleter = {};
};

/// An array over a tensor's elements, as `wrap` makes. It takes the tensor over, and deletes it
/// after the last handle and the last use; if it throws, the tensor stays the caller's.
///
/// Throws `TypeError` or `DeviceError` for a type or a device that kiln lacks, and `ValueError` for
/// another major version, misaligned elements, or a `cl_mem` of another context than kiln's.
KILN_API AnyArray from_dlpack(DLManagedTensorVersioned* tensor, const DlpackOptions& options = {});
KILN_API AnyArray from_dlpack(DLManagedTensor* tensor, const DlpackOptions& options = {});

/// Calls the tensor's deleter, if there is a tensor and it has one.
KILN_API void delete_dlpack(DLManagedTensorVersioned* tensor) noexcept;
KILN_API void delete_dlpack(DLManagedTensor* tensor) noexcept;

}  // namespace kiln
