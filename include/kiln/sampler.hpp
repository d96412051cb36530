// Reads an array between its elements, and beyond its ends, as from a texture.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/map.hpp"

namespace kiln {

/// How a value between elements is found.
enum class Filter : std::uint8_t {
  nearest,  ///< Halfway between two elements, the later.
  linear,
};

/// What lies beyond the ends of `a b c d`.
enum class Edge : std::uint8_t {
  clamp,     ///< `a a | a b c d | d d`
  wrap,      ///< `c d | a b c d | a b`
  mirror,    ///< `b a | a b c d | d c`
  constant,  ///< `SamplerOptions::constant`
};

struct SamplerOptions {
  Filter filter = Filter::linear;
  Edge edge = Edge::clamp;
  double constant = 0;
  /// Copies the image to the device's texture hardware, which is less exact; a device without any
  /// throws `DeviceError`. It is for `float`, a constant of 0, and arrays of coordinates, which
  /// are sampled at the call.
  bool hardware = false;
};

namespace detail {

class SamplerState;

namespace untyped {

KILN_API std::shared_ptr<const SamplerState> sampler(const Handle& image, DType type,
                                                     const SamplerOptions& options);
KILN_API Traced sample(const SamplerState* sampler, std::span<const TracedOperand> coordinates);
KILN_API Handle sample(const SamplerState* sampler, std::span<const Operand> coordinates);

}  // namespace untyped
}  // namespace detail

/// Gives `T`s from an image of one to three axes, in which element `k` lies at coordinate `k`. It
/// shares the image's elements, and copies of it are cheap. Unless it uses hardware, its results
/// are the same on every device.
template <Element T>
  requires detail::Number<T>
class Sampler {
 public:
  /// The image may have another type, such as bytes, which is converted as it is read. A linear
  /// filter needs a floating-point or complex `T`.
  template <detail::ArrayLike Image>
    requires detail::ConvertibleTo<Image, T>
  explicit Sampler(const Image& image, const SamplerOptions& options = {})
      : state_(detail::untyped::sampler(image.handle(), dtype_of<T>, options)) {}

  /// The lazy samples at coordinates, one for each axis, which are real arrays or scalars that
  /// broadcast together. Positions are worked out in `float`, unless an array holds `double` or
  /// integers of more than 16 bits.
  template <detail::OperandLike... Coordinates>
    requires(detail::ArrayLike<Coordinates> || ...)
  Array<T> operator()(Coordinates&&... coordinates) const {
    return Array<T>(
        detail::untyped::sample(state_.get(), std::array<detail::Operand, sizeof...(Coordinates)>{
                                                  std::forward<Coordinates>(coordinates)...}));
  }

  /// One sample, in the lambda of `map` or `kernel`.
  template <detail::TracedOrScalar... Coordinates>
  Value<T> operator()(const Coordinates&... coordinates) const {
    return Value<T>(detail::untyped::sample(
        state_.get(), std::array<detail::TracedOperand, sizeof...(Coordinates)>{coordinates...}));
  }

 private:
  std::shared_ptr<const detail::SamplerState> state_;
};

}  // namespace kiln
