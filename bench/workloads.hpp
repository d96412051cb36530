// The benchmark's workloads, written as a user of kiln would write them.
#pragma once

#include <array>
#include <cstdint>

#include "kiln/kiln.hpp"

namespace bench::workloads {

using kiln::keepdims;
using kiln::newaxis;
using kiln::slice;
using Floats = kiln::Array<float>;
using Doubles = kiln::Array<double>;

inline Floats triad(const Floats& b, const Floats& c) { return b + 0.4 * c; }

/// Abramowitz and Stegun 26.2.17.
inline Floats normal_cdf(const Floats& d) {
  const auto k = 1.0 / (1.0 + 0.2316419 * abs(d));
  const auto series =
      k *
      (0.319381530 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const auto tail = exp(-0.5 * d * d) * series / 2.5066282746310002;  // The root of 2 pi.
  return where(d > 0, 1.0 - tail, tail);
}

/// The prices of calls and of puts.
inline std::array<Floats, 2> black_scholes(const Floats& spot, const Floats& strike,
                                           const Floats& years) {
  constexpr double rate = 0.02;
  constexpr double volatility = 0.3;
  const auto spread = volatility * sqrt(years);
  const auto d1 = (log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
  const auto n1 = normal_cdf(d1);
  const auto n2 = normal_cdf(d1 - spread);
  const auto present = strike * exp(-rate * years);
  return {spot * n1 - present * n2, present * (1.0 - n2) - spot * (1.0 - n1)};
}

inline Floats gelu(const Floats& x) {
  return 0.5 * x * (1.0 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
}

inline Doubles haversine(const Doubles& lat1, const Doubles& lon1, const Doubles& lat2,
                         const Doubles& lon2) {
  const auto a = sin((lat2 - lat1) / 2);
  const auto b = sin((lon2 - lon1) / 2);
  return 12742.0 * asin(sqrt(a * a + cos(lat1) * cos(lat2) * b * b));
}

inline Floats squared_error(const Floats& a, const Floats& b) {
  const auto d = a - b;
  return sum(d * d);
}

inline Floats softmax(const Floats& x) {
  const auto e = exp(x - max(x, -1, keepdims));
  return e / sum(e, -1, keepdims);
}

inline Floats layer_norm(const Floats& x, const Floats& gain, const Floats& bias) {
  const auto d = x - mean(x, -1, keepdims);
  return d / sqrt(mean(d * d, -1, keepdims) + 1e-5) * gain + bias;
}

inline Doubles standardize(const Doubles& x) {
  const auto d = x - mean(x, 0);
  return d / sqrt(mean(d * d, 0));
}

/// For each inner element, the sum of its four neighbours.
inline Floats neighbours(const Floats& u) {
  const auto inner = slice(1, -1);
  const auto before = slice({}, -2);
  const auto after = slice(2, {});
  return u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after);
}

inline Floats laplacian(const Floats& u) {
  return neighbours(u) - 4.0 * u(slice(1, -1), slice(1, -1));
}

inline Floats transpose_add(const Floats& a, const Floats& b) { return a + transpose(b); }

inline kiln::Array<std::int64_t> nearest_center(const Floats& points, const Floats& centers) {
  const auto d = points(slice(), newaxis) - centers(newaxis);
  return argmin(sum(d * d, 2), 1);
}

/// The three components of each body's acceleration.
inline std::array<Floats, 3> nbody(const Floats& x, const Floats& y, const Floats& z,
                                   const Floats& mass) {
  const auto differences = [](const Floats& p) { return p(newaxis) - p(slice(), newaxis); };
  const auto dx = differences(x);
  const auto dy = differences(y);
  const auto dz = differences(z);
  const auto r2 = dx * dx + dy * dy + dz * dz + 0.01;
  const auto w = mass(newaxis) / (r2 * sqrt(r2));
  return {sum(dx * w, 1), sum(dy * w, 1), sum(dz * w, 1)};
}

inline Floats small(const Floats& a, const Floats& b) { return sqrt(a * a + b * b) * 0.5; }

}  // namespace bench::workloads
