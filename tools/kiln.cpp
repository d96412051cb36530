// The kiln command: what the library finds on this machine, and whether it works.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "report.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Fused N-dimensional arrays for CPUs and GPUs", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("info", "List the devices, and say why a backend is off")
      ->callback(tool::print_info);

  bool passed = true;
  std::vector<std::string> devices;
  app.add_subcommand("check", "Test each device, and print a report for a bug tracker")
      ->callback([&] { passed = tool::print_self_test(devices); })
      ->add_option("devices", devices, "Test only these, such as cuda:0");
  CLI11_PARSE(app, argc, argv);
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "kiln: %s\n", error.what());
  return 1;
}
