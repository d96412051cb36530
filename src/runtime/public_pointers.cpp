// The public face of allocation by hand, and of copies through pointers.
#include <atomic>
#include <exception>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "kiln/pointer.hpp"
#include "runtime/device.hpp"
#include "runtime/foreign.hpp"
#include "runtime/ledger.hpp"
#include "runtime/outside_work.hpp"
#include "runtime/registry.hpp"
#include "runtime/transfer.hpp"

namespace kiln {
namespace {

using runtime::BufferPtr;
using runtime::Position;

constexpr std::int64_t pitch_alignment = 256;
/// Larger than any memory, and far from overflow.
constexpr std::int64_t most_bytes = std::int64_t{1} << 60;

constinit std::atomic<runtime::PressureHandler> pressure_handler = nullptr;

template <class TooLarge>
std::int64_t bytes_of(const char* operation, std::int64_t count, std::int64_t item_bytes) {
  if (count < 0) fail<ValueError>("{}: the count {} is negative", operation, count);
  if (item_bytes != 0 && count > most_bytes / item_bytes) {
    fail<TooLarge>("{}: no memory holds {} items of {} bytes", operation, count, item_bytes);
  }
  return count * item_bytes;
}

BufferPtr allocate_under_pressure(runtime::Device& device, std::int64_t bytes, Memory kind) {
  while (true) {
    try {
      return device.current_stream().allocate(bytes, kind);
    } catch (const OutOfMemory&) {
      const runtime::PressureHandler relieve = pressure_handler;
      if (relieve == nullptr || !relieve(device)) throw;
    }
  }
}

detail::Address allocate_bytes(const char* operation, std::int64_t bytes,
                               const Placement& placement) {
  runtime::Device& device =
      placement.device ? placement.device->internal() : runtime::default_device();
  const Memory kind = placement.memory ? *placement.memory : default_memory();
  device.check_supports(operation, kind);
  if (!device.has_pointers()) {
    fail<DeviceError>("{}: {} has no pointers, as it lacks shared virtual memory; use an array",
                      operation, device.id());
  }
  if (bytes == 0) return {};
  BufferPtr buffer = allocate_under_pressure(device, bytes, kind);
  runtime::synchronize(*buffer);
  const void* start = runtime::expose(operation, buffer);
  return {start, runtime::Ledger::instance().add(std::move(buffer))};
}

/// Checks one side of a copy. The host's has no buffer.
Position locate(const char* operation, const detail::PitchedAddress& side, std::int64_t rows,
                std::int64_t bytes) {
  if (rows > 1 && side.pitch < bytes) {
    fail<ValueError>("{}: a pitch of {} bytes is less than a row's {}", operation, side.pitch,
                     bytes);
  }
  const std::int64_t span = runtime::span_of(bytes, rows, side.pitch);
  if (span > most_bytes) {
    fail<IndexError>("{}: no memory holds {} rows that are {} bytes apart", operation, rows,
                     side.pitch);
  }
  if (!side.start.is_host) return runtime::resolve(operation, side.start, span);

  const void* host = side.start.pointer;
  if (host == nullptr) fail<ValueError>("{}: the host's pointer is null", operation);
  for (runtime::Device* device : runtime::Registry::instance().opened_devices()) {
    const Position known =
        device->addresses().find(runtime::Side::device, reinterpret_cast<std::uintptr_t>(host), 1);
    if (known.buffer && !known.buffer->is_host_visible()) {
      fail<ValueError>("{}: {} is memory of {}, not the host's; pass it as a DevicePtr", operation,
                       host, device->id());
    }
  }
  return {};
}

/// The host itself copies what it can see, which the caller's own kernels may still be using.
void follow_outside_work(const Position& position) {
  if (!position.buffer || !position.buffer->is_host_visible()) return;
  runtime::Stream& stream = position.buffer->device().current_stream();
  if (stream.is_shared()) stream.synchronize();
}

}  // namespace

void runtime::set_pressure_handler(PressureHandler handler) { pressure_handler = handler; }

detail::Address detail::allocate(std::int64_t count, std::int64_t item_bytes,
                                 const Placement& placement) {
  return allocate_bytes("allocate", bytes_of<OutOfMemory>("allocate", count, item_bytes),
                        placement);
}

detail::Address detail::allocate_pitched(std::int64_t rows, std::int64_t columns,
                                         std::int64_t item_bytes, const Placement& placement,
                                         std::int64_t& pitch) {
  constexpr const char* operation = "allocate_pitched";
  pitch = round_up(bytes_of<OutOfMemory>(operation, columns, item_bytes), pitch_alignment);
  return allocate_bytes(operation, bytes_of<OutOfMemory>(operation, rows, pitch), placement);
}

void detail::deallocate(Address address) {
  if (address.pointer == nullptr) return;
  const BufferPtr buffer = runtime::Ledger::instance().remove(address);
  runtime::Stream& stream = buffer->device().current_stream();
  if (stream.is_shared()) {
    const runtime::BufferArgument written{.buffer = buffer.get(), .written = true};
    const runtime::OutsideWork callers_kernels(stream, {&written, 1});
  }
}

void detail::deallocate_quietly(Address address) noexcept {
  try {
    deallocate(address);
  } catch (const std::exception&) {
    return;  // It was freed by hand already, or its device has failed.
  }
}

Device detail::device_of(Address address) {
  return Device(*runtime::identify("DevicePtr::device", address).first);
}

Memory detail::memory_of(Address address) {
  return runtime::identify("DevicePtr::memory", address).second;
}

void detail::copy(const char* operation, PitchedAddress destination, PitchedAddress source,
                  std::int64_t rows, std::int64_t columns, std::int64_t item_bytes) {
  const std::int64_t bytes = bytes_of<IndexError>(operation, columns, item_bytes);
  if (bytes_of<IndexError>(operation, rows, bytes) == 0) return;
  const Position to = locate(operation, destination, rows, bytes);
  const Position from = locate(operation, source, rows, bytes);
  if (to.buffer && !to.buffer->is_writable()) {
    fail<ValueError>("{}: the memory at {} is wrapped as read-only", operation,
                     destination.start.pointer);
  }
  if (!to.buffer || !from.buffer || &to.buffer->device() != &from.buffer->device()) {
    follow_outside_work(to);
    follow_outside_work(from);
  }

  const runtime::Rows pitches{rows, destination.pitch, source.pitch};
  if (!from.buffer) {
    to.buffer->device().current_stream().upload(*to.buffer, to.offset, source.start.pointer, bytes,
                                                pitches);
  } else if (!to.buffer) {
    from.buffer->device().current_stream().download(const_cast<void*>(destination.start.pointer),
                                                    *from.buffer, from.offset, bytes, pitches);
  } else {
    runtime::copy(*to.buffer, to.offset, *from.buffer, from.offset, bytes, pitches);
  }
}

}  // namespace kiln
