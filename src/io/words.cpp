// Spells an array's elements as NumPy does.
#include "io/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

#include "io/decimal.hpp"

namespace kiln::io {
namespace {

using Words = std::vector<std::string>;

constexpr int most_places = 8;
constexpr double least_positional = 1e-4;

/// Imaginary parts always show their sign.
enum class Sign { if_negative, always };

template <class Stored, class Wide>
std::vector<Wide> widen(std::span<const std::byte> bytes) {
  std::vector<Stored> stored(bytes.size() / sizeof(Stored));
  std::memcpy(stored.data(), bytes.data(), bytes.size());
  return {stored.begin(), stored.end()};
}

/// The values of a floating-point type; the parts of complex ones alternate.
std::vector<double> reals_of(DType type, std::span<const std::byte> bytes) {
  switch (real_type(type)) {
    case DType::float16: return widen<float16, double>(bytes);
    case DType::bfloat16: return widen<bfloat16, double>(bytes);
    case DType::float32: return widen<float, double>(bytes);
    default: return widen<double, double>(bytes);
  }
}

/// An integer or a bool, from its little-endian bytes.
std::string integral_word(DType type, std::span<const std::byte> bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  if (is_bool(type)) return bits != 0 ? "True" : "False";
  if (is_unsigned_integer(type)) return fmt::to_string(bits);
  const int unused = 64 - 8 * itemsize(type);
  return fmt::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::string sign_of(double value, Sign sign) {
  if (std::signbit(value) && !std::isnan(value)) return "-";
  return sign == Sign::always ? "+" : "";
}

std::string nonfinite_word(double value, Sign sign) {
  return sign_of(value, sign) + (std::isnan(value) ? "nan" : "inf");
}

std::string exponent_suffix(int exponent, std::size_t digits) {
  return fmt::format("e{}{:0{}}", exponent < 0 ? '-' : '+', std::abs(exponent), digits);
}

/// Positional notation gives way at this magnitude, before it would show meaningless digits.
double positional_limit(DType type, double for_float64) {
  if (is_half(type)) return 1e3;
  return type == DType::float32 ? 1e6 : for_float64;
}

/// The notation, and the digits after the point, that a set of real values share.
class RealFormat {
 public:
  RealFormat(std::span<const double> values, DType type, Sign sign)
      : type_(type), sign_(sign), scientific_(needs_exponents(values, type)) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      const Decimal decimal = limited_decimal(std::abs(value));
      places_ =
          std::max(places_, scientific_ ? decimal.digits.size() - 1 : decimal.fraction().size());
      if (std::abs(decimal.exponent) >= 100) exponent_digits_ = 3;
    }
  }

  /// Padded on the right only.
  std::string word(double value) const {
    if (!std::isfinite(value)) return nonfinite_word(value, sign_);
    Decimal decimal = limited_decimal(std::abs(value));
    if (!scientific_) {
      return fmt::format("{}{}.{:<{}}", sign_of(value, sign_), decimal.whole(), decimal.fraction(),
                         places_);
    }
    // A short mantissa is filled with the value's further digits, not with zeros.
    if (decimal.digits.size() <= places_) {
      decimal = scientific_decimal(std::abs(value), static_cast<int>(places_));
    }
    return fmt::format("{}{}.{:0<{}}{}", sign_of(value, sign_), decimal.digits.front(),
                       decimal.digits.substr(1), places_,
                       exponent_suffix(decimal.exponent, exponent_digits_));
  }

 private:
  static bool needs_exponents(std::span<const double> values, DType type) {
    double least = std::numeric_limits<double>::infinity();
    double greatest = 0;
    for (const double value : values) {
      if (!std::isfinite(value) || value == 0) continue;
      least = std::min(least, std::abs(value));
      greatest = std::max(greatest, std::abs(value));
    }
    return greatest >= positional_limit(type, 1e8) || least < round_to(type, least_positional) ||
           round_to(type, greatest / least) > 1000;
  }

  Decimal limited_decimal(double magnitude) const {
    Decimal shortest = shortest_decimal(magnitude, type_);
    if (scientific_ && shortest.digits.size() - 1 > most_places) {
      return scientific_decimal(magnitude, most_places);
    }
    if (!scientific_ && shortest.fraction().size() > most_places) {
      return positional_decimal(magnitude, most_places);
    }
    return shortest;
  }

  DType type_;
  Sign sign_;
  bool scientific_;
  std::size_t places_ = 0;
  std::size_t exponent_digits_ = 2;
};

Words real_words(std::span<const double> values, DType type, Sign sign) {
  const RealFormat format(values, type, sign);
  Words words;
  for (const double value : values) words.push_back(format.word(value));
  align_right(words, 0);
  return words;
}

Words complex_words(std::span<const double> parts, DType part_type) {
  std::vector<double> real;
  std::vector<double> imaginary;
  for (std::size_t i = 0; i < parts.size(); ++i)
    (i % 2 == 0 ? real : imaginary).push_back(parts[i]);

  Words words = real_words(real, part_type, Sign::if_negative);
  Words suffixes = real_words(imaginary, part_type, Sign::always);
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] += suffixes[i].insert(suffixes[i].find_last_not_of(' ') + 1, 1, 'j');
  }
  return words;
}

/// `whole_suffix` follows a whole number in positional notation.
std::string real_scalar(double value, DType type, Sign sign, std::string_view whole_suffix) {
  if (!std::isfinite(value)) return nonfinite_word(value, sign);
  const double magnitude = std::abs(value);
  const Decimal decimal = shortest_decimal(magnitude, type);
  std::string word = sign_of(value, sign);
  if (value == 0 || (magnitude >= least_positional && magnitude < positional_limit(type, 1e16))) {
    const std::string fraction = decimal.fraction();
    return word + decimal.whole() + (fraction.empty() ? std::string(whole_suffix) : '.' + fraction);
  }
  word += decimal.digits.front();
  if (decimal.digits.size() > 1) word += '.' + decimal.digits.substr(1);
  return word + exponent_suffix(decimal.exponent, 2);
}

}  // namespace

void align_right(Words& words, std::size_t least_width) {
  std::size_t width = least_width;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

Words aligned_words(DType type, std::span<const std::byte> elements) {
  if (is_complex(type)) return complex_words(reals_of(type, elements), real_type(type));
  if (is_floating(type)) return real_words(reals_of(type, elements), type, Sign::if_negative);

  Words words;
  for (std::size_t offset = 0; offset < elements.size(); offset += itemsize(type)) {
    words.push_back(integral_word(type, elements.subspan(offset, itemsize(type))));
  }
  align_right(words, is_bool(type) ? std::string_view("False").size() : 0);
  return words;
}

std::string scalar_word(DType type, std::span<const std::byte> element) {
  if (is_bool(type) || is_integer(type)) return integral_word(type, element);
  const std::vector<double> parts = reals_of(type, element);
  if (is_floating(type)) return real_scalar(parts[0], type, Sign::if_negative, ".0");

  const auto part = [&](int which, Sign sign) {
    return real_scalar(parts[which], real_type(type), sign, "");
  };
  if (parts[0] == 0 && !std::signbit(parts[0])) return part(1, Sign::if_negative) + 'j';
  return fmt::format("({}{}j)", part(0, Sign::if_negative), part(1, Sign::always));
}

}  // namespace kiln::io
