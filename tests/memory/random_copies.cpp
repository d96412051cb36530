// Draws views as chains of slices and permutations, and works out their positions by hand.
#include "memory/random_copies.hpp"

#include <algorithm>
#include <complex>
#include <random>

#include "core/format.hpp"
#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

using Random = std::mt19937_64;
using Numbers = std::vector<std::int64_t>;

std::int64_t below(Random& random, std::int64_t bound) {
  return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(bound));
}

std::int64_t product(const Numbers& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), std::int64_t{1}, std::multiplies());
}

/// A stretch of a flat storage, reshaped to `block`, sliced by `steps`, and permuted by `order`.
struct Pattern {
  Pattern(Random& random, const Numbers& extents) : shape(extents), order(extents.size()) {
    std::iota(order.begin(), order.end(), 0);
    if (below(random, 2) == 0) {
      for (std::size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[random() % i]);
    }
    block.resize(shape.size());
    steps.resize(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t step = std::array{1, 1, 1, -1, 2, -2}[random() % 6];
      steps[order[axis]] = step;
      block[order[axis]] = shape[axis] * std::abs(step) + below(random, 2);
    }
    start = below(random, 5);
    first = start;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t source = order[axis];
      const std::int64_t unit = product({block.begin() + source + 1, block.end()});
      strides.push_back(unit * steps[source]);
      if (steps[source] < 0) first += (block[source] - 1) * unit;
    }
    if (product(shape) == 0) first = start;
  }

  std::int64_t end() const { return start + product(block); }

  /// In the storage, of the element at a position in row-major order.
  std::int64_t position(std::int64_t linear) const {
    std::int64_t found = first;
    for (std::size_t axis = shape.size(); axis-- > 0; linear /= shape[axis]) {
      found += linear % shape[axis] * strides[axis];
    }
    return found;
  }

  AnyArray view_of(const AnyArray& storage) const {
    AnyArray view = reshape(storage(slice(start, end())), block);
    // Each round slices the first axis and moves it last.
    for (const std::int64_t step : steps) view = moveaxis(view(slice({}, {}, step)), 0, -1);
    view = permute_dims(view, order);
    for (const std::int64_t extent : shape) view = moveaxis(view(slice(extent)), 0, -1);
    return view;
  }

  template <class T>
  HostView<T> view_of(T* storage) const {
    Strides bytes(strides);
    for (std::int64_t& stride : bytes) stride *= std::int64_t{sizeof(T)};
    return host_view(storage + first, shape, bytes);
  }

  std::string text() const {
    return fmt::format("shape {} strides {} from {}", Shape(shape), Shape(strides), first);
  }

  Numbers shape;
  Numbers order;
  Numbers block;
  Numbers steps;
  std::int64_t start = 0;
  std::int64_t first = 0;
  Numbers strides;  ///< In elements.
};

template <class T>
class Storage {
 public:
  Storage(Random& random, const Home& home, std::int64_t size) : model(size) {
    for (T& value : model) {
      if constexpr (std::is_integral_v<T>) {
        value = static_cast<T>(random());
      } else {
        value = {static_cast<float>(below(random, 9999)), static_cast<float>(below(random, 9999))};
      }
    }
    if (home) {
      array_ = from_host(model, *home);
    } else {
      host_ = model;
    }
  }

  /// Calls `use` with a view. Memory that the host sees may be shown as the host's.
  template <class Use>
  void show(const Pattern& pattern, bool as_host, const Use& use) {
    if (!array_) return use(pattern.view_of(host_.data()));
    if (as_host && array_->memory() != Memory::device) {
      return use(pattern.view_of(array_->host_span().data()));
    }
    use(pattern.view_of(*array_));
  }

  bool matches_model() const { return (array_ ? array_->to_vector() : host_) == model; }

  std::vector<T> model;

 private:
  std::optional<Array<T>> array_;
  std::vector<T> host_;
};

Numbers random_shape(Random& random, const CopyTrials& trials) {
  Numbers shape(below(random, 8) == 0 ? 0 : 1 + below(random, trials.most_axes));
  for (std::int64_t& extent : shape) {
    extent = below(random, 24) == 0 ? 0 : trials.extents[random() % trials.extents.size()];
  }
  return shape;
}

std::string describe(const Home& home) {
  if (!home) return "pageable memory";
  return fmt::format("{} memory of {}", name(*home->memory), home->device->id());
}

template <class T>
void check_copy(Random& random, const Home& to_home, const Home& from_home,
                const CopyTrials& trials) {
  const bool is_linear = below(random, 3) == 0;
  const bool overlaps = describe(to_home) == describe(from_home) && below(random, 2) == 0;
  const Pattern to(random, random_shape(random, trials));
  const Pattern from(random, is_linear ? random_shape(random, trials) : to.shape);
  const std::int64_t most = std::min(product(to.shape), product(from.shape));
  const std::int64_t count = is_linear ? below(random, most + 1) : most;
  const std::int64_t to_first = below(random, product(to.shape) - count + 1);
  const std::int64_t from_first = below(random, product(from.shape) - count + 1);

  const std::int64_t size = std::max(to.end(), from.end()) + 3;
  Storage<T> destination(random, to_home, size);
  Storage<T> other(random, from_home, size);
  Storage<T>& source = overlaps ? destination : other;
  const std::vector<T> before = source.model;
  for (std::int64_t i = 0; i < count; ++i) {
    destination.model[to.position(to_first + i)] = before[from.position(from_first + i)];
  }

  const bool to_as_host = below(random, 4) == 0;
  const bool from_as_host = below(random, 4) == 0;
  destination.show(to, to_as_host, [&](const auto& to_view) {
    source.show(from, from_as_host, [&](const auto& from_view) {
      if (is_linear) return copy(to_view, to_first, from_view, from_first, count);
      copy(to_view, from_view);
    });
  });
  ASSERT_TRUE(destination.matches_model() && other.matches_model())
      << fmt::format("{} elements\nto position {} of {} in {}\nfrom position {} of {} in {}", count,
                     to_first, to.text(), describe(to_home), from_first, from.text(),
                     overlaps ? "the same storage" : describe(from_home));
}

}  // namespace

std::vector<Home> homes_on(Device device) {
  std::vector<Home> homes{std::nullopt};
  for (const Memory kind : {Memory::device, Memory::unified, Memory::host}) {
    if (device.supports(kind)) homes.emplace_back(Placement{device, kind});
  }
  return homes;
}

template <class T>
void check_random_copies(const std::vector<Home>& destinations, const std::vector<Home>& sources,
                         const CopyTrials& trials) {
  Random random(trials.seed);
  for (const Home& destination : destinations) {
    for (const Home& source : sources) {
      for (int trial = 0; trial < trials.count; ++trial) {
        ASSERT_NO_FATAL_FAILURE(check_copy<T>(random, destination, source, trials));
      }
    }
  }
}

template void check_random_copies<std::uint8_t>(const std::vector<Home>&, const std::vector<Home>&,
                                                const CopyTrials&);
template void check_random_copies<std::uint32_t>(const std::vector<Home>&, const std::vector<Home>&,
                                                 const CopyTrials&);
template void check_random_copies<std::complex<float>>(const std::vector<Home>&,
                                                       const std::vector<Home>&, const CopyTrials&);

}  // namespace kiln::test
