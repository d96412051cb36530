// Random arrays from a counter-based generator.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/placement.hpp"

namespace kiln {
namespace ops {
struct Window;
}

/// Philox4x32-10. An element depends only on the seed, the number of earlier draws and its own
/// row-major position, so arrays are lazy, fuse with what reads them, and are the same on every
/// device and in every release. Normal numbers go through the device's `log` and `cos`, and may
/// differ in their last bits. Threads may share a generator; a copy repeats its draws.
class KILN_API Rng {
 public:
  /// `Rng(other.seed(), other.draws())` goes on where `other` is.
  explicit Rng(std::uint64_t seed, std::uint64_t draws = 0) : seed_(seed), draws_(draws) {}
  Rng(const Rng& other) : seed_(other.seed()), draws_(other.draws()), window_(other.window_) {}
  Rng& operator=(const Rng& other) {
    if (this == &other) return *this;
    seed_ = other.seed();
    draws_ = other.draws();
    window_ = other.window_;
    return *this;
  }
  ~Rng() = default;

  std::uint64_t seed() const { return seed_; }
  /// Each call below is one draw, unless it throws.
  std::uint64_t draws() const { return draws_; }

  /// A copy whose arrays are blocks of those that this generator would give in the shape `whole`,
  /// and start at the indices `origin`. Nothing outside a block is computed. A block that leaves
  /// the whole is a `ShapeError`; a permutation or a second window is a `ValueError`.
  Rng window(const Shape& whole, const Shape& origin) const;

  /// From 0 up to 1, which is left out.
  template <Element T>
    requires(is_floating(detail::static_dtype<T>))
  Array<T> uniform(const Shape& shape, const Placement& placement = {}) {
    return uniform<T>(shape, 0, 1, placement);
  }
  template <Element T>
    requires(is_floating(detail::static_dtype<T>))
  Array<T> uniform(const Shape& shape, double low, double high, const Placement& placement = {}) {
    return uniform(shape, dtype_of<T>, low, high, placement).template as<T>();
  }
  /// From `low` up to `high`, which is left out, in a floating-point type.
  AnyArray uniform(const Shape& shape, DType type, double low = 0, double high = 1,
                   const Placement& placement = {});

  /// With mean 0 and standard deviation 1.
  template <Element T>
    requires(is_floating(detail::static_dtype<T>))
  Array<T> normal(const Shape& shape, const Placement& placement = {}) {
    return normal<T>(shape, 0, 1, placement);
  }
  template <Element T>
    requires(is_floating(detail::static_dtype<T>))
  Array<T> normal(const Shape& shape, double mean, double deviation,
                  const Placement& placement = {}) {
    return normal(shape, dtype_of<T>, mean, deviation, placement).template as<T>();
  }
  /// With this mean and standard deviation, in a floating-point type.
  AnyArray normal(const Shape& shape, DType type, double mean = 0, double deviation = 1,
                  const Placement& placement = {});

  /// From `low` up to `high`, which is left out. No value is favoured by more than one part in 2³².
  template <Element T>
    requires(is_integer(detail::static_dtype<T>))
  Array<T> integers(const Shape& shape, const detail::Scalar& low, const detail::Scalar& high,
                    const Placement& placement = {}) {
    return integers(shape, dtype_of<T>, low, high, placement).template as<T>();
  }
  AnyArray integers(const Shape& shape, DType type, const detail::Scalar& low,
                    const detail::Scalar& high, const Placement& placement = {});

  /// The generator's own words, for uint32 and uint64.
  template <Element T>
    requires std::is_same_v<T, std::uint32_t> || std::is_same_v<T, std::uint64_t>
  Array<T> bits(const Shape& shape, const Placement& placement = {}) {
    return bits(shape, dtype_of<T>, placement).template as<T>();
  }
  AnyArray bits(const Shape& shape, DType type, const Placement& placement = {});

  /// The numbers below `count`, shuffled. It sorts, so it is not lazy.
  Array<std::int64_t> permutation(detail::Integer count, const Placement& placement = {});
  /// A copy with the slices along one axis shuffled.
  template <detail::ArrayLike X>
  X permutation(const X& x, detail::Integer axis = 0) {
    return X(shuffle(x.handle(), axis));
  }

 private:
  detail::Handle shuffle(const detail::Handle& x, std::int64_t axis);

  std::uint64_t seed_;
  std::atomic<std::uint64_t> draws_;
  std::shared_ptr<const ops::Window> window_;
};

}  // namespace kiln
