// The state of the simulated machine, and the frame in which every call of the driver runs.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/failure.hpp"
#include "driver/stream.hpp"
#include "execution/host_compiler.hpp"
#include "execution/memory.hpp"
#include "execution/texture.hpp"

namespace kiln::simulator {

/// What a device can do.
struct Model {
  int architecture;  ///< 90 for compute capability 9.0.
  int multiprocessors;
  std::size_t memory_bytes;
  int shared_bytes_opt_in;
  bool has_pools;
  bool has_peers;  ///< With every other device that has.
  bool reaches_pageable_memory;
  /// Whether the host may touch managed memory while kernels run.
  bool shares_managed_memory;
};

inline constexpr int max_block_threads = 1024;
inline constexpr int max_block_depth = 64;
inline constexpr int max_grid_width = 0x7FFFFFFF;
inline constexpr int max_grid_height = 65535;
inline constexpr int default_shared_bytes = 48 << 10;
inline constexpr std::size_t max_pitch = 0x7FFFFFFF;
/// Of each axis, by the number of axes.
inline constexpr std::array<std::size_t, 3> max_texture_extents{131072, 65536, 16384};

struct Pool {
  DeviceSet users = 0;
  std::uint64_t release_threshold = 0;
  std::uint64_t used_bytes = 0;
};

/// A device with its primary context, the only kind there is.
struct Device {
  int ordinal;
  const Model* model;
  int references = 0;
  DeviceSet users = 0;  ///< Of the memory that comes from no pool.
  Pool pool;
  std::size_t used_bytes = 0;
  int unfinished_launches = 0;
  std::shared_ptr<Stream> legacy_stream;
  std::map<std::uint64_t, std::shared_ptr<Stream>> thread_streams;
  /// Oldest first, with those that were destroyed while they had work.
  std::vector<std::shared_ptr<Stream>> streams;

  DeviceSet bit() const { return DeviceSet{1} << ordinal; }
  CUcontext context() { return reinterpret_cast<CUcontext>(this); }
};

struct Event {
  Device* device;
  bool is_timed;
  Point recorded;
  /// When the latest record was reached, in milliseconds.
  std::shared_ptr<double> time;
};

struct Module {
  Device* device;
  std::map<std::string, HostKernel> kernels;
  std::map<std::string, CUfunction> functions;
};

struct Function {
  Device* device;
  const HostKernel* kernel;
  int architecture;
  int max_dynamic_shared_bytes;
};

struct Array {
  Device* device;
  std::shared_ptr<Texels> texels;
};

/// Objects by handle. No handle is ever used again, so a stale one is always refused.
template <class Handle, class Object>
class Handles {
 public:
  Handle add(Object object) {
    auto* handle = reinterpret_cast<Handle>(next_ += 16);
    objects_[handle] = std::make_shared<Object>(std::move(object));
    return handle;
  }

  const std::shared_ptr<Object>& at(Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), "the handle is unknown, or its object is destroyed",
            CUDA_ERROR_INVALID_HANDLE);
    return found->second;
  }

  bool contains(Handle handle) const { return objects_.contains(handle); }
  std::int64_t size() const { return std::ssize(objects_); }
  void erase(Handle handle) { objects_.erase(handle); }
  void erase_all_of(const Device& device) {
    std::erase_if(objects_, [&](const auto& entry) { return entry.second->device == &device; });
  }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
  std::uintptr_t next_ = sizeof(Object) << 32U;
};

struct Machine {
  std::vector<Device> devices;  ///< Empty before `cuInit`, and fixed after it.
  Handles<CUstream, Stream> streams;
  Handles<CUevent, Event> events;
  Handles<CUmodule, Module> modules;
  Handles<CUfunction, Function> functions;
  Handles<CUarray, Array> arrays;
  /// Those that the program has not yet asked to free.
  std::map<std::uintptr_t, Allocation*> allocations;
  CUresult sticky_error = CUDA_SUCCESS;
  std::string sticky_reason;
};

/// For use inside `call`.
Machine& machine();

/// What must hold before a call's body runs. Each includes those before it.
enum class Needs : std::uint8_t { nothing, initialization, health, context };

/// Runs the body of an entry point under the driver's one lock, and turns a `Failure` into a
/// result.
CUresult call(const char* name, Needs needs, const std::function<void()>& body);

/// KILN_SIMULATOR_DRIVER_VERSION, or else that of the headers.
int driver_version();

Device& device_at(CUdevice ordinal);
/// Fails unless the context is active.
Device& device_of(CUcontext context);
Device& current_device();
/// Fails unless the device's context is current.
void require_current(const Device* device);

/// A stream of the current context.
std::shared_ptr<Stream> stream_of(CUstream handle);

/// Counts launches as they are queued and as they end, since one may keep the host from managed
/// memory.
void count_launches(Device& device, int change);

/// Frees all that the device's context holds.
void free_allocations_of(Device& device);

}  // namespace kiln::simulator
