// The OpenCL backend: each device has a context of its own, created on first use.
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "backends/opencl/api.hpp"
#include "backends/opencl/block.hpp"
#include "backends/opencl/context.hpp"
#include "backends/opencl/hardware.hpp"
#include "backends/opencl/kernel.hpp"
#include "backends/opencl/queue.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {
namespace {

class Device final : public backend::Device {
 public:
  explicit Device(Hardware hardware) : context_(std::move(hardware)) {}

  const backend::Description& description() const override {
    return context_.hardware().description;
  }

  std::unique_ptr<backend::Block> allocate(std::int64_t bytes, backend::Kind kind) override {
    return allocate_block(context_, bytes, kind);
  }

  std::optional<backend::Allocation> identify(const void* address) override {
    const auto storage = context_.allocations.find(address, 1);
    if (!storage) return std::nullopt;
    return backend::Allocation{storage->kind(), storage->svm(), storage->bytes()};
  }
  std::unique_ptr<backend::Block> adopt(void* address, std::int64_t bytes) override {
    return adopt_address(context_, address, bytes);
  }
  std::unique_ptr<backend::Block> adopt_buffer(void* handle, std::int64_t bytes) override {
    return opencl::adopt_buffer(context_, static_cast<cl_mem>(handle), bytes);
  }
  std::unique_ptr<backend::Block> share(void* host, std::int64_t bytes, bool is_writable) override {
    return share_host_memory(context_, host, bytes, is_writable);
  }

  std::unique_ptr<backend::Kernel> compile(const codegen::Source& source,
                                           std::string* binary) override {
    auto kernel = std::make_unique<Kernel>(context_, source);
    if (binary != nullptr) *binary = kernel->binary();
    return kernel;
  }

  std::unique_ptr<backend::Kernel> load(const codegen::Source& source,
                                        std::string_view binary) override {
    return std::make_unique<Kernel>(context_, source, binary);
  }

  std::unique_ptr<backend::Queue> create_queue() override {
    return std::make_unique<Queue>(context_, context_.create_queue());
  }
  std::unique_ptr<backend::Queue> borrow_queue(void* handle) override {
    return std::make_unique<Queue>(context_,
                                   context_.retain_queue(static_cast<cl_command_queue>(handle)));
  }

  void check_usable() override { check_not_forked(); }

  backend::NativeDevice native() override {
    return {context_.handle(), reinterpret_cast<std::intptr_t>(context_.hardware().device)};
  }

 private:
  Context context_;
};

backend::Backend open() {
  backend::Backend result;
  std::set<cl_platform_id> platforms;
  for (Hardware& hardware : find_hardware()) {
    if (platforms.insert(hardware.platform).second) {
      result.detail += (result.detail.empty() ? "" : ", ") + hardware.platform_name;
    }
    result.devices.push_back(std::make_unique<Device>(std::move(hardware)));
  }
  return result;
}

}  // namespace
}  // namespace kiln::opencl

extern "C" KILN_API const kiln::backend::Module kiln_backend_module{kiln::backend::abi,
                                                                    kiln::opencl::open};
