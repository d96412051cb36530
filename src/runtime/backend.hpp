// The interface between the runtime and the modules that drive devices.
//
// A backend moves bytes and runs compiled text. The runtime above it pools memory, orders queues
// and caches binaries, and has checked every range and argument count. Failures are `DeviceError`s,
// and every call is safe from any thread. A backend need only define the pure functions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "codegen/source.hpp"
#include "codegen/target.hpp"
#include "kiln/error.hpp"

namespace kiln::backend {

/// The most buffers and scalars, together, that any kernel takes.
inline constexpr std::size_t max_arguments = 512;

/// Along x, which varies fastest, then y and z.
using Extents = std::array<std::int64_t, 3>;

/// As `kiln::Memory`. Every device has `device` and `host` memory.
enum class Kind : std::uint8_t { device, unified, host };

/// The most that a launch may ask for.
struct Limits {
  std::int64_t group_size = 1;   ///< Items in a group, in all.
  std::int64_t local_bytes = 0;  ///< For a group, in `LocalMemory` arguments.
  Extents group_extents{1, 1, 1};
  Extents groups{1, 1, 1};
};

struct Description {
  std::string name;
  codegen::Target target;
  bool is_gpu = false;
  /// Whether work is finished when the call that queues it returns. Such a device is never asked
  /// for events, and the host can address all its memory.
  bool is_immediate = false;
  bool has_unified_memory = false;
  /// Whether the blocks that it allocates as `device` memory have an `address`.
  bool has_addresses = false;
  /// Whether kernels reach any memory of the host, so that `share` costs nothing.
  bool reaches_host_memory = false;
  int widest_fill = 0;  ///< The bytes of the longest pattern that `fill` takes.
  std::int64_t memory_bytes = 0;
  std::int64_t largest_allocation = std::numeric_limits<std::int64_t>::max();
  Limits limits;  ///< Of a GPU's launches. A kernel's own may be lower.
  /// The largest textures of one, two and three axes; zeros without texture hardware.
  std::array<Extents, 3> largest_textures{};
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

 protected:
  [[noreturn]] static void lacks(const char* feature) {
    throw DeviceError(std::string("this device has no ") + feature);
  }
};

/// A `cl_mem`, and where in it a block starts.
struct NativeBuffer {
  void* handle = nullptr;
  std::int64_t offset = 0;
};

/// Memory that a device can use. No queued work may use it when it is destroyed, which frees what
/// was allocated and undoes what borrowing needed. Its device must outlive it.
class Block : public Object {
 public:
  /// What kernels call its start. Null for an OpenCL buffer that is not in shared virtual memory.
  std::byte* address() const { return address_; }
  /// A power of two that divides its start on the device: 64, unless it is borrowed.
  int alignment() const { return alignment_; }

  /// Lets the host read and write the block, once no queued work uses it, until a queue is next
  /// given it. Null if the host cannot. Only memory without an `address` can move between calls.
  virtual std::byte* map() { return address_; }
  /// Calls `work` with what `map` gives, and meanwhile holds back any queue that would take the
  /// block from the host. False, with nothing done, if the device has it and they must take turns.
  virtual bool try_on_host(const std::function<void(std::byte*)>& work) {
    work(map());
    return true;
  }
  /// Ends the host's access, before other code gives the block to the device. Queues do it
  /// themselves.
  virtual void unmap() {}
  /// Also unmaps. The handle lives as long as the block, and is null except on OpenCL.
  virtual NativeBuffer native_buffer() { return {}; }

 protected:
  /// The alignment of memory whose address has these low bits.
  static int alignment_of(std::uintptr_t bits) { return 1 << __builtin_ctzll(bits | 64U); }

  Block(void* address, int alignment)
      : address_(static_cast<std::byte*>(address)), alignment_(alignment) {}

