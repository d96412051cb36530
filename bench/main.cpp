// The benchmark's command line.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "kiln/device.hpp"
#include "suite.hpp"

const bench::Table workloads("workloads", bench::race_workloads);
const bench::Table programs("programs", bench::race_programs);
const bench::Table compilers("compilers", bench::race_compilers);

int main(int argc, char** argv) try {
  bench::Options options;
  std::vector<std::string> tables = {"workloads", "programs", "compilers"};
  for (const auto& [name, race] : bench::Table::all()) {
    if (std::ranges::count(tables, name) == 0) tables.push_back(name);
  }
  std::vector<std::string> skipped;
  std::string device = "cpu";
  CLI::App app("Races kiln against hand-fused loops, other libraries and itself");
  app.option_defaults()->always_capture_default();
  app.add_option("filters", options.filters, "Run only the rows whose names contain one of these");
  app.add_option("--tables", tables, "The tables to print, between commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector(tables)));
  app.add_option("--skip", skipped, "Tables to leave out, between commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector(tables)));
  app.add_option("--device", device, "The device on which kiln runs; its rivals use the CPU");
  app.add_option("--repeats", options.repeats, "Samples, of which the best counts")
      ->check(CLI::Range(1, 1000));
  app.add_option("--shrink", options.shrink, "Divide the sizes by this, for a quick check")
      ->check(CLI::Range(1, 1024));
  app.add_option("--pause", options.pause_ms, "Milliseconds of rest between racers")
      ->check(CLI::Range(0, 10'000));
  CLI11_PARSE(app, argc, argv);

  const kiln::DeviceScope scope(kiln::device(device));
  fmt::print("kiln on {} ({}), best of {}\n", device, kiln::default_device().name(),
             options.repeats);
  for (const std::string& table : tables) {
    if (std::ranges::count(skipped, table) == 0) bench::Table::all().at(table)(options);
  }
  return 0;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "\nkiln_bench: %s\n", error.what());
  return 1;
}
