// The public face of the process's registry: devices, the default device, pools and counters.
#include <malloc.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "core/format.hpp"
#include "kiln/device.hpp"
#include "kiln/stats.hpp"
#include "runtime/device.hpp"
#include "runtime/registry.hpp"

namespace kiln {
namespace {

using runtime::Registry;

constinit std::atomic<runtime::Device*> preferred_device = nullptr;
constinit thread_local runtime::Device* scoped_device = nullptr;
constinit thread_local std::optional<Memory> scoped_memory;

Memory choose_process_memory() {
  const char* setting = std::getenv("KILN_MEMORY");
  if (setting == nullptr || *setting == '\0') return Memory::device;
  for (const Memory kind : {Memory::device, Memory::unified, Memory::host}) {
    if (name(kind) == setting) return kind;
  }
  fail<ValueError>(R"(KILN_MEMORY is "{}", not "device", "unified" or "host")", setting);
}

/// An enum can hold any number, and kinds index arrays.
Memory checked(const char* operation, Memory kind) {
  if (kind > Memory::host) {
    fail<ValueError>("{}: {} is no kind of memory", operation, static_cast<int>(kind));
  }
  return kind;
}

runtime::Device& choose_process_default() {
  const char* id = std::getenv("KILN_DEVICE");
  if (id == nullptr || *id == '\0') return Registry::instance().best();
  return Registry::instance().find(id, "KILN_DEVICE");
}

}  // namespace

runtime::Device& runtime::default_device() {
  if (scoped_device != nullptr) return *scoped_device;
  if (Device* const preferred = preferred_device) return *preferred;
  return gate::made_once([] { return &choose_process_default(); });
}

void runtime::synchronize_all() {
  for (Device* device : Registry::instance().opened_devices()) device->synchronize();
}

void Pool::set_limit(std::optional<std::int64_t> bytes) const { device_->pool().set_limit(bytes); }
std::optional<std::int64_t> Pool::limit() const { return device_->pool().limit(); }

void Pool::trim() const {
  device_->pool().trim();
  device_->staging().trim();
#ifdef __GLIBC__
  // Small blocks of the host's memory come from the heap, which would keep their pages.
  if (!device_->description().is_gpu) malloc_trim(0);
#endif
}

std::int64_t Pool::used_bytes(std::optional<Memory> kind) const {
  const auto usage = device_->pool().usage();
  if (!kind) return usage.used_bytes;
  return usage.used_by_kind[static_cast<int>(checked("used_bytes", *kind))];
}

std::int64_t Pool::cached_bytes(std::optional<Memory> kind) const {
  const auto usage = device_->pool().usage();
  if (!kind) return usage.cached_bytes;
  return usage.cached_by_kind[static_cast<int>(checked("cached_bytes", *kind))];
}

std::int64_t Pool::peak_bytes() const { return device_->pool().usage().peak_bytes; }
void Pool::reset_peak() const { device_->pool().reset_peak(); }

void Pool::set_allocator(std::shared_ptr<Allocator> allocator) const {
  set_allocator(std::move(allocator), Memory::device);
}

void Pool::set_allocator(std::shared_ptr<Allocator> allocator, Memory kind) const {
  device_->pool().set_allocator(std::move(allocator), checked("set_allocator", kind));
}

const std::string& Device::id() const { return device_->id(); }
const std::string& Device::name() const { return device_->description().name; }
bool Device::has_float64() const { return device_->target().has_float64; }
std::int64_t Device::memory_bytes() const { return device_->description().memory_bytes; }
bool Device::supports(Memory kind) const { return device_->supports(kind); }
bool Device::has_pointers() const { return device_->has_pointers(); }
bool Device::has_pageable_access() const { return device_->description().reaches_host_memory; }
bool Device::has_peer_access(Device other) const {
  return device_->has_peer_access(*other.device_);
}
void* Device::native_handle() const { return reinterpret_cast<void*>(device_->native().device); }
void* Device::context_handle() const { return device_->native().context; }

void Device::synchronize() const {
  device_->driver().check_usable();
  device_->synchronize();
}

std::vector<Device> devices() {
  std::vector<Device> result;
  for (runtime::Device* found : Registry::instance().devices()) result.emplace_back(*found);
  return result;
}

std::vector<BackendStatus> backends() { return Registry::instance().statuses(); }

KernelCacheStatus kernel_cache() {
  const runtime::DiskCache& disk = Registry::instance().disk_cache();
  const std::optional<std::string> obstacle = disk.obstacle();
  return {!obstacle, obstacle.value_or(disk.directory())};
}

Device device(std::string_view id) { return Device(Registry::instance().find(id)); }

Device default_device() { return Device(runtime::default_device()); }

void prefer_device(Device device) {
  const char* id = std::getenv("KILN_DEVICE");
  if (id == nullptr || *id == '\0') preferred_device = &device.internal();
}

DeviceScope::DeviceScope(Device device)
    : previous_(std::exchange(scoped_device, &device.internal())) {}

DeviceScope::~DeviceScope() { scoped_device = previous_; }

std::string_view name(Memory kind) {
  constexpr std::array<std::string_view, 3> names{"device", "unified", "host"};
  return kind <= Memory::host ? names[static_cast<int>(kind)] : "unknown";
}

Memory default_memory() {
  if (scoped_memory) return *scoped_memory;
  return gate::made_once([] { return new Memory(choose_process_memory()); });
}

MemoryScope::MemoryScope(Memory kind)
    : previous_(std::exchange(scoped_memory, checked("MemoryScope", kind))) {}

MemoryScope::~MemoryScope() { scoped_memory = previous_; }

Stats stats() {
  Stats total;
  for (const runtime::Device* opened : Registry::instance().opened_devices()) {
    const Stats part = opened->stats();
    total.launches += part.launches;
    total.compilations += part.compilations;
    total.cache_hits += part.cache_hits;
    total.allocations += part.allocations;
    total.allocated_bytes += part.allocated_bytes;
  }
  return total;
}

}  // namespace kiln
