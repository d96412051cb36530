// The backends of this machine and their devices, each loaded when it is first needed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/gate.hpp"
#include "kiln/device.hpp"
#include "runtime/backend.hpp"
#include "runtime/device.hpp"
#include "runtime/disk_cache.hpp"

namespace kiln::runtime {

/// Safe from any thread. A backend that fails to open stays off, and the others are unaffected.
class Registry {
 public:
  /// Opens the backend of that name, or throws the reason why not.
  using Opener = std::function<backend::Backend(std::string_view name)>;

  /// Knows `cpu`, and before it the other backends, in order of preference for their GPUs. Their
  /// names must outlive it.
  Registry(const std::vector<std::string_view>& others, Opener opener, DiskCache disk);

  /// The process's own, which opens the installed modules. It is never destroyed, so that static
  /// arrays can be.
  static Registry& instance();

  /// Opens only the backend that the id names, unless it has to report that there is no such
  /// device. The message starts with `operation`.
  Device& find(std::string_view id, std::string_view operation = "device");

  /// The first GPU, else `cpu`. Another backend's view of the CPU must be asked for by name.
  Device& best();

  /// GPUs, then `cpu`, then the rest.
  std::vector<Device*> devices();
  /// Opens no backend.
  std::vector<Device*> opened_devices() const;

  std::vector<BackendStatus> statuses();

  const DiskCache& disk_cache() const { return disk_; }

 private:
  struct Slot {
    std::string_view name;
    gate::Mutex mutex;
    std::atomic<bool> opened = false;  ///< Once set, the rest never changes.
    std::string detail;
    std::vector<std::unique_ptr<Device>> devices;
  };

  Slot& open(Slot& slot);
  std::string describe_choices();

  Opener opener_;
  DiskCache disk_;
  std::vector<Slot> slots_;
};

}  // namespace kiln::runtime
