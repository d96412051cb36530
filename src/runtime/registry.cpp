// Opens backends on demand, names their devices and ranks them.
#include "runtime/registry.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "core/format.hpp"
#include "runtime/activity.hpp"
#include "runtime/module_loader.hpp"

namespace kiln::runtime {
namespace {

/// The backend, and its one device, which has no number.
constexpr std::string_view host = "cpu";

int rank(const Device* device) {
  if (device->description().is_gpu) return 0;
  return device->id() == host ? 1 : 2;
}

}  // namespace

Registry::Registry(const std::vector<std::string_view>& others, Opener opener, DiskCache disk)
    : opener_(std::move(opener)), disk_(std::move(disk)), slots_(others.size() + 1) {
  for (std::size_t i = 0; i < others.size(); ++i) slots_[i].name = others[i];
  slots_.back().name = host;
}

Registry& Registry::instance() {
  return gate::made_once([] {
    // The build names the folders of src/backends, so a new one needs no change here.
    return new Registry(
        {KILN_OTHER_BACKENDS},
        [](std::string_view name) { return open_backend(name, module_directories()); },
        DiskCache::from_environment());
  });
}

Registry::Slot& Registry::open(Slot& slot) {
  if (slot.opened) return slot;
  const std::scoped_lock lock(slot.mutex);
  if (slot.opened) return slot;
  const ActivitySpan span({"backend", slot.name});
  try {
    backend::Backend backend = opener_(slot.name);
    slot.detail = std::move(backend.detail);
    for (auto& driver : backend.devices) {
      std::string id(slot.name);
      if (slot.name != host) id += fmt::format(":{}", slot.devices.size());
      slot.devices.push_back(std::make_unique<Device>(std::move(id), std::move(driver), disk_));
    }
  } catch (const std::bad_alloc&) {
    slot.devices.clear();
    throw;  // It may open next time.
  } catch (const std::exception& error) {
    slot.devices.clear();
    slot.detail = error.what();
  }
  gate::precede_other_handlers();
  slot.opened = true;
  return slot;
}

Device& Registry::find(std::string_view id, std::string_view operation) {
  for (Slot& slot : slots_) {
    if (slot.name != id.substr(0, id.find(':'))) continue;
    for (const auto& device : open(slot).devices) {
      if (device->id() == id) return *device;
    }
  }
  fail<DeviceError>("{}: there is no device \"{}\"; {}", operation, id, describe_choices());
}

Device& Registry::best() {
  for (Slot& slot : slots_) {
    for (const auto& device : open(slot).devices) {
      if (device->description().is_gpu || device->id() == host) return *device;
    }
  }
  fail<DeviceError>("default_device: there is no GPU and no \"cpu\"; {}", describe_choices());
}

std::vector<Device*> Registry::devices() {
  for (Slot& slot : slots_) open(slot);
  std::vector<Device*> result;
  for (Device* device : opened_devices()) {
    result.insert(std::ranges::upper_bound(result, rank(device), {}, rank), device);
  }
  return result;
}

std::vector<Device*> Registry::opened_devices() const {
  std::vector<Device*> result;
  for (const Slot& slot : slots_) {
    if (!slot.opened) continue;
    for (const auto& device : slot.devices) result.push_back(device.get());
  }
  return result;
}

std::vector<BackendStatus> Registry::statuses() {
  std::vector<BackendStatus> result;
  for (Slot& slot : slots_) {
    open(slot);
    result.push_back({std::string(slot.name), !slot.devices.empty(), slot.detail});
  }
  return result;
}

std::string Registry::describe_choices() {
  std::string text;
  for (const Device* device : devices()) {
    text += (text.empty() ? "choose from " : ", ") + device->id();
  }
  if (text.empty()) text = "no device is usable";
  for (const BackendStatus& status : statuses()) {
    if (status.available) continue;
    text += fmt::format("; the {} backend is off: {}", status.name, status.detail);
  }
  return text;
}

}  // namespace kiln::runtime
