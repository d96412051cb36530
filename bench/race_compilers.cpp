// Times the C++ compiler on a file of ten operations, written with kiln and with Eigen.
#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <limits>
#include <stdexcept>

#include "suite.hpp"

namespace bench {
namespace {

double seconds_to_compile(std::string_view file, std::string_view headers, std::string_view level) {
  const std::string command =
      fmt::format("'{}' -std=c++20 {} -I'{}' -c '{}/bench/compile_time/{}' -o '{}'", KILN_COMPILER,
                  level, headers, KILN_SOURCE_DIR, file, KILN_SCRATCH_OBJECT);
  const auto start = std::chrono::steady_clock::now();
  if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

void race_compilers(const Options& options) {
  if (!options.selects("compile_time")) return;

  fmt::print("\nCompiling ten operations, in seconds. The ratio should not exceed 2.\n");
  fmt::print("{:<18}{:>9}{:>11}{:>11}\n", "", "kiln", "Eigen", "ratio");
  for (const std::string_view level : {"-O0", "-O2"}) {
    double with_kiln = std::numeric_limits<double>::infinity();
    double with_eigen = with_kiln;
    for (int repeat = 0; repeat < options.repeats; ++repeat) {
      with_kiln = std::min(with_kiln,
                           seconds_to_compile("with_kiln.cpp", KILN_SOURCE_DIR "/include", level));
      with_eigen =
          std::min(with_eigen, seconds_to_compile("with_eigen.cpp", KILN_EIGEN_HEADERS, level));
    }
    fmt::print("compile_time {:<5}{:>9.2f}{:>11.2f}{:>11.2f}\n", level, with_kiln, with_eigen,
               with_kiln / with_eigen);
  }
}

}  // namespace bench