 private:
  std::byte* address_;
  int alignment_;
};

struct Location {
  Block* block;
  std::int64_t offset;
};

/// What a driver knows of the allocation that holds an address.
struct Allocation {
  Kind kind = Kind::device;
  void* start = nullptr;  ///< Null if the range is unknown.
  std::int64_t bytes = 0;
};

/// Rows of bytes. A pitch is the distance between their starts, and is at least `row_bytes`.
struct Rectangle {
  std::int64_t row_bytes = 0;
  std::int64_t rows = 0;
  std::int64_t destination_pitch = 0;
  std::int64_t source_pitch = 0;
};

/// Loaded code. It may be destroyed while launches of it are still queued.
class Kernel : public Object {
 public:
  /// The device's, less what this kernel's registers and own local memory take.
  virtual Limits limits() const { return {}; }
};

/// A point in a queue, which it may outlive. It may be destroyed while waits for it are queued.
class Event : public Object {
 public:
  virtual bool has_passed() const = 0;
  virtual void synchronize() const = 0;
};

enum class Filter : std::uint8_t { nearest, linear };
enum class Edge : std::uint8_t { clamp, wrap, mirror, zero };

struct TextureFormat {
  int axes = 1;
  Extents extents{1, 1, 1};
  Filter filter = Filter::nearest;
  Edge edge = Edge::clamp;
};

/// Floats that the hardware samples. Coordinates are normalised: element `k` of `n` lies at
/// `(k + 0.5) / n`. It may be destroyed while launches that use it are still queued.
class Texture : public Object {};

/// On OpenCL, a `local` pointer parameter. On CUDA it is no parameter, and adds to the size of the
/// kernel's `extern __shared__` array.
struct LocalMemory {
  std::int64_t bytes = 0;
};

/// An argument of a native kernel. A location is a plain pointer, which is null without a block;
/// bytes are passed by value; a texture is a `cudaTextureObject_t`, or an image and a sampler.
using Argument = std::variant<Location, std::span<const std::byte>, LocalMemory, const Texture*>;

struct Geometry {
  int axes = 1;
  Extents groups{1, 1, 1};
  Extents group_size{1, 1, 1};
};

/// Runs its work in order, and starts it without being asked to. No size or grid is empty, and the
/// two sides of a copy share no byte.
class Queue : public Object {
 public:
  /// Has read `source` when it returns.
  virtual void upload(Location destination, const void* source, std::int64_t bytes) = 0;
  /// Has written `destination` when it returns.
  virtual void download(void* destination, Location source, std::int64_t bytes) = 0;
  /// Between blocks of any kinds, so with `host` memory it is an upload or a download that does not
  /// block. One of them may belong to a device that this one has connected to.
  virtual void copy(Location destination, Location source, std::int64_t bytes) = 0;

  // As the three above. Where the driver has no such call, each row is a copy of its own.
  virtual void upload_rows(Location destination, const void* source, const Rectangle& shape) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      upload({destination.block, destination.offset + (row * shape.destination_pitch)},
             static_cast<const std::byte*>(source) + (row * shape.source_pitch), shape.row_bytes);
    }
  }
  virtual void download_rows(void* destination, Location source, const Rectangle& shape) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      download(static_cast<std::byte*>(destination) + (row * shape.destination_pitch),
               {source.block, source.offset + (row * shape.source_pitch)}, shape.row_bytes);
    }
  }
  virtual void copy_rows(Location destination, Location source, const Rectangle& shape) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      copy({destination.block, destination.offset + (row * shape.destination_pitch)},
           {source.block, source.offset + (row * shape.source_pitch)}, shape.row_bytes);
    }
  }

  /// Repeats a pattern, whose size is a power of two up to `widest_fill` that divides `bytes`, the
  /// offset and the block's alignment.
  virtual void fill(Location /*destination*/, std::span<const std::byte> /*pattern*/,
                    std::int64_t /*bytes*/) {
    lacks("fills");
  }

  virtual void launch(const Kernel& kernel, codegen::Grid grid, std::span<const Location> buffers,
                      std::span<const std::uint64_t> scalars) = 0;
  /// Launches a user's own source. Throws `ValueError`, and queues nothing, if the geometry is over
  /// the kernel's limits or the driver can tell that the arguments do not fit its parameters.
  virtual void launch_native(const Kernel& /*kernel*/, const Geometry& /*geometry*/,
                             std::span<const Argument> /*arguments*/) {
    lacks("native source");
  }

  /// Queues a copy of contiguous floats into a new texture, within `largest_textures`. Another
  /// queue must wait for that before it uses the texture.
  virtual std::unique_ptr<Texture> create_texture(Location /*source*/,
                                                  const TextureFormat& /*format*/) {
    lacks("texture hardware");
  }

  /// Marks the end of the work queued so far, others' on the `native` handle included. Like `wait`,
  /// it does not block the caller.
  virtual std::unique_ptr<Event> record() = 0;
  /// Holds later work back until an event, of any device of this backend, has passed.
  virtual void wait(const Event& event) = 0;
  virtual void synchronize() = 0;

  /// A `CUstream` or a `cl_command_queue`, for use on this thread.
  virtual void* native() const { return nullptr; }
};

