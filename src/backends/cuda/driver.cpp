// Loads and initialises libcuda, or says why it cannot be used.
#include "backends/cuda/driver.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>

#include "core/format.hpp"

namespace kiln::cuda {
namespace {

constexpr int oldest_version = 12000;

std::atomic<bool> forked = false;
std::atomic<bool> exiting = false;

[[noreturn]] void fail_for_stub() {
  fail<DeviceError>(
      "libcuda.so.1 is the toolkit's stub, not a driver; take its folder off LD_LIBRARY_PATH");
}

int query_version(const Library& library) {
  const auto query = find_symbol<PFN_cuDriverGetVersion_v2020>(library, "cuDriverGetVersion");
  if (query == nullptr) fail<DeviceError>("libcuda.so.1 is not a CUDA driver");
  int version = 0;
  const CUresult status = query(&version);
  if (status == CUDA_ERROR_STUB_LIBRARY) fail_for_stub();
  if (status != CUDA_SUCCESS) {
    fail<DeviceError>("cuDriverGetVersion failed with error {}", static_cast<int>(status));
  }
  if (version < oldest_version) {
    fail<DeviceError>("the driver supports CUDA {}, and kiln needs {}; update the NVIDIA driver",
                      version_text(version), version_text(oldest_version));
  }
  return version;
}

void find_functions(Driver& driver) {
  const auto look_up =
      find_symbol<PFN_cuGetProcAddress_v12000>(driver.library, "cuGetProcAddress_v2");
  if (look_up == nullptr) fail<DeviceError>("the driver lacks cuGetProcAddress_v2");
  const auto find = [&]<class Pointer>(Function<Pointer>& function, int version) {
    void* address = nullptr;
    CUdriverProcAddressQueryResult outcome{};
    const CUresult status =
        look_up(function.name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &outcome);
    // A missing function is a success, with no address.
    if (status != CUDA_SUCCESS || address == nullptr) {
      fail<DeviceError>("the driver lacks {} (cuGetProcAddress returned {})", function.name,
                        static_cast<int>(status));
    }
    function.call = reinterpret_cast<Pointer>(address);
  };
#define KILN_FIND(member, name, version) find(driver.member, version);
  KILN_CUDA_FUNCTIONS(KILN_FIND)
#undef KILN_FIND
  if (driver.version >= 12040) find(driver.parameter, 12040);
}

void initialise(const Driver& driver) {
  const CUresult status = driver.init.call(0);
  switch (status) {
    case CUDA_SUCCESS: return;
    case CUDA_ERROR_STUB_LIBRARY: fail_for_stub();
    case CUDA_ERROR_NO_DEVICE:
      fail<DeviceError>("the driver finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES");
    case CUDA_ERROR_NOT_INITIALIZED:
      fail<DeviceError>("cuInit failed with {}, as it does in a process forked after using CUDA",
                        driver.describe(status));
    default: fail<DeviceError>("cuInit failed with {}", driver.describe(status));
  }
}

std::unique_ptr<Driver> load() {
  auto driver = std::make_unique<Driver>();
  driver->library = open_library("libcuda.so.1");
  if (!driver->library) fail<DeviceError>("no NVIDIA driver is installed: {}", dlerror());
  driver->version = query_version(driver->library);
  find_functions(*driver);
  initialise(*driver);
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  watch_for_exit();
  return driver;
}

}  // namespace

const Driver& Driver::instance() {
  // Never destroyed, so that static arrays can be.
  static const Driver* const driver = load().release();
  return *driver;
}

std::string Driver::describe(CUresult status) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (error_name.call(status, &name) != CUDA_SUCCESS ||
      error_string.call(status, &meaning) != CUDA_SUCCESS) {
    return fmt::format("error {}", static_cast<int>(status));
  }
  return fmt::format("{} ({}: {})", name, static_cast<int>(status), meaning);
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

bool is_sticky(CUresult status) {
  // By number, since older headers lack some of the names.
  constexpr std::array sticky{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
  return std::ranges::binary_search(sticky, static_cast<int>(status));
}

bool is_forked() { return forked.load(std::memory_order_relaxed); }

bool is_exiting() { return exiting.load(std::memory_order_relaxed); }

// Handlers run newest first.
void watch_for_exit() {
  std::atexit([] { exiting = true; });
}

}  // namespace kiln::cuda
