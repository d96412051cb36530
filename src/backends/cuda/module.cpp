// The CUDA backend: each device uses its primary context, retained on first use.
#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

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

  backend::Memory allocate(std::int64_t bytes) override {
    Context& owner = *context();
    const Context::Scope scope(owner);
    CUdeviceptr address = 0;
    const CUresult status = owner.driver().allocate.call(&address, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    owner.check(status, owner.driver().allocate.name);
    return reinterpret_cast<backend::Memory>(address);
  }

  // cuMemFree need not wait for queued work, but the runtime has.
  void free(backend::Memory memory, std::int64_t /*bytes*/) noexcept override {
    context_->release(context_->driver().free, reinterpret_cast<CUdeviceptr>(memory));
  }

  std::unique_ptr<backend::Kernel> compile(const codegen::Source& source,
                                           std::string* binary) override {
    context()->check_usable();
    std::string image = compiler_->compile(source.text, recipe_);
    auto kernel = std::make_unique<Kernel>(context(), image, source.group_size);
    if (binary != nullptr) *binary = std::move(image);
    return kernel;
  }

  // The driver is given no size, and the copy aligns and terminates what it reads.
  std::unique_ptr<backend::Kernel> load(const codegen::Source& source,
                                        std::string_view binary) override {
    return std::make_unique<Kernel>(context(), std::string(binary), source.group_size);
  }

  std::unique_ptr<backend::Queue> create_queue() override {
    return std::make_unique<Queue>(context());
  }

 private:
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