struct NativeDevice {
  void* context = nullptr;   ///< A `CUcontext` or a `cl_context`.
  std::intptr_t device = 0;  ///< A `CUdevice` or a `cl_device_id`.
};

/// Acquires driver resources on first use, so that listing devices is cheap.
class Device : public Object {
 public:
  virtual const Description& description() const = 0;

  /// From 1 to `largest_allocation` bytes, or null if there is no room.
  virtual std::unique_ptr<Block> allocate(std::int64_t bytes, Kind kind) = 0;

  /// Nothing unless the address is in this device's memory. All addresses are the CPU's, and OpenCL
  /// knows only those in its own blocks.
  virtual std::optional<Allocation> identify(const void* /*address*/) { return std::nullopt; }
  // The next three borrow memory, which must outlive the block. They throw `ValueError` if they
  // cannot, and take no empty range.
  /// A range in one allocation. OpenCL takes one that it does not know for the user's own SVM.
  virtual std::unique_ptr<Block> adopt(void* /*address*/, std::int64_t /*bytes*/) {
    lacks("addresses");
  }
  /// The first bytes of a `cl_mem` of this device's context, as `device` memory.
  virtual std::unique_ptr<Block> adopt_buffer(void* /*handle*/, std::int64_t /*bytes*/) {
    lacks("OpenCL buffers");
  }
  /// Any memory of the host, which `map` then gives back. Ranges may overlap, though on OpenCL only
  /// by lying in an earlier one. The device's writes are in it after `map`, and after the block.
  virtual std::unique_ptr<Block> share(void* /*host*/, std::int64_t /*bytes*/,
                                       bool /*is_writable*/) {
    lacks("access to the host's memory");
  }

  /// Whether this device's queues can copy to and from another's blocks without the host's help.
  /// The other may be of any backend. It starts neither device.
  virtual bool can_connect(const Device& /*other*/) const { return false; }
  /// Sets that up, in the first call for a pair. False also if the driver has too many such pairs.
  virtual bool connect(Device& /*other*/) { return false; }

  /// Also gives what `load` needs, unless `binary` is null. It is left empty if there is none.
  virtual std::unique_ptr<Kernel> compile(const codegen::Source& source, std::string* binary) = 0;
  /// Throws `DeviceError` if the device refuses the binary.
  virtual std::unique_ptr<Kernel> load(const codegen::Source& source, std::string_view binary) = 0;

  virtual std::unique_ptr<Queue> create_queue() = 0;
  /// Uses a `CUstream`, which must outlive the queue, or retains a `cl_command_queue`. Throws
  /// `ValueError` if it is another context's, or runs out of order. Its end does not wait.
  virtual std::unique_ptr<Queue> borrow_queue(void* /*handle*/) { lacks("native streams"); }

  /// Throws, naming the first cause, if a fault or a fork has ended the device's use.
  virtual void check_usable() {}

  virtual NativeDevice native() { return {}; }
  /// Calls `work` with the device's context current on this thread, as CUDA's libraries need.
  virtual void with_context(const std::function<void()>& work) { work(); }
};

struct Backend {
  std::string detail;  ///< What it runs on, for people to read.
  /// At least one, best first.
  std::vector<std::unique_ptr<Device>> devices;
};

/// Raise this with any change to this file, `Source`, `Grid` or `Target`.
inline constexpr std::uint64_t interface_version = 3;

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
