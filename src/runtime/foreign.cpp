// Looks an address up among kiln's own buffers, then asks the drivers, and borrows what they know.
#include "runtime/foreign.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "core/format.hpp"
#include "runtime/device.hpp"
#include "runtime/ledger.hpp"
#include "runtime/registry.hpp"

namespace kiln::runtime {
namespace {

std::uintptr_t bits_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

/// False only if the system says that the range's first or last byte cannot be read.
bool is_readable(const void* start, std::int64_t bytes) {
  std::array<char, 2> sample{};
  const iovec local{sample.data(), sample.size()};
  const std::array remote{iovec{const_cast<void*>(start), 1},
                          iovec{reinterpret_cast<void*>(bits_of(start) + bytes - 1), 1}};
  const ssize_t count = process_vm_readv(getpid(), &local, 1, remote.data(), remote.size(), 0);
  return count == 2 || (count < 0 && errno != EFAULT);
}

/// Those in use, with `first` first if it is given.
std::vector<Device*> devices_from(Device* first) {
  std::vector<Device*> devices = Registry::instance().opened_devices();
  if (first != nullptr) {
    std::erase(devices, first);
    devices.insert(devices.begin(), first);
  }
  return devices;
}

void synchronize_quietly(Buffer& buffer) noexcept {
  // The memory goes back in any case. If the driver fails twice, the device's next use will say so.
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      return synchronize(buffer);
    } catch (const std::exception&) {
      continue;
    }
  }
}

/// The same place, under a count of its own, whose end waits for the buffer's uses even if others
/// still hold the buffer.
Position lend(Position known, std::function<void()> deleter = {}) {
  struct Lent {
    explicit Lent(BufferPtr held) : buffer(std::move(held)) {}
    ~Lent() {
      synchronize_quietly(*buffer);
      buffer.reset();
      if (deleter) gate::run_outside(std::move(deleter));
    }

    BufferPtr buffer;
    std::function<void()> deleter;
  };
  const auto owner = std::make_shared<Lent>(std::move(known.buffer));
  owner->deleter = std::move(deleter);
  return {BufferPtr(owner, owner->buffer.get()), known.offset};
}

/// Makes a buffer over a block, and tells the address table where each side sees it. The deleter
/// also waits for the later loans that lie in it.
Position borrow(Device& device, Memory kind, std::unique_ptr<backend::Block> block,
                std::int64_t bytes, const void* host, Loan& loan) {
  struct Borrowed {
    Borrowed(Device& device, Memory kind, std::unique_ptr<backend::Block> block, std::int64_t bytes)
        : buffer(std::in_place, device, kind, std::move(block), bytes) {}
    ~Borrowed() {
      synchronize_quietly(*buffer);
      buffer->device().addresses().forget(*buffer);
      buffer.reset();
      if (deleter) gate::run_outside(std::move(deleter));
    }

    std::optional<Buffer> buffer;
    std::function<void()> deleter;
  };
  const auto owner = std::make_shared<Borrowed>(device, kind, std::move(block), bytes);
  BufferPtr buffer(owner, &*owner->buffer);
  if (loan.is_read_only) buffer->forbid_writes();
  if (buffer->address() != 0) device.addresses().add(buffer, Side::device, buffer->address());
  if (host != nullptr) device.addresses().add(buffer, Side::host, bits_of(host));
  Position lent = lend({std::move(buffer), 0});
  owner->deleter = std::move(loan.deleter);
  return lent;
}

/// Finds where a range lies. Leaving an allocation throws a `RangeError`.
template <class RangeError>
struct Search {
  std::string_view operation;
  const void* start;
  std::int64_t bytes;

  void check_inside(std::uintptr_t first, std::int64_t size) const {
    const auto offset = static_cast<std::int64_t>(bits_of(start) - first);
    if (offset < 0 || offset > size || bytes > size - offset) {
      fail<RangeError>(
          "{}: {} bytes at offset {} do not lie in the allocation of {} bytes at {:#x}", operation,
          bytes, offset, size, first);
    }
  }

  void check_device(const Device& found, const Device* wanted) const {
    if (wanted != nullptr && wanted != &found) {
      fail<ValueError>("{}: the memory at {} is on {}, not {}", operation, start, found.id(),
                       wanted->id());
    }
  }

  /// In a buffer of the device's, if any holds all of it.
  Position in_table(Device& device, Side side) const {
    Position found = device.addresses().find(side, bits_of(start), bytes);
    if (found.buffer) return found;
    // Foreign memory may go on beyond what was wrapped of it before.
    const Position first = device.addresses().find(side, bits_of(start), 1);
    if (first.buffer && !first.buffer->is_foreign()) {
      check_inside(bits_of(start) - first.offset, first.buffer->size());
    }
    return {};
  }

  void check_not_freed(Device& device) const {
    if (device.addresses().is_pooled(bits_of(start), bytes)) {
      fail<ValueError>("{}: the memory at {} on {} was freed, or lies beyond an end of an array",
                       operation, start, device.id());
    }
  }

  Position in_buffers(std::uint64_t allocation, Device* wanted) const {
    if (start == nullptr) fail<ValueError>("{}: the pointer is null", operation);
    if (allocation != 0) {
      BufferPtr buffer = Ledger::instance().find(operation, {start, allocation});
      check_device(buffer->device(), wanted);
      check_inside(buffer->address(), buffer->size());
      const auto offset = static_cast<std::int64_t>(bits_of(start) - buffer->address());
      return {std::move(buffer), offset};
    }
    for (Device* device : devices_from(wanted)) {
      Position found = in_table(*device, Side::device);
      if (!found.buffer) {
        check_not_freed(*device);
      } else if (wanted == nullptr || wanted == device || !found.buffer->is_foreign()) {
        check_device(*device, wanted);
        return found;
      }
    }
    return {};
  }

