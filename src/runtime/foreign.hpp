// Turns outside code's pointers into buffers, and buffers into pointers.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "kiln/pointer.hpp"
#include "runtime/address_table.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

/// The address at which kernels see the buffer's start. Until the buffer is dropped, `wrap` and
/// pointer copies resolve addresses within it to it. It does not wait. Throws `DeviceError` if the
/// device has no pointers.
void* expose(std::string_view operation, const BufferPtr& buffer);

/// Waits for the buffer's uses, and gives the address at which the host may use it until the device
/// next does. `wrap_host` resolves that address. Throws `ValueError` unless it `is_host_visible`.
void* host_access(std::string_view operation, const BufferPtr& buffer);

/// What outside code lends or gives.
struct Loan {
  /// Where it must be. If null: for `wrap`, wherever the pointer says, and the default device if
  /// no driver knows it; for `wrap_host`, the default device.
  Device* device = nullptr;
  /// Runs once, after the last use; if the call throws, never. Null borrows.
  std::function<void()> deleter = {};
  /// Whether kernels will only read it, so that read-only pages can be locked.
  bool is_read_only = false;
};

// Each function below resolves memory that lies within a live buffer to that buffer, so that uses
// of both are ordered, and otherwise makes a buffer over exactly those bytes. Dropping the last
// copy of the result blocks until the buffer's uses are over, unlocks any pages, and then runs the
// deleter, which may call kiln: hold no lock. Freed memory, another device's, and a range that
// leaves its allocation throw `ValueError`. `bytes` is positive.

/// Over memory that kernels address at `start`.
Position wrap(std::string_view operation, detail::Address start, std::int64_t bytes, Loan loan);

/// Over the first bytes of a `cl_mem` of the device's context.
Position wrap_buffer(std::string_view operation, void* handle, std::int64_t bytes, Loan loan);

/// Over the host's memory, which is page-locked unless the device can page it in. Its kind is
/// `host`, unless it lies in unified memory.
Position wrap_host(std::string_view operation, const void* start, std::int64_t bytes, Loan loan);

/// The device and the kind of the memory that kernels address there. Throws as `wrap` does.
std::pair<Device*, Memory> identify(std::string_view operation, detail::Address address);

/// As `wrap`, for the length of one call: only a new buffer blocks when it is dropped, and a range
/// that leaves its allocation throws `IndexError`.
Position resolve(std::string_view operation, detail::Address start, std::int64_t bytes);

}  // namespace kiln::runtime
