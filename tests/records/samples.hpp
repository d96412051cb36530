// The structs and unions that the tests of records share.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "kiln/structs.hpp"
#include "kiln/unions.hpp"

namespace samples {

struct Particle {
  float x, v;
  std::int32_t id;

  friend bool operator==(const Particle&, const Particle&) = default;
};
KILN_STRUCT(Particle, x, v, id);

inline std::vector<Particle> particles(int count) {
  std::vector<Particle> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i) all.push_back({0.5F * i, 10.F - i, 100 + i});
  return all;
}

enum class Colour : std::uint16_t { red = 1, green = 700 };

/// Nested, with arrays, an enum, and padding in the middle and at the end.
struct Body {
  bool alive;
  Particle core;
  std::int16_t grid[2][3];
  std::array<std::complex<float>, 2> waves;
  std::int64_t serial;
  Colour colour;

  friend bool operator==(const Body&, const Body&) = default;
};
KILN_STRUCT(Body, alive, core, grid, waves, serial, colour);

inline Body body(std::int16_t n) {
  return {n % 2 == 0,
          {1.F * n, 2.F * n, n},
          {{n, 1, 2}, {3, 4, static_cast<std::int16_t>(-n)}},
          {{{1.F * n, 1}, {2, -1.F * n}}},
          (std::int64_t{1} << 40) + n,
          n % 2 == 0 ? Colour::red : Colour::green};
}

#pragma pack(push, 1)
struct Packed {
  std::uint8_t tag;
  float weight;
  std::int16_t count;

  friend bool operator==(Packed a, Packed b) {
    return a.tag == b.tag && a.weight == b.weight && a.count == b.count;
  }
};
#pragma pack(pop)
KILN_STRUCT(Packed, tag, weight, count);

struct Undescribed {
  float weight;
  char letter;

  friend bool operator==(const Undescribed&, const Undescribed&) = default;
};

union Bits {
  float real;
  std::uint32_t word;
  std::uint8_t bytes[4];
};
KILN_STRUCT(Bits, real, word, bytes);

using Mixed = std::variant<std::int32_t, float>;

}  // namespace samples
