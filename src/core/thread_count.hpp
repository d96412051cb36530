// How many threads kiln's work on the host may use.
#pragma once

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "core/format.hpp"

namespace kiln {

inline int available_processors() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) return CPU_COUNT(&mask);
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// `KILN_THREADS`, else the number of processors that the process may run on. Throws `ValueError`
/// for a setting that is not a count.
inline int thread_count() {
  constexpr int max_threads = 1024;
  const char* setting = std::getenv("KILN_THREADS");
  const std::string_view text = setting == nullptr ? "" : setting;
  if (text.empty()) return std::clamp(available_processors(), 1, max_threads);
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 ||
      count > max_threads) {
    fail<ValueError>("KILN_THREADS is \"{}\", not a whole number from 1 to {}", text, max_threads);
  }
  return count;
}

}  // namespace kiln
