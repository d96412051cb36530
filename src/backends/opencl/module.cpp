// The OpenCL backend: each device has a context of its own, created on first use.
#include <array>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "backends/opencl/api.hpp"
#include "backends/opencl/hardware.hpp"
#include "backends/opencl/kernel.hpp"
#include "backends/opencl/queue.hpp"
#include "core/format.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {
namespace {

class Device final : public backend::Device {
 public:
  explicit Device(Hardware hardware) : hardware_(std::move(hardware)) {}

  const backend::Description& description() const override { return hardware_.description; }

  // Both kinds are aligned for the largest built-in type, which has at least 64 bytes.
  backend::Memory allocate(std::int64_t bytes) override {
    if (hardware_.uses_svm) return clSVMAlloc(context(), CL_MEM_READ_WRITE, bytes, 0);
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
        status == CL_OUT_OF_HOST_MEMORY) {
      return nullptr;
    }
    check(status, "clCreateBuffer");
    return buffer;
  }

  // clSVMFree does not wait for queued work, but the runtime has.
  void free(backend::Memory memory, std::int64_t /*bytes*/) noexcept override {
    if (is_forked()) return;
    if (hardware_.uses_svm) {
      clSVMFree(context_.get(), memory);
    } else {
      clReleaseMemObject(static_cast<cl_mem>(memory));
    }
  }

  std::unique_ptr<backend::Kernel> compile(const codegen::Source& source,
                                           std::string* binary) override {
    auto kernel =
        std::make_unique<Kernel>(hardware_, program_from_source(context(), source.text), source);
    if (binary != nullptr) *binary = kernel->binary();
    return kernel;
  }

  std::unique_ptr<backend::Kernel> load(const codegen::Source& source,
                                        std::string_view binary) override {
    return std::make_unique<Kernel>(
        hardware_, program_from_binary(context(), hardware_.device, binary), source);
  }

  std::unique_ptr<backend::Queue> create_queue() override {
    return std::make_unique<Queue>(hardware_, context());
  }

 private:
  cl_context context() {
    check_not_forked();
    const std::scoped_lock lock(mutex_);
    if (!context_) {
      const std::array<cl_context_properties, 3> properties{
          CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(hardware_.platform), 0};
      cl_int status = CL_SUCCESS;
      context_.reset(
          clCreateContext(properties.data(), 1, &hardware_.device, nullptr, nullptr, &status));
      check(status, "clCreateContext");
    }
    return context_.get();
  }

  Hardware hardware_;
  std::mutex mutex_;
  ContextHandle context_;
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
