// A device as the engine sees it, and the list of this machine's.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "codegen/source.hpp"
#include "codegen/target.hpp"
#include "runtime/stream.hpp"

namespace kiln::runtime {

/// A kernel that is loaded on a device. It may be dropped while launches of it are still queued.
class Program;

/// Lives until the process ends. Safe from any thread.
class Device {
 public:
  const std::string& id() const;
  const codegen::Target& target() const;

  /// The stream on which this thread's work for the device runs.
  Stream& current_stream();

  /// From the memory cache or the disk cache (`stats().cache_hits`), or else from the compiler
  /// (`stats().compilations`).
  std::shared_ptr<const Program> program(const codegen::Source& source);

  /// The most bytes that the pool may hold: its limit, or else the device's memory. Lock-free.
  std::int64_t memory_limit() const;
};

/// The innermost `DeviceScope`'s device; else `KILN_DEVICE`'s; else the best one.
Device& default_device();

/// Waits for the streams of every device that has been used.
void synchronize_all();

}  // namespace kiln::runtime
