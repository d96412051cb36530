// A device's context, and the memory in it that can be found by address.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "backends/opencl/api.hpp"
#include "backends/opencl/hardware.hpp"

namespace kiln::opencl {

class Storage;

/// Storage by its range of addresses, no two of which overlap. Safe from any thread.
class Directory {
 public:
  void add(const void* start, std::int64_t bytes, const std::shared_ptr<Storage>& storage);
  /// For a storage's destructor. It does nothing if the storage was never added.
  void remove(const void* start) noexcept;
  /// Some storage that overlaps the range, or null.
  std::shared_ptr<Storage> find(const void* start, std::int64_t bytes) const;

 private:
  struct Entry {
    std::uintptr_t end;
    std::weak_ptr<Storage> storage;
  };

  mutable std::mutex mutex_;
  std::map<std::uintptr_t, Entry> entries_;
};

/// Creates the driver's context on first use. Safe from any thread.
class Context {
 public:
  explicit Context(Hardware hardware) : hardware_(std::move(hardware)) {}

  const Hardware& hardware() const { return hardware_; }
  /// Like all that follow, it throws in a forked process.
  cl_context handle();
  /// For maps and unmaps, which so wait for no other work.
  cl_command_queue mapping_queue();

  /// For normalised coordinates. It lives as long as the context, because PoCL does not keep a
  /// sampler for the launches that use it.
  cl_sampler sampler(cl_addressing_mode edge, cl_filter_mode filter);

  QueueHandle create_queue();
  /// Throws `ValueError` unless the queue is of this context, and runs in order.
  QueueHandle retain_queue(cl_command_queue queue);

  Directory allocations;     ///< Of shared virtual memory.
  Directory host_ranges;     ///< Those that buffers stand on.
  std::mutex sharing_mutex;  ///< Held from looking for a host range until it is added.

 private:
  Hardware hardware_;
  std::mutex context_mutex_;
  ContextHandle context_;
  std::mutex objects_mutex_;
  QueueHandle mapping_queue_;
  std::map<std::pair<cl_addressing_mode, cl_filter_mode>, SamplerHandle> samplers_;
};

}  // namespace kiln::opencl
