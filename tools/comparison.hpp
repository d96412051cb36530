// Compares what a device computed with what plain loops did.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace tool {

/// Throws, naming the first element that is further from the expected one than `tolerance`, times
/// its magnitude where that is above 1. NaN matches NaN alone, and an infinity itself alone.
inline void require_close(const std::vector<double>& actual, const std::vector<double>& expected,
                          double tolerance) {
  if (actual.size() != expected.size()) {
    throw std::runtime_error(
        fmt::format("there are {} elements, not {}", actual.size(), expected.size()));
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double got = actual[i];
    const double wanted = expected[i];
    const bool close = std::isfinite(wanted)
                           ? std::abs(got - wanted) <= tolerance * std::max(1.0, std::abs(wanted))
                           : got == wanted || (std::isnan(got) && std::isnan(wanted));
    if (close) continue;
    throw std::runtime_error(
        fmt::format("element {} of {} is {}, not {}", i, actual.size(), got, wanted));
  }
}

}  // namespace tool
