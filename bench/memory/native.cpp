// Finds the calls in the driver that kiln has loaded.
#include "native.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

#include "kiln/stream.hpp"

namespace bench {
namespace {

/// A function of a driver's that returns 0 for success. Handles and addresses travel as pointers.
template <class... Parameters>
auto load(const char* library, const char* name) {
  void* driver = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
  void* found = driver == nullptr ? nullptr : dlsym(driver, name);
  if (found == nullptr) throw std::runtime_error(fmt::format("{} has no {}", library, name));
  return [=](Parameters... arguments) {
    if (const int status = reinterpret_cast<int (*)(Parameters...)>(found)(arguments...)) {
      throw std::runtime_error(fmt::format("{} failed with {}", name, status));
    }
  };
}

NativeCalls cpu_calls() {
  const auto copy = [](void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  };
  return {copy, copy, copy, [](void* to, std::uint32_t word, std::size_t bytes) {
            std::memset(to, static_cast<unsigned char>(word), bytes);
          }};
}

NativeCalls opencl_calls(const kiln::Stream& stream) {
  constexpr const char* library = "libOpenCL.so.1";
  const auto finish = load<void*>(library, "clFinish");
  const auto enqueue_copy =
      load<void*, unsigned, void*, const void*, std::size_t, unsigned, void*, void*>(
          library, "clEnqueueSVMMemcpy");
  const auto enqueue_fill =
      load<void*, void*, const void*, std::size_t, std::size_t, unsigned, void*, void*>(
          library, "clEnqueueSVMMemFill");
  const auto copy = [=](void* to, const void* from, std::size_t bytes) {
    enqueue_copy(stream.native(), 1, to, from, bytes, 0, nullptr, nullptr);
  };
  return {copy, copy, copy, [=](void* to, std::uint32_t word, std::size_t bytes) {
            enqueue_fill(stream.native(), to, &word, sizeof(word), bytes, 0, nullptr, nullptr);
            finish(stream.native());
          }};
}

NativeCalls cuda_calls(const kiln::Stream& stream) {
  constexpr const char* library = "libcuda.so.1";
  load<void*>(library, "cuCtxSetCurrent")(stream.device().native_context());
  const auto finish = load<void*>(library, "cuStreamSynchronize");
  const auto enqueue_fill = load<void*, unsigned, std::size_t, void*>(library, "cuMemsetD32Async");
  const auto copy = [&](const char* name) {
    const auto enqueue = load<void*, const void*, std::size_t, void*>(library, name);
    return [=](void* to, const void* from, std::size_t bytes) {
      enqueue(to, from, bytes, stream.native());
      finish(stream.native());
    };
  };
  return {copy("cuMemcpyHtoDAsync_v2"), copy("cuMemcpyDtoHAsync_v2"), copy("cuMemcpyDtoDAsync_v2"),
          [=](void* to, std::uint32_t word, std::size_t bytes) {
            enqueue_fill(to, word, bytes / sizeof(word), stream.native());
            finish(stream.native());
          }};
}

}  // namespace

NativeCalls native_calls(kiln::Device device) {
  if (device.id().starts_with("cuda")) return cuda_calls(kiln::Stream(device));
  if (device.id().starts_with("opencl")) return opencl_calls(kiln::Stream(device));
  return cpu_calls();
}

}  // namespace bench
