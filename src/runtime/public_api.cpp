// The public face of the process's registry: devices, the default device, pools and counters.
#include <cstdlib>
#include <utility>

#include "kiln/device.hpp"
#include "kiln/stats.hpp"
#include "runtime/device.hpp"
#include "runtime/registry.hpp"

namespace kiln {
namespace {

using runtime::Registry;

constinit thread_local runtime::Device* scoped_device = nullptr;

runtime::Device& choose_process_default() {
  const char* id = std::getenv("KILN_DEVICE");
  if (id == nullptr || *id == '\0') return Registry::instance().best();
  return Registry::instance().find(id, "KILN_DEVICE");
}

}  // namespace

runtime::Device& runtime::default_device() {
  if (scoped_device != nullptr) return *scoped_device;
  static Device& process_default = choose_process_default();
  return process_default;
}

void runtime::synchronize_all() {
  for (Device* device : Registry::instance().opened_devices()) device->synchronize();
}

void Pool::set_limit(std::optional<std::int64_t> bytes) const { device_->pool().set_limit(bytes); }
std::optional<std::int64_t> Pool::limit() const { return device_->pool().limit(); }
void Pool::trim() const { device_->pool().trim(); }
std::int64_t Pool::used_bytes() const { return device_->pool().usage().used_bytes; }
std::int64_t Pool::cached_bytes() const { return device_->pool().usage().cached_bytes; }

const std::string& Device::id() const { return device_->id(); }
const std::string& Device::name() const { return device_->description().name; }
bool Device::has_float64() const { return device_->target().has_float64; }
std::int64_t Device::memory_bytes() const { return device_->description().memory_bytes; }

std::vector<Device> devices() {
  std::vector<Device> result;
  for (runtime::Device* found : Registry::instance().devices()) result.emplace_back(*found);
  return result;
}

std::vector<BackendStatus> backends() { return Registry::instance().statuses(); }

Device device(std::string_view id) { return Device(Registry::instance().find(id)); }

Device default_device() { return Device(runtime::default_device()); }

DeviceScope::DeviceScope(Device device)
    : previous_(std::exchange(scoped_device, &device.internal())) {}

DeviceScope::~DeviceScope() { scoped_device = previous_; }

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
