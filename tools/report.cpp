// Lists what the library finds on this machine, and runs the self-test.
#include "report.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include "checks.hpp"
#include "kiln/device.hpp"
#include "kiln/error.hpp"
#include "kiln/libraries.hpp"
#include "kiln/placement.hpp"

namespace tool {
namespace {

void print_statuses(const char* title, const auto& statuses) {
  fmt::print("\n{}\n", title);
  for (const auto& status : statuses) {
    fmt::print("  {:<10}{:<5}{}\n", status.name, status.available ? "on" : "off", status.detail);
  }
}

/// A device whose driver does not answer must not hide the others.
std::string describe_peers(kiln::Device device) try {
  std::string text;
  for (const kiln::Device other : kiln::devices()) {
    if (other == device || !device.has_peer_access(other)) continue;
    text += (text.empty() ? "; peers: " : ", ") + other.id();
  }
  return text;
} catch (const kiln::Error& error) {
  return fmt::format("; peers unknown ({})", error.what());
}

std::string describe_memory(kiln::Device device) {
  std::string text = device.supports(kiln::Memory::unified) ? "memory: device, unified, host"
                                                            : "memory: device, host";
  if (!device.has_pointers()) text += "; no pointers";
  text += device.has_pageable_access() ? "; reaches pageable memory" : "; pins wrapped memory";
  return text + describe_peers(device);
}

void print_devices() {
  print_statuses("Backends", kiln::backends());
  print_statuses("Libraries", kiln::libraries());

  const kiln::KernelCacheStatus cache = kiln::kernel_cache();
  fmt::print("\nKernel cache: {}{}\n", cache.available ? "" : "off; ", cache.detail);

  fmt::print("\nDevices, best first\n");
  for (const kiln::Device device : kiln::devices()) {
    const double gibibytes = static_cast<double>(device.memory_bytes()) / (1 << 30);
    fmt::print("  {:<10}{}, {:.1f} GiB{}\n", device.id(), device.name(), gibibytes,
               device.has_float64() ? "" : ", no float64");
    fmt::print("  {:<10}{}\n", "", describe_memory(device));
  }
}

// Reports are pasted in public, so this leaves out the name of the host.
void print_system() {
  fmt::print("kiln {}, built with {}\n", KILN_VERSION, KILN_COMPILER);
  if (utsname system{}; uname(&system) == 0) {
    fmt::print("{} {} on {}\n", system.sysname, system.release, system.machine);
  }
  for (const char* name : {"KILN_DEVICE", "KILN_MEMORY", "KILN_THREADS", "KILN_CHECKED",
                           "KILN_DISABLE_LIBRARIES", "CUDA_VISIBLE_DEVICES"}) {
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
  fmt::print("Default memory: {}\n", kiln::name(kiln::default_memory()));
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
