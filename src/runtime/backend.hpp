// The interface between the runtime and the modules that drive devices.
//
// A backend moves bytes and runs compiled text. The runtime above it pools memory, orders queues
// and caches binaries, and has checked every range and argument count. Failures are `DeviceError`s,
// and every call is safe from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/source.hpp"
#include "codegen/target.hpp"

namespace kiln::backend {

/// The most buffers and scalars, together, that any kernel takes.
inline constexpr std::size_t max_arguments = 512;

/// An address or a driver's handle, which only its device can interpret.
using Memory = void*;

struct Location {
  Memory memory;
  std::int64_t offset;
};

struct Description {
  std::string name;
  codegen::Target target;
  bool is_gpu = false;
  /// Whether work is finished when the call that queues it returns. Such a device is never asked
  /// for events.
  bool is_immediate = false;
  std::int64_t memory_bytes = 0;
  std::int64_t largest_allocation = std::numeric_limits<std::int64_t>::max();
  /// All that a binary depends on besides its source: compiler, version, options and hardware.
  std::string compiler;
};

/// The base of the interfaces, whose objects own driver state and so stay where they are.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// Loaded code. It may be destroyed while launches of it are still queued.
class Kernel : public Object {};

/// A point in a queue. It may be destroyed while waits for it are still queued.
class Event : public Object {};

/// Runs its work in order, and starts it without being asked to. No size or grid is empty.
class Queue : public Object {
 public:
  /// Has read `source` when it returns.
  virtual void upload(Location destination, const void* source, std::int64_t bytes) = 0;
  /// Has written `destination` when it returns.
  virtual void download(void* destination, Location source, std::int64_t bytes) = 0;
  virtual void copy(Location destination, Location source, std::int64_t bytes) = 0;
  virtual void launch(const Kernel& kernel, codegen::Grid grid, std::span<const Location> buffers,
                      std::span<const std::uint64_t> scalars) = 0;

  /// Marks the end of the work queued so far. Like `wait`, it does not block the caller.
  virtual std::unique_ptr<Event> record() = 0;
  /// Holds later work back until an event of the same device has passed.
  virtual void wait(const Event& event) = 0;
  virtual void synchronize() = 0;
};

/// Acquires driver resources on first use, so that listing devices is cheap.
class Device : public Object {
 public:
  virtual const Description& description() const = 0;

  /// From 1 to `largest_allocation` bytes on a 64-byte boundary, or null if there is no room.
  virtual Memory allocate(std::int64_t bytes) = 0;
  /// Takes the size that was allocated. No queued work uses the memory.
  virtual void free(Memory memory, std::int64_t bytes) noexcept = 0;

  /// Also gives what `load` needs, unless `binary` is null. It is left empty if there is none.
  virtual std::unique_ptr<Kernel> compile(const codegen::Source& source, std::string* binary) = 0;
  /// Throws `DeviceError` if the device refuses the binary.
  virtual std::unique_ptr<Kernel> load(const codegen::Source& source, std::string_view binary) = 0;

  virtual std::unique_ptr<Queue> create_queue() = 0;
};

struct Backend {
  std::string detail;  ///< What it runs on, for people to read.
  /// At least one, best first.
  std::vector<std::unique_ptr<Device>> devices;
};

/// Raise this with any change to this file, `Source`, `Grid` or `Target`.
inline constexpr std::uint64_t interface_version = 1;

/// The sizes also tell apart builds against standard libraries with different layouts.
inline constexpr std::uint64_t abi =
    interface_version << 32U | sizeof(Description) << 16U | sizeof(codegen::Source);

/// What a module exports, under the name `module_symbol`, and nothing else.
struct Module {
  std::uint64_t abi;
  /// Throws, saying why, if the backend cannot work here.
  Backend (*open)();
};

inline constexpr const char* module_symbol = "kiln_backend_module";

}  // namespace kiln::backend