  std::pair<Device*, Memory> in_drivers(Device* wanted) const {
    Device& usual = wanted != nullptr ? *wanted : default_device();
    const bool is_hosts = is_readable(start, 1);
    // It may belong to a driver that only the caller has used so far.
    if (!is_hosts && wanted == nullptr) Registry::instance().devices();
    for (Device* device : devices_from(&usual)) {
      if (device->description().is_immediate) continue;
      const auto found = device->driver().identify(start);
      if (!found) continue;
      if (wanted != nullptr && wanted->description().is_immediate &&
          found->kind != backend::Kind::device) {
        break;
      }
      check_device(*device, wanted);
      if (found->start != nullptr) check_inside(bits_of(found->start), found->bytes);
      return {device, static_cast<Memory>(found->kind)};
    }
    if (usual.description().is_immediate && is_readable(start, bytes)) {
      return {&usual, Memory::device};
    }
    fail<ValueError>("{}: the {} bytes at {} are not memory of {}{}", operation, bytes, start,
                     usual.id(), is_hosts ? "; for the host's memory, use wrap_host" : "");
  }

  Position adopt(Loan& loan) const {
    const auto [device, kind] = in_drivers(loan.device);
    auto block = device->driver().adopt(const_cast<void*>(start), bytes);
    return borrow(*device, kind, std::move(block), bytes, nullptr, loan);
  }
};

bool suits(const Position& known, const Loan& loan) {
  return known.buffer && (loan.is_read_only || known.buffer->is_writable());
}

}  // namespace

void* expose(std::string_view operation, const BufferPtr& buffer) {
  if (buffer->address() == 0) {
    fail<DeviceError>(
        "{}: this memory of {} has no address, as it is not shared virtual memory; lock the array "
        "to get its cl_mem",
        operation, buffer->device().id());
  }
  buffer->block().unmap();
  buffer->device().addresses().add(buffer, Side::device, buffer->address());
  return buffer->block().address();
}

void* host_access(std::string_view operation, const BufferPtr& buffer) {
  if (!buffer->is_host_visible()) {
    fail<ValueError>(
        "{}: the host cannot address the device memory of {}; copy it, or use Memory::unified or "
        "Memory::host",
        operation, buffer->device().id());
  }
  std::byte* start = map(*buffer, true);
  AddressTable& addresses = buffer->device().addresses();
  if (buffer->host_address() != bits_of(start)) {
    addresses.add(buffer, Side::host, bits_of(start));
    if (buffer->address() != 0) addresses.add(buffer, Side::device, buffer->address());
  }
  return start;
}

Position wrap(std::string_view operation, detail::Address start, std::int64_t bytes, Loan loan) {
  const Search<ValueError> search{operation, start.pointer, bytes};
  Position known = search.in_buffers(start.allocation, loan.device);
  return suits(known, loan) ? lend(std::move(known), std::move(loan.deleter)) : search.adopt(loan);
}

Position resolve(std::string_view operation, detail::Address start, std::int64_t bytes) {
  const Search<IndexError> search{operation, start.pointer, bytes};
  Position known = search.in_buffers(start.allocation, nullptr);
  if (known.buffer) return known;
  Loan loan;
  return search.adopt(loan);
}

std::pair<Device*, Memory> identify(std::string_view operation, detail::Address address) {
  if (address.allocation != 0) {
    const BufferPtr buffer = Ledger::instance().find(operation, address);
    return {&buffer->device(), buffer->kind()};
  }
  const Search<ValueError> search{operation, address.pointer, 1};
  const Position known = search.in_buffers(0, nullptr);
  if (known.buffer) return {&known.buffer->device(), known.buffer->kind()};
  return search.in_drivers(nullptr);
}

Position wrap_buffer(std::string_view operation, void* handle, std::int64_t bytes, Loan loan) {
  Device& device = loan.device != nullptr ? *loan.device : default_device();
  if (device.target().dialect != codegen::Dialect::opencl) {
    fail<ValueError>("{}: {} is not an OpenCL device, so it has no cl_mem", operation, device.id());
  }
  Position result = borrow(device, Memory::device, device.driver().adopt_buffer(handle, bytes),
                           bytes, nullptr, loan);
  // Handles do not show which of them share memory.
  device.ordering().add_alias(*result.buffer);
  return result;
}

Position wrap_host(std::string_view operation, const void* start, std::int64_t bytes, Loan loan) {
  Device& device = loan.device != nullptr ? *loan.device : default_device();
  if (start == nullptr) fail<ValueError>("{}: the pointer is null", operation);
  const Search<ValueError> search{operation, start, bytes};
  Position known = search.in_table(device, Side::host);
  if (!known.buffer) known = search.in_table(device, Side::device);
  if (!known.buffer) search.check_not_freed(device);
  if (known.buffer ? !known.buffer->is_host_visible() : !is_readable(start, bytes)) {
    fail<ValueError>("{}: the {} bytes at {} are not the host's memory; for a device's, use wrap",
                     operation, bytes, start);
  }
  if (suits(known, loan)) return lend(std::move(known), std::move(loan.deleter));
  auto block = device.driver().share(const_cast<void*>(start), bytes, !loan.is_read_only);
  return borrow(device, Memory::host, std::move(block), bytes, start, loan);
}

}  // namespace kiln::runtime
