// Iterative programs, each with optional calls of `eval` where an expert would put them.
#pragma once

#include <cstdint>
#include <utility>

#include "kiln/kiln.hpp"
#include "workloads.hpp"

namespace bench::programs {

using kiln::newaxis;
using kiln::slice;
using workloads::Doubles;
using workloads::Floats;

/// Calls `eval` at every so many steps; by default, never.
struct EvalEvery {
  int steps = 0;

  void operator()(int step, const auto&... arrays) const {
    if (steps != 0 && (step + 1) % steps == 0) eval(arrays...);
  }
};

inline Floats chain(Floats x, int steps, EvalEvery checkpoint = {}) {
  for (int step = 0; step < steps; ++step) {
    x = x + 1;
    checkpoint(step, x);
  }
  return x;
}

/// Jacobi's iteration on a grid whose edges are fixed: each step writes the interior.
inline Floats stencil(const Floats& start, int steps, EvalEvery checkpoint = {}) {
  Floats u = start.copy();
  for (int step = 0; step < steps; ++step) {
    Floats next = 0.25 * workloads::neighbours(u);
    checkpoint(step, next);
    u(slice(1, -1), slice(1, -1)) = std::move(next);
  }
  return u;
}

/// The same without writes, which leaves every cut to the library: each step drops the edges.
inline Floats shrinking_stencil(Floats u, int steps, EvalEvery checkpoint = {}) {
  for (int step = 0; step < steps; ++step) {
    u = 0.25 * workloads::neighbours(u);
    checkpoint(step, u);
  }
  return u;
}

/// The matrix of an implicit step of diffusion on a line has this diagonal, between two of -1.
inline constexpr double diffusion_diagonal = 2.1;

inline Doubles apply_diffusion(const Doubles& p) {
  Doubles result = diffusion_diagonal * p;
  result(slice(1, {})) -= p(slice({}, -1));
  result(slice({}, -1)) -= p(slice(1, {}));
  return result;
}

/// Solves `apply_diffusion(x) == b`. A positive tolerance has the residual read at every step,
/// and stops early once its norm is below that fraction of `b`'s.
inline Doubles conjugate_gradients(const Doubles& b, int steps, double tolerance,
                                   EvalEvery checkpoint = {}) {
  Doubles x = zeros_like(b);
  Doubles r = b;
  Doubles p = b;
  Doubles squared_norm = sum(r * r);
  const double goal = tolerance > 0 ? tolerance * tolerance * squared_norm.item() : 0;
  for (int step = 0; step < steps; ++step) {
    const auto product = apply_diffusion(p);
    const auto alpha = squared_norm / sum(p * product);
    x = x + alpha * p;
    r = r - alpha * product;
    const auto previous = std::exchange(squared_norm, sum(r * r));
    checkpoint(step, x, r, squared_norm);
    if (tolerance > 0 && squared_norm.item() < goal) break;
    p = r + squared_norm / previous * p;
    checkpoint(step, p);
  }
  return x;
}

/// For each point of the grid `real` × `imaginary`, the steps before its orbit escapes.
inline kiln::Array<std::int32_t> mandelbrot(const Floats& real, const Floats& imaginary, int steps,
                                            EvalEvery checkpoint = {}) {
  const kiln::Shape grid{imaginary.size(), real.size()};
  auto x = kiln::zeros<float>(grid);
  auto y = kiln::zeros<float>(grid);
  auto counts = kiln::zeros<std::int32_t>(grid);
  for (int step = 0; step < steps; ++step) {
    const auto inside = x * x + y * y <= 4;
    const auto any_inside = any(inside);
    checkpoint(step, x, y, counts, any_inside);
    if (!any_inside.item()) break;
    const auto next_x = where(inside, x * x - y * y + real, x);
    y = where(inside, 2 * x * y + imaginary(slice(), newaxis), y);
    x = next_x;
    counts = counts + kiln::astype<std::int32_t>(inside);
  }
  return counts;
}

}  // namespace bench::programs
