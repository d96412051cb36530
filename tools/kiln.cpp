// The kiln command: what the library finds on this machine.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "kiln/device.hpp"

namespace {

void print_info() {
  fmt::print("kiln {}\n\nBackends\n", KILN_VERSION);
  for (const kiln::BackendStatus& backend : kiln::backends()) {
    fmt::print("  {:<10}{:<5}{}\n", backend.name, backend.available ? "on" : "off", backend.detail);
  }

  fmt::print("\nDevices, best first\n");
  for (const kiln::Device device : kiln::devices()) {
    const double gibibytes = static_cast<double>(device.memory_bytes()) / (1 << 30);
    fmt::print("  {:<10}{}, {:.1f} GiB{}\n", device.id(), device.name(), gibibytes,
               device.has_float64() ? "" : ", no float64");
  }

  // Last, because it throws if KILN_DEVICE names an absent device, and the lists help to mend that.
  fmt::print("\nDefault device: {}\n", kiln::default_device().id());
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Fused N-dimensional arrays for CPUs and GPUs", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("info", "List the devices, and say why a backend is off")
      ->callback(print_info);
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "kiln: %s\n", error.what());
  return 1;
}
