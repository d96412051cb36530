// A device as the engine sees it, and the choice of the default one.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "codegen/source.hpp"
#include "codegen/target.hpp"
#include "core/gate.hpp"
#include "kiln/stats.hpp"
#include "runtime/address_table.hpp"
#include "runtime/backend.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/memory_pool.hpp"
#include "runtime/ordering.hpp"
#include "runtime/staging.hpp"
#include "runtime/stream.hpp"

namespace kiln::runtime {

class KernelCache;
class Program;

/// Those of the registry live until the process ends. Safe from any thread.
class Device {
 public:
  Device(std::string id, std::unique_ptr<backend::Device> driver, DiskCache disk);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const std::string& id() const { return id_; }
  const backend::Description& description() const { return description_; }
  const codegen::Target& target() const { return description_.target; }

  bool supports(Memory kind) const {
    return kind == Memory::unified ? description_.has_unified_memory : kind <= Memory::host;
  }
  /// Throws `DeviceError` unless it does.
  void check_supports(std::string_view operation, Memory kind) const {
    if (!supports(kind)) refuse(operation, kind);
  }
  bool has_pointers() const { return description_.has_addresses; }
  /// Whether copies from the other can go directly.
  bool has_peer_access(const Device& other) const {
    return this == &other || driver_->can_connect(*other.driver_);
  }
  backend::NativeDevice native() { return driver_->native(); }

  /// The stream on which this thread's work for the device runs.
  Stream& current_stream();

  /// Waits for all of its streams.
  void synchronize();

  /// From the memory cache or the disk cache (`stats().cache_hits`), or else from the compiler
  /// (`stats().compilations`).
  std::shared_ptr<const Program> program(const codegen::Source& source);

  /// For programs that a cache further up has kept, and so did not ask for again.
  void count_cache_hits(std::int64_t count);

  MemoryPool& pool() { return pool_; }

  /// The most bytes that the pool may hold: its limit, or else the device's memory. Lock-free.
  std::int64_t memory_limit() const { return pool_.budget(); }

  /// This device's share of `kiln::stats()`.
  Stats stats() const;

  // For the runtime's own use.
  backend::Device& driver() const { return *driver_; }
  Ordering& ordering() { return ordering_; }
  AddressTable& addresses() { return addresses_; }
  Staging& staging() { return staging_; }
  void count_launch() { launches_.fetch_add(1, std::memory_order_relaxed); }

 private:
  Stream& create_default_stream();
  [[noreturn]] void refuse(std::string_view operation, Memory kind) const;

  std::string id_;
  std::unique_ptr<backend::Device> driver_;
  const backend::Description& description_;
  std::unique_ptr<KernelCache> kernels_;
  std::atomic<std::int64_t> launches_ = 0;

  Ordering ordering_;
  gate::Mutex stream_mutex_;
  StreamPtr own_stream_;
  std::atomic<Stream*> default_stream_ = nullptr;  ///< The same, to be read without the lock.

  // Last, because freeing their blocks waits for the streams.
  AddressTable addresses_;
  Staging staging_;
  MemoryPool pool_;
};

/// The innermost `DeviceScope`'s device; else `KILN_DEVICE`'s; else the best one.
Device& default_device();

/// Waits for the streams of every device that has been used.
void synchronize_all();

/// Tries to free some of a device's memory, and tells whether it has.
using PressureHandler = bool (*)(Device& device);

/// Sets what an allocation by hand calls, with no lock held, before it throws `OutOfMemory`.
void set_pressure_handler(PressureHandler handler);

}  // namespace kiln::runtime
