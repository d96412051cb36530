// Flow past a cylinder, by the D2Q9 lattice-Boltzmann method, drawn as a picture of its vorticity.
#include <charconv>
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "png.hpp"

namespace {

namespace kn = kiln;
using kn::ellipsis;
using kn::newaxis;
using kn::slice;
using Field = kn::Array<float>;
using Mask = kn::Array<bool>;

// Lengths are in cells, and times in steps.
constexpr int height = 160;
constexpr int width = 640;
constexpr float centre = 90;
constexpr float diameter = 24;
constexpr float speed = 0.1F;
constexpr float reynolds = 150;
constexpr float relaxation = 1 / (3 * speed * diameter / reynolds + 0.5F);

Field columns() { return kn::arange<float>(width); }

/// Each cell's distance from the point of the middle row that is in this column.
Field distance_from(float column) {
  return hypot(columns() - column, kn::arange<float>(-height / 2, height / 2)(slice(), newaxis));
}

struct Flow {
  Field density, ux, uy;
};

/// Population `i` moves by (i / 3 - 1, i % 3 - 1), so `flip` turns every velocity round.
struct Lattice {
  Field cy = reshape(kn::array<float>({-1, -1, -1, 0, 0, 0, 1, 1, 1}), {9, 1, 1});
  Field cx = reshape(kn::array<float>({-1, 0, 1, -1, 0, 1, -1, 0, 1}), {9, 1, 1});
  Field weights = reshape(kn::array<float>({1, 4, 1, 4, 16, 4, 1, 4, 1}) / 36, {9, 1, 1});

  Flow moments(const Field& f) const {
    const auto density = sum(f, 0);
    return {density, sum(f * cx, 0) / density, sum(f * cy, 0) / density};
  }

  Field equilibrium(const Flow& flow) const {
    const auto& [density, ux, uy] = flow;
    const auto cu = 3 * (cx * ux + cy * uy);
    return weights * density * (1 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
  }
};

Field stream(const Field& f) {
  std::vector<Field> moved;
  moved.reserve(9);
  for (int i = 0; i < 9; ++i) moved.push_back(roll(f(i), {i / 3 - 1, i % 3 - 1}, {0, 1}));
  return stack(moved, 0);
}

Field simulate(const Lattice& lattice, const Mask& solid, int steps) {
  const auto ends = (columns() == 0) | (columns() == width - 1);
  const auto one = kn::ones<float>({});
  const auto inflow = lattice.equilibrium({one, one * speed, one * 0});
  // A sideways gust behind the cylinder breaks the symmetry, so that vortices are shed sooner.
  const auto gust = speed / 2 * exp(-square(distance_from(centre + diameter) / diameter));
  auto f = lattice.equilibrium({one, where(solid, 0, speed), where(solid, 0, gust)});
  for (int step = 0; step < steps; ++step) {
    const auto collided = f + relaxation * (lattice.equilibrium(lattice.moments(f)) - f);
    f = stream(where(solid, flip(f, 0), where(ends, inflow, collided)));
  }
  return f;
}

/// Red where the fluid turns clockwise, and blue where it turns the other way.
kn::Array<std::uint8_t> draw(const Flow& flow, const Mask& solid) {
  const auto derivative = [](const Field& u, int axis) {
    return (roll(u, -1, axis) - roll(u, 1, axis)) / 2;
  };
  const auto vorticity = derivative(flow.uy, 1) - derivative(flow.ux, 0);
  const auto level = tanh(vorticity * (diameter / speed / 2))(ellipsis, newaxis);
  const auto ink =
      where(level > 0, kn::array<float>({200, 50, 30}), kn::array<float>({20, 90, 170}));
  const auto colour = round(255 + abs(level) * (ink - 255));
  return kn::astype<std::uint8_t>(where(solid(ellipsis, newaxis), 60, colour));
}

int parse_steps(std::string_view text) {
  int steps = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), steps);
  if (error != std::errc() || end != text.end() || steps < 0) {
    throw std::invalid_argument("STEPS is '" + std::string(text) + "'; it must be a whole number");
  }
  return steps;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::cerr << "usage: vortex_street FILE.png [STEPS]\n";
    return 2;
  }
  const Lattice lattice;
  const auto solid = distance_from(centre) < diameter / 2;
  const auto f = simulate(lattice, solid, argc == 3 ? parse_steps(argv[2]) : 8000);
  examples::save_png(argv[1], draw(lattice.moments(f), solid));

  // What has entered the cylinder bounces back, and so gives it twice its momentum.
  const auto push = 2 * where(solid, f, 0) / (speed * speed * diameter / 2);
  std::cout << "drag coefficient: " << sum(push * lattice.cx).item() << '\n';
  std::cout << "lift coefficient: " << sum(push * lattice.cy).item() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vortex_street: " << error.what() << '\n';
  return 1;
}
