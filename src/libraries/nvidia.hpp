// What the modules for NVIDIA's libraries share: finding them at run time, and guarding handles.
#pragma once

#include <cudaTypedefs.h>
#include <library_types.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "backends/cuda/library.hpp"
#include "core/format.hpp"
#include "runtime/library.hpp"

namespace kiln::nvidia {

/// A library that stays loaded, since NVIDIA's keep threads and exit handlers.
class SharedLibrary {
 public:
  /// Throws `DeviceError` without a driver.
  static SharedLibrary driver() {
    SharedLibrary library("libcuda.so.1");
    if (!library.handle_) fail<DeviceError>("no NVIDIA driver is installed");
    return library;
  }

  /// The newest `lib<name>.so.N` that the driver can run, where `version_12` is the N of CUDA 12.
  static SharedLibrary from_toolkit(std::string_view name, int version_12) {
    int driver_version = 0;
    driver().find<PFN_cuDriverGetVersion_v2020>("cuDriverGetVersion")(&driver_version);
    std::string wanted;
    for (const int version : cuda::toolkit_versions) {
      if (version > driver_version / 1000) continue;
      const std::string file = fmt::format("lib{}.so.{}", name, version_12 + version - 12);
      for (const std::string& folder : cuda::toolkit_folders(version)) {
        SharedLibrary library(folder + file);
        if (library.handle_) return library;
      }
      wanted += (wanted.empty() ? "" : " or ") + file;
    }
    if (wanted.empty()) fail<DeviceError>("the NVIDIA driver is older than CUDA 12");
    fail<DeviceError>(
        "{} does not load; install the CUDA toolkit, or name it in CUDA_HOME or LD_LIBRARY_PATH",
        wanted);
  }

  /// Throws `DeviceError` if the library lacks it.
  template <class Pointer>
  Pointer find(const char* symbol) const {
    const auto function = cuda::find_symbol<Pointer>(handle_, symbol);
    if (function == nullptr) fail<DeviceError>("{} lacks {}", path_, symbol);
    return function;
  }

 private:
  explicit SharedLibrary(std::string path)
      : path_(std::move(path)), handle_(cuda::open_library(path_)) {}

  std::string path_;
  cuda::Library handle_;
};

/// One `Session` for each context, which threads and streams take turns to use.
template <class Session>
class PerContext {
 public:
  /// Calls `work(session)`. The first call in a context makes its session from `argument`.
  template <class Argument, class Work>
  auto with(const library::Queue& queue, const Argument& argument, const Work& work) {
    std::unique_lock map_lock(mutex_);
    Slot& slot = slots_[queue.context];
    map_lock.unlock();
    const std::scoped_lock lock(slot.mutex);
    if (!slot.session) slot.session = std::make_unique<Session>(argument);
    return work(*slot.session);
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Session> session;
  };

  std::mutex mutex_;
  std::map<void*, Slot> slots_;
};

/// Of a floating-point or complex type.
inline cudaDataType data_type(DType type) {
  switch (type) {
    case DType::float16: return CUDA_R_16F;
    case DType::bfloat16: return CUDA_R_16BF;
    case DType::float32: return CUDA_R_32F;
    case DType::float64: return CUDA_R_64F;
    case DType::complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

/// "12.4.1", from a library's `GetProperty` function.
template <class Status>
std::string version_of(Status (*get_property)(libraryPropertyType, int*)) {
  const auto part = [&](libraryPropertyType property) {
    int number = 0;
    get_property(property, &number);
    return number;
  };
  return fmt::format("{}.{}.{}", part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL));
}

}  // namespace kiln::nvidia

/// Declares a member that holds a function of the member `library`, with its header's type.
#define KILN_NVIDIA_FUNCTION(member, symbol) \
  decltype(&(symbol)) member = library.find<decltype(&(symbol))>(#symbol)
