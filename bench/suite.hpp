// The benchmark's tables, and what they share: options and the clock.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace bench {

struct Options {
  std::vector<std::string> filters;
  int repeats = 5;
  std::int64_t shrink = 1;
  int pause_ms = 200;

  /// The side of a square whose area is shrunk.
  std::int64_t shrunk_side(std::int64_t side) const {
    return std::lround(static_cast<double>(side) / std::sqrt(shrink));
  }

  /// Whether the name contains one of the filters, if there are any.
  bool selects(std::string_view name) const {
    const auto matches = [&](const std::string& filter) { return name.find(filter) != name.npos; };
    return filters.empty() || std::ranges::any_of(filters, matches);
  }
};

/// The least time per call, in milliseconds, over `options.repeats` samples.
double best_time(const Options& options, const auto& call) {
  const auto sample = [&](std::int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < calls; ++i) call();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  // The last racer's idle threads spin for a while.
  std::this_thread::sleep_for(std::chrono::milliseconds(options.pause_ms));

  // Finding a number of calls that the clock can resolve also warms the racer.
  constexpr double least_sample_ms = 10;
  call();
  std::int64_t calls = 1;
  while (sample(calls) < least_sample_ms) calls *= 2;

  double best = sample(calls);
  for (int repeat = 1; repeat < options.repeats; ++repeat) best = std::min(best, sample(calls));
  return best / static_cast<double>(calls);
}

/// The `best_time` of two racers that take turns, so that a slow spell of the machine falls on
/// both.
std::pair<double, double> best_times_in_turn(const Options& options, int pause_ms,
                                             const auto& first, const auto& second) {
  const Options turn{.repeats = 1, .pause_ms = pause_ms};
  constexpr double never = std::numeric_limits<double>::infinity();
  std::pair best(never, never);
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    best.first = std::min(best.first, best_time(turn, first));
    best.second = std::min(best.second, best_time(turn, second));
  }
  return best;
}

/// What `KILN_THREADS` asks for, which a rival library should get too; 0 if it is not set.
inline int requested_threads() {
  const char* const setting = std::getenv("KILN_THREADS");
  return setting != nullptr ? static_cast<int>(std::strtol(setting, nullptr, 10)) : 0;
}

/// Defining one, at namespace scope, adds it to the benchmark.
struct Table {
  /// Prints the rows that the options select, and throws if a result is wrong.
  using Race = void (*)(const Options& options);

  Table(const char* name, Race race) { all().emplace(name, race); }

  static std::map<std::string, Race>& all() {
    static std::map<std::string, Race> tables;
    return tables;
  }
};

/// kiln against hand-fused loops and Eigen.
void race_workloads(const Options& options);
/// Programs without `eval` against the same with it.
void race_programs(const Options& options);
/// Compiling a file that uses kiln against compiling the same with Eigen.
void race_compilers(const Options& options);

}  // namespace bench
