// A device as the engine sees it, and the choice of the default one.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "codegen/source.hpp"
#include "codegen/target.hpp"
#include "kiln/stats.hpp"
#include "runtime/backend.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/memory_pool.hpp"
#include "runtime/stream.hpp"

namespace kiln::runtime {

class KernelCache;

/// A kernel that is loaded on a device. It may be dropped while launches of it are still queued.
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

  /// The stream on which this thread's work for the device runs.
  Stream& current_stream() {
    Stream* stream = default_stream_.load(std::memory_order_acquire);
    return stream != nullptr ? *stream : create_default_stream();
  }

  /// Another stream, which lives as long as the device.
  Stream& create_stream();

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

 private:
  friend class Stream;
  friend void runtime::synchronize(Buffer& buffer);

  Stream& create_default_stream();
  std::vector<Stream*> streams() const;

  std::string id_;
  std::unique_ptr<backend::Device> driver_;
  const backend::Description& description_;
  std::unique_ptr<KernelCache> kernels_;

  /// Guards the positions of the streams, and the buffers' records of them.
  std::mutex ordering_mutex_;
  mutable std::mutex streams_mutex_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::atomic<Stream*> default_stream_ = nullptr;

  MemoryPool pool_;  ///< Last, because freeing its blocks waits for the streams.
};

/// The innermost `DeviceScope`'s device; else `KILN_DEVICE`'s; else the best one.
Device& default_device();

/// Waits for the streams of every device that has been used.
void synchronize_all();

}  // namespace kiln::runtime
