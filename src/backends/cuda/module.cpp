// The CUDA backend: each device uses its primary context, retained on first use.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "backends/cuda/block.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/context.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/hardware.hpp"
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/queue.hpp"
#include "core/format.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {
namespace {

class Device final : public backend::Device {
 public:
  Device(std::string id, Hardware hardware, std::shared_ptr<const Compiler> compiler, Recipe recipe)
      : id_(std::move(id)),
        hardware_(std::move(hardware)),
        compiler_(std::move(compiler)),
        recipe_(std::move(recipe)) {
    std::string& key = hardware_.description.compiler;
    key = fmt::format("NVRTC {}\n{}", version_text(compiler_->version()), description().name);
    for (const std::string& option : recipe_.options) key += '\n' + option;
  }

  const backend::Description& description() const override { return hardware_.description; }

  std::unique_ptr<backend::Block> allocate(std::int64_t bytes, backend::Kind kind) override {
    return allocate_block(context(), hardware_, bytes, kind);
  }

  std::optional<backend::Allocation> identify(const void* address) override try {
    return cuda::identify(hardware_, address);
  } catch (const DeviceError&) {
    check_usable();
    throw;
  }
  std::unique_ptr<backend::Block> adopt(void* address, std::int64_t bytes) override {
    return adopt_address(context(), hardware_, address, bytes);
  }
  std::unique_ptr<backend::Block> share(void* host, std::int64_t bytes, bool is_writable) override {
    return share_host_memory(context(), hardware_, host, bytes, is_writable);
  }

  bool can_connect(const backend::Device& other) const override {
    const auto* peer = dynamic_cast<const Device*>(&other);
    return peer != nullptr && are_peers(Driver::instance(), hardware_, peer->hardware_);
  }
  bool connect(backend::Device& other) override {
    if (!can_connect(other)) return false;
    auto& peer = static_cast<Device&>(other);
    return reach(peer) && peer.reach(*this);
  }

  std::unique_ptr<backend::Kernel> compile(const codegen::Source& source,
                                           std::string* binary) override {
    context()->check_usable();
    std::string image = compiler_->compile(source.text, recipe_);
    auto kernel = std::make_unique<Kernel>(context(), image, source, description().limits);
    if (binary != nullptr) *binary = std::move(image);
    return kernel;
  }

  // The driver is given no size, and the copy aligns and terminates what it reads.
  std::unique_ptr<backend::Kernel> load(const codegen::Source& source,
                                        std::string_view binary) override {
    return std::make_unique<Kernel>(context(), std::string(binary), source, description().limits);
  }

  std::unique_ptr<backend::Queue> create_queue() override {
    return std::make_unique<Queue>(context(), hardware_);
  }
  std::unique_ptr<backend::Queue> borrow_queue(void* handle) override {
    return std::make_unique<Queue>(context(), hardware_, static_cast<CUstream>(handle));
  }

  void check_usable() override {
    const std::scoped_lock lock(mutex_);
    if (context_) context_->check_usable();
  }

  backend::NativeDevice native() override { return {context()->handle(), hardware_.device}; }

  void with_context(const std::function<void()>& work) override {
    Context& own = *context();
    const Context::Scope scope(own);
    try {
      work();
    } catch (const DeviceError&) {
      // A library has only its own status for a fault, which the driver can name.
      own.look_for_fault();
      throw;
    }
  }

 private:
  /// Gives this device access to the peer's memory, unless it has too many peers.
  bool reach(Device& peer) {
    const CUdevice other = peer.hardware_.device;
    if (other == hardware_.device) return true;
    const std::scoped_lock lock(peers_mutex_);
    if (const auto known = peers_.find(other); known != peers_.end()) return known->second;
    Context& own = *context();
    const Context::Scope scope(own);
    const CUresult status = own.driver().enable_peer.call(peer.context()->handle(), 0);
    if (status == CUDA_ERROR_TOO_MANY_PEERS) return peers_[other] = false;
    // Another library may have been first.
    if (status != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
      own.check(status, own.driver().enable_peer.name);
    }
    return peers_[other] = true;
  }

  const std::shared_ptr<Context>& context() {
    const std::scoped_lock lock(mutex_);
    if (!context_) context_ = std::make_shared<Context>(Driver::instance(), hardware_.device, id_);
    return context_;
  }

  std::string id_;
  Hardware hardware_;
  std::shared_ptr<const Compiler> compiler_;
  Recipe recipe_;
  std::mutex mutex_;
  std::shared_ptr<Context> context_;  ///< Once set, it never changes.
  std::mutex peers_mutex_;
  std::map<CUdevice, bool> peers_;
};

backend::Backend open() {
  const Driver& driver = Driver::instance();
  std::vector<Hardware> found = find_hardware(driver);
  const int oldest = std::ranges::min_element(found, {}, &Hardware::architecture)->architecture;
  const auto compiler = std::make_shared<const Compiler>(Compiler::find(driver.version, oldest));

  backend::Backend result;
  result.detail = fmt::format("a driver for CUDA {}, NVRTC {}", version_text(driver.version),
                              version_text(compiler->version()));
  for (Hardware& hardware : found) {
    std::optional<Recipe> recipe = compiler->recipe_for(hardware.architecture);
    if (!recipe) {
      result.detail += fmt::format("; {} (sm_{}) is too old for this NVRTC",
                                   hardware.description.name, hardware.architecture);
      continue;
    }
    std::string id = fmt::format("cuda:{}", result.devices.size());
    result.detail += fmt::format("; {} is sm_{}{}", id, hardware.architecture,
                                 recipe->is_ptx ? ", through PTX" : "");
    result.devices.push_back(
        std::make_unique<Device>(std::move(id), std::move(hardware), compiler, std::move(*recipe)));
  }
  if (result.devices.empty()) fail<DeviceError>("no GPU is usable with {}", result.detail);
  return result;
}

}  // namespace
}  // namespace kiln::cuda

extern "C" KILN_API const kiln::backend::Module kiln_backend_module{kiln::backend::abi,
                                                                    kiln::cuda::open};
