// Gives each element the number of its bin, and tallies the numbers.
#include "kiln/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "algorithms/tally.hpp"
#include "core/format.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/searching.hpp"
#include "ops/call.hpp"
#include "ops/indexing/gather.hpp"

namespace kiln::ops {
namespace {

/// The weights, or an empty handle.
Handle checked_weights(const Signature& function, const Handle& x, const Operand* weights) {
  if (weights == nullptr) return {};
  const Call call({function.name, detail::rules::real}, *weights);
  check_same_device(call.name(), graph::device_of(x), graph::device_of(*weights->array()));
  if (call.shape() != graph::shape_of(x)) {
    fail<ShapeError>("{}: the weights have shape {}, but the array has shape {}", call.name(),
                     call.shape(), graph::shape_of(x));
  }
  return *weights->array();
}

Handle totals(AnyArray numbers, Handle weights, std::int64_t bins, DType type) {
  const graph::Place place = graph::place_of(numbers.handle());
  if (numbers.size() == 0) return filled(Constant{type}, {bins}, place);
  const DType wide = is_floating(type) ? widest_float(*place.device) : type;
  AnyArray result(converted(
      algorithms::tally(std::move(numbers).handle(), std::move(weights), bins, wide), type));
  eval(result);
  return std::move(result).handle();
}

template <class T>
std::pair<T, T> extremes(const AnyArray& x) {
  const Array<T> least = astype<T>(min(x));
  const Array<T> greatest = astype<T>(max(x));
  eval(least, greatest);
  return {least.item(), greatest.item()};
}

/// The bins that `bincount` needs.
std::int64_t count_bins(const AnyArray& x) {
  if (x.size() == 0) return 0;
  std::uint64_t greatest = 0;
  if (is_signed_integer(x.dtype())) {
    const auto [low, high] = extremes<std::int64_t>(x);
    if (low < 0) fail<ValueError>("bincount: takes no negative numbers, but found {}", low);
    greatest = high;
  } else {
    greatest = astype<std::uint64_t>(max(x)).item();
  }
  if (greatest >= std::numeric_limits<std::int64_t>::max() / sizeof(std::int64_t))
    fail<ValueError>("bincount: {} needs too many bins; use unique_counts", greatest);
  return static_cast<std::int64_t>(greatest) + 1;
}

void check_edges(const AnyArray& x, const AnyArray& edges) {
  const Call call({"histogram", detail::rules::real}, Operand(edges));
  check_same_device(call.name(), graph::device_of(x.handle()), graph::device_of(edges.handle()));
  if (edges.ndim() != 1 || edges.size() < 2)
    fail<ShapeError>("histogram: takes a 1-D array of at least 2 edges, not shape {}",
                     edges.shape());
  if (!all(edges(slice(-1)) <= edges(slice(1, {}))))
    fail<ValueError>("histogram: the edges decrease, or one is NaN; sort them");
}

AnyArray search_edges(const AnyArray& x, const AnyArray& edges) {
  return where(x == edges(-1), edges.size() - 2,
               searchsorted(edges, x, {.side = SearchSide::right}) - 1);
}

Bins::Range range_of(const AnyArray& x, const Bins& bins) {
  Bins::Range range{0, 1};
  if (bins.range()) {
    range = *bins.range();
  } else if (x.size() > 0 && x.dtype() == DType::float64) {
    std::tie(range.low, range.high) = extremes<double>(x);
  } else if (x.size() > 0) {
    std::tie(range.low, range.high) = extremes<float>(x);
  }
  if (!std::isfinite(range.low) || !std::isfinite(range.high) || range.low > range.high) {
    fail<ValueError>("histogram: the range from {} to {} is not finite and ascending{}", range.low,
                     range.high, bins.range() ? "" : "; give one, as in {10, low, high}");
  }
  return range.low < range.high ? range : Bins::Range{range.low - 0.5, range.high + 0.5};
}

/// As NumPy's `linspace` computes them in `Real`.
template <class Real, class Edge>
std::vector<Edge> equal_edges(Bins::Range range, std::int64_t count) {
  const auto low = static_cast<Real>(range.low);
  const auto high = static_cast<Real>(range.high);
  const Real step = (high - low) / static_cast<Real>(count);
  std::vector<Edge> edges;
  edges.reserve(count + 1);
  for (std::int64_t k = 0; k <= count; ++k) {
    edges.push_back(static_cast<Edge>(k < count ? static_cast<Real>(k) * step + low : high));
    if (k > 0 && !(static_cast<double>(edges[k - 1]) < static_cast<double>(edges[k]))) {
      fail<ValueError>("histogram: {} cannot divide the range from {} to {} into {} bins",
                       dtype_of<Edge>, range.low, range.high, count);
    }
  }
  return edges;
}

struct Binned {
  AnyArray numbers;
  AnyArray edges;
};

/// Arithmetic finds a bin to within one, and the edges themselves settle it.
template <class Edge>
Binned bin_equally(const AnyArray& x, const Bins& bins) {
  using Real = std::conditional_t<std::is_same_v<Edge, double>, double, float>;
  const std::int64_t count = bins.count();
  const Bins::Range range = range_of(x, bins);
  const std::vector<Edge> list = bins.range() ? equal_edges<double, Edge>(range, count)
                                              : equal_edges<Real, Edge>(range, count);
  AnyArray edges(graph::upload(list.data(), x.dtype(), {count + 1}, graph::place_of(x.handle())));
  const auto low = static_cast<Real>(list.front());
  const auto high = static_cast<Real>(list.back());
  const Real scale = static_cast<Real>(count) / (high - low);
  if (is_half(x.dtype()) || count > 1 << 20 || !std::isnormal(scale)) {
    return {search_edges(x, edges), edges};
  }
  const AnyArray guess = clip(astype<std::int32_t>((x - low) * scale), 0, count - 1);
  const auto edge = [&](std::int64_t side) {
    return AnyArray(take_unchecked(edges(slice(side, {})).handle(), guess.handle(), 0));
  };
  AnyArray number = minimum(guess - (x < edge(0)) + (x >= edge(1)), count - 1);
  return {where(x <= high, std::move(number), -1), edges};
}

Binned bin(const AnyArray& x, const Bins& bins, DType edge_type) {
  if (bins.edges()) {
    check_edges(x, *bins.edges());
    return {search_edges(x, *bins.edges()), astype(*bins.edges(), edge_type)};
  }
  if (bins.count() < 1) fail<ValueError>("histogram: needs at least 1 bin, not {}", bins.count());
  if (bins.count() >= std::numeric_limits<std::int32_t>::max())
    fail<ValueError>("histogram: {} equal bins are too many", bins.count());
  const AnyArray values = converted(x, edge_type);
  switch (edge_type) {
    case DType::float16: return bin_equally<float16>(values, bins);
    case DType::bfloat16: return bin_equally<bfloat16>(values, bins);
    case DType::float32: return bin_equally<float>(values, bins);
    default: return bin_equally<double>(values, bins);
  }
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle bincount(const Operand& x, const Operand* weights, BincountOptions options) {
  const ops::Call call(signatures::bincount, x);
  const AnyArray numbers(Handle(ops::peek(call.name(), x)));
  if (numbers.ndim() != 1)
    fail<ShapeError>("bincount: takes a 1-D array, not shape {}", call.shape());
  if (options.minlength < 0)
    fail<ValueError>("bincount: minlength is negative, {}", options.minlength.value);
  Handle amounts = ops::checked_weights(signatures::bincount, numbers.handle(), weights);
  const DType type = amounts ? DType::float64 : DType::int64;
  ops::check_support(call.name(), type, graph::device_of(numbers.handle()));
  check_shape(call.name(), {options.minlength}, type);
  const std::int64_t bins = std::max(ops::count_bins(numbers), options.minlength.value);
  return ops::totals(numbers, std::move(amounts), bins, type);
}

Histogram<Handle, Handle> histogram(const Operand& x, const Bins& bins, const Operand* weights) {
  const ops::Call call(signatures::histogram, x);
  const Handle& array = ops::peek(call.name(), x);
  Handle amounts = ops::checked_weights(signatures::histogram, array, weights);
  const DType type =
      amounts ? ops::Call(signatures::weighted_histogram, *weights).result_type() : DType::int64;
  auto [numbers, edges] = ops::bin(AnyArray(Handle(array)), bins, call.type());
  return {ops::totals(std::move(numbers), std::move(amounts), edges.size() - 1, type),
          std::move(edges).handle()};
}

}  // namespace kiln::detail::untyped
