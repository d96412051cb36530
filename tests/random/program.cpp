// The data of a program's uploads.
#include "random/program.hpp"

#include <array>
#include <cmath>
#include <random>

namespace kiln::random_programs {
namespace {

enum class Flavour : std::uint8_t { small, small_again, many_digits, extremes };

bool is_extreme(Flavour flavour, std::uint64_t bits) {
  return flavour == Flavour::extremes && bits % 8 == 0;
}

std::int64_t small_number(std::uint64_t bits) {
  return static_cast<std::int64_t>(bits / 8 % 9) - 3;
}

double random_real(DType type, Flavour flavour, std::uint64_t bits) {
  if (flavour == Flavour::many_digits) return rounded(std::ldexp(bits, -62) - 2, type);
  if (!is_extreme(flavour, bits)) return static_cast<double>(small_number(bits));
  const Precision precision(type);
  const std::array<double, 7> extremes = {
      NAN, INFINITY, -INFINITY, -0.0, precision.largest, 2049, precision.smallest * 3};
  return rounded(extremes.at(bits / 8 % extremes.size()), type);
}

Number random_integer(DType type, Flavour flavour, std::uint64_t bits) {
  if (is_bool(type))
    return truth(flavour == Flavour::extremes ? is_extreme(flavour, bits) : small_number(bits) > 0);
  if (flavour == Flavour::many_digits) return wrapped(bits, type);
  if (!is_extreme(flavour, bits)) {
    return wrapped(small_number(bits) + (is_signed_integer(type) ? 0 : 3), type);
  }
  const std::uint64_t top = std::uint64_t{1} << (8 * itemsize(type) - 1);
  return wrapped(std::array{top, top - 1, ~std::uint64_t{0}}.at(bits / 8 % 3), type);
}

}  // namespace

Numbers random_elements(DType type, std::int64_t count, std::int64_t seed) {
  std::mt19937_64 random(seed);
  const auto flavour = static_cast<Flavour>(seed % 4);
  Numbers elements(count);
  for (Number& element : elements) {
    if (is_exact(type)) {
      element = random_integer(type, flavour, random());
      continue;
    }
    element.real = random_real(type, flavour, random());
    if (is_complex(type)) element.imag = random_real(type, flavour, random());
  }
  return elements;
}

}  // namespace kiln::random_programs
