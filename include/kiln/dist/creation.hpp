// Making distributed arrays: constants, ranges and random numbers.
//
// All but `…_like` are collective, which finds a shape, type, axis or seed that differs between the
// ranks. A rank makes only its own block, and no value depends on the number of ranks.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "kiln/creation.hpp"
#include "kiln/dist/array.hpp"
#include "kiln/random.hpp"

namespace kiln::dist {
namespace detail {

/// `make` gives this rank's block. The ranks must agree on its type, the partition and any random
/// `stream`.
KILN_API AnyArray create(std::string_view operation, const Shape& shape,
                         const Distribution& distribution,
                         const std::function<kiln::AnyArray(const Partition&)>& make,
                         std::string_view stream = {});

/// `make` gives the whole array, lazily; only this rank's block of it is computed.
KILN_API AnyArray create_range(std::string_view operation, const Distribution& distribution,
                               const std::function<kiln::AnyArray()>& make);

}  // namespace detail

KILN_API AnyArray empty(const Shape& shape, DType type, const Distribution& distribution = {});
KILN_API AnyArray zeros(const Shape& shape, DType type, const Distribution& distribution = {});
KILN_API AnyArray ones(const Shape& shape, DType type, const Distribution& distribution = {});

template <class Value>
AnyArray full(const Shape& shape, Value value, DType type, const Distribution& distribution = {}) {
  return detail::create("full", shape, distribution, [&](const Partition& partition) {
    return kiln::full(partition.block_shape(), value, type, distribution.placement);
  });
}

template <Element T>
Array<T> empty(const Shape& shape, const Distribution& distribution = {}) {
  return dist::empty(shape, dtype_of<T>, distribution).template as<T>();
}

template <Element T>
Array<T> zeros(const Shape& shape, const Distribution& distribution = {}) {
  return dist::zeros(shape, dtype_of<T>, distribution).template as<T>();
}

template <Element T>
Array<T> ones(const Shape& shape, const Distribution& distribution = {}) {
  return dist::ones(shape, dtype_of<T>, distribution).template as<T>();
}

/// The element type is the value's, unless it is given.
template <class T = void, class Value>
auto full(const Shape& shape, Value value, const Distribution& distribution = {}) {
  using Item = typename decltype(kiln::full<T>(shape, value))::value_type;
  return dist::full(shape, value, dtype_of<Item>, distribution).template as<Item>();
}

template <Element T, class Start, class Stop, class Step>
  requires requires(Start start, Stop stop, Step step) { kiln::arange<T>(start, stop, step, {}); }
Array<T> arange(Start start, Stop stop, Step step, const Distribution& distribution = {}) {
  const auto make = [&] { return kiln::arange<T>(start, stop, step, distribution.placement); };
  return detail::create_range("arange", distribution, make).template as<T>();
}

template <Element T, class Start, class Stop>
  requires requires(Start start, Stop stop) { kiln::arange<T>(start, stop, 1); }
Array<T> arange(Start start, Stop stop, const Distribution& distribution = {}) {
  return dist::arange<T>(start, stop, 1, distribution);
}

template <Element T, class Stop>
Array<T> arange(Stop stop, const Distribution& distribution = {}) {
  return dist::arange<T>(0, stop, 1, distribution);
}

template <Element T, class Start, class Stop>
Array<T> linspace(Start start, Stop stop, detail::Integer count, Endpoint endpoint,
                  const Distribution& distribution = {}) {
  const auto make = [&] {
    return kiln::linspace<T>(start, stop, count.value, endpoint, distribution.placement);
  };
  return detail::create_range("linspace", distribution, make).template as<T>();
}

template <Element T, class Start, class Stop>
Array<T> linspace(Start start, Stop stop, detail::Integer count,
                  const Distribution& distribution = {}) {
  return dist::linspace<T>(start, stop, count, Endpoint::included, distribution);
}

// With the model's partition, and by default its type.

#define KILN_DIST_LIKE(name)                                                         \
  template <class T = void, detail::Distributed X>                                   \
  auto name(const X& model) {                                                        \
    const auto make = [](detail::Local<X>&& block) { return kiln::name<T>(block); }; \
    return detail::elementwise(#name, make, model);                                  \
  }
KILN_DIST_LIKE(empty_like)
KILN_DIST_LIKE(zeros_like)
KILN_DIST_LIKE(ones_like)
#undef KILN_DIST_LIKE

template <class T = void, detail::Distributed X, class Value>
auto full_like(const X& model, Value value) {
  const auto make = [&](detail::Local<X>&& block) { return kiln::full_like<T>(block, value); };
  return detail::elementwise("full_like", make, model);
}

/// Gives the numbers that a `kiln::Rng` with the same seed and calls would. Each rank has its own
/// copy, which one thread may use at a time.
class KILN_API Rng {
 public:
  explicit Rng(std::uint64_t seed, std::uint64_t draws = 0) : seed_(seed), draws_(draws) {}

  std::uint64_t seed() const { return seed_; }
  /// Each call below is one draw, unless it throws.
  std::uint64_t draws() const { return draws_; }

  template <Element T>
  Array<T> uniform(const Shape& shape, const Distribution& distribution = {}) {
    return uniform<T>(shape, 0, 1, distribution);
  }
  template <Element T>
  Array<T> uniform(const Shape& shape, double low, double high,
                   const Distribution& distribution = {}) {
    return uniform(shape, dtype_of<T>, low, high, distribution).template as<T>();
  }
  AnyArray uniform(const Shape& shape, DType type, double low = 0, double high = 1,
                   const Distribution& distribution = {});

  template <Element T>
  Array<T> normal(const Shape& shape, const Distribution& distribution = {}) {
    return normal<T>(shape, 0, 1, distribution);
  }
  template <Element T>
  Array<T> normal(const Shape& shape, double mean, double deviation,
                  const Distribution& distribution = {}) {
    return normal(shape, dtype_of<T>, mean, deviation, distribution).template as<T>();
  }
  AnyArray normal(const Shape& shape, DType type, double mean = 0, double deviation = 1,
                  const Distribution& distribution = {});

  template <Element T, class Low, class High>
  Array<T> integers(const Shape& shape, Low low, High high, const Distribution& distribution = {}) {
    return integers(shape, dtype_of<T>, low, high, distribution).template as<T>();
  }
  template <class Low, class High>
  AnyArray integers(const Shape& shape, DType type, Low low, High high,
                    const Distribution& distribution = {}) {
    return draw("integers", shape, distribution, [&](kiln::Rng& window, const Shape& block) {
      return window.integers(block, type, low, high, distribution.placement);
    });
  }

  template <Element T>
  Array<T> bits(const Shape& shape, const Distribution& distribution = {}) {
    return bits(shape, dtype_of<T>, distribution).template as<T>();
  }
  AnyArray bits(const Shape& shape, DType type, const Distribution& distribution = {});

 private:
  AnyArray draw(std::string_view operation, const Shape& shape, const Distribution& distribution,
                const std::function<kiln::AnyArray(kiln::Rng&, const Shape&)>& sample);

  std::uint64_t seed_;
  std::uint64_t draws_;
};

}  // namespace kiln::dist

namespace kiln {
using dist::empty_like;
using dist::full_like;
using dist::ones_like;
using dist::zeros_like;
}  // namespace kiln
