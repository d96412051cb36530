// Lists what the library finds on this machine, and runs the self-test.
#include "report.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "checks.hpp"
#include "kiln/device.hpp"

namespace tool {
namespace {

void print_devices() {
  fmt::print("\nBackends\n");
  for (const kiln::BackendStatus& backend : kiln::backends()) {
    fmt::print("  {:<10}{:<5}{}\n", backend.name, backend.available ? "on" : "off", backend.detail);
  }

  fmt::print("\nDevices, best first\n");
  for (const kiln::Device device : kiln::devices()) {
    const double gibibytes = static_cast<double>(device.memory_bytes()) / (1 << 30);
    fmt::print("  {:<10}{}, {:.1f} GiB{}\n", device.id(), device.name(), gibibytes,
               device.has_float64() ? "" : ", no float64");
  }
}

// Reports are pasted in public, so this leaves out the name of the host.
void print_system() {
  fmt::print("kiln {}, built with {}\n", KILN_VERSION, KILN_COMPILER);
  if (utsname system{}; uname(&system) == 0) {
    fmt::print("{} {} on {}\n", system.sysname, system.release, system.machine);
  }
  for (const char* name : {"KILN_DEVICE", "KILN_THREADS", "CUDA_VISIBLE_DEVICES"}) {
    if (const char* value = std::getenv(name)) fmt::print("{}={}\n", name, value);
  }
}

struct Tally {
  int passed = 0;
  int failed = 0;
};

void run_checks(kiln::Device device, Tally& tally) {
  const kiln::DeviceScope scope(device);
  fmt::print("\nChecks on {}\n", device.id());
  for (const Check& check : checks()) {
    // If a driver crashes, the last line says where.
    fmt::print("  {:<20}", check.name);
    std::fflush(stdout);
    if (check.needs_float64 && !device.has_float64()) {
      fmt::print("skipped\n");
      continue;
    }
    try {
      check.run();
      fmt::print("ok\n");
      ++tally.passed;
    } catch (const std::exception& error) {
      fmt::print("FAILED: {}\n", error.what());
      ++tally.failed;
    }
  }
}

}  // namespace

void print_info() {
  fmt::print("kiln {}\n", KILN_VERSION);
  print_devices();
  // Last, because it throws if KILN_DEVICE names an absent device, and the lists help to mend that.
  fmt::print("\nDefault device: {}\n", kiln::default_device().id());
}

bool print_self_test(std::vector<std::string> devices) {
  print_system();
  print_devices();
  if (devices.empty()) {
    for (const kiln::Device device : kiln::devices()) devices.push_back(device.id());
  }
  if (devices.empty()) {
    fmt::print("\nFAILED: there is no device to check\n");
    return false;
  }
  Tally tally;
  for (const std::string& id : devices) run_checks(kiln::device(id), tally);
  fmt::print("\n{} passed, {} failed\n", tally.passed, tally.failed);
  return tally.failed == 0;
}

}  // namespace tool
