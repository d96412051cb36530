// Bounces an array of structs on a floor with `map`, and reads their fields as arrays.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <random>
#include <vector>

#include "check.hpp"

namespace {

namespace kn = kiln;

struct Particle {
  float x, y;
  float vx, vy;
  std::int32_t bounces;

  bool operator==(const Particle&) const = default;
};
KILN_STRUCT(Particle, x, y, vx, vy, bounces);

struct World {
  float gravity;
  float elasticity;
  float time_step;
};
KILN_STRUCT(World, gravity, elasticity, time_step);

kn::Value<Particle> advance(kn::Value<Particle> before, kn::Value<World> world) {
  const auto dt = field(world, &World::time_step);
  kn::Var<Particle> p = before;
  field(p, &Particle::vy) -= field(world, &World::gravity) * dt;
  field(p, &Particle::x) += field(p, &Particle::vx) * dt;
  field(p, &Particle::y) += field(p, &Particle::vy) * dt;
  kn::if_(field(p, &Particle::y) < 0, [&] {
    field(p, &Particle::y) *= -1;
    field(p, &Particle::vy) *= -field(world, &World::elasticity);
    field(p, &Particle::bounces) += 1;
  });
  return p;
}

void plain_advance(Particle& p, const World& world) {
  const float dt = world.time_step;
  p.vy -= world.gravity * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  if (p.y < 0) {
    p.y *= -1;
    p.vy *= -world.elasticity;
    p.bounces += 1;
  }
}

std::vector<Particle> fountain(int count) {
  std::mt19937 random(1);
  std::normal_distribution<float> spread;
  std::vector<Particle> particles(count);
  for (Particle& p : particles)
    p = {.x = 0, .y = 1, .vx = spread(random), .vy = 5 + spread(random), .bounces = 0};
  return particles;
}

}  // namespace

int main() try {
  constexpr World world{.gravity = 9.81F, .elasticity = 0.8F, .time_step = 0.05F};
  constexpr int steps = 60;
  std::vector<Particle> expected = fountain(2000);

  kn::Array<Particle> particles = kn::from_host(expected);
  for (int step = 0; step < steps; ++step) {
    particles = kn::map(advance, particles, world);
    // Without this, several steps would fuse into each kernel, which takes longer to compile.
    eval(particles);
  }
  // A field is a view, and works wherever an array does.
  std::cout << "bounces: " << sum(field(particles, &Particle::bounces)).item() << '\n';
  std::cout << "highest: " << max(field(particles, &Particle::y)).item() << '\n';

  for (Particle& p : expected) {
    for (int step = 0; step < steps; ++step) plain_advance(p, world);
  }
  examples::check(particles, expected);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "particles: " << error.what() << '\n';
  return 1;
}
