// Compares what a device computed with what plain C++ did.
#pragma once

#include <algorithm>
#include <iostream>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {

/// Says that the two agree, or throws.
template <class T>
void check(const kiln::Array<T>& computed, const std::vector<T>& expected) {
  const std::vector<T> values = computed.to_vector();
  const std::string device(computed.device().id());
  if (values != expected) {
    const auto position = std::ranges::mismatch(values, expected).in1 - values.begin();
    throw std::runtime_error(device + " differs from plain C++ at element " +
                             std::to_string(position));
  }
  std::cout << device << " agrees with plain C++ on all " << values.size() << " elements\n";
}

}  // namespace examples
