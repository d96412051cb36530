// Reduces each block on its device, and combines the results where the split axis is reduced.
#include "kiln/dist/reduction.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "blocks.hpp"
#include "combine.hpp"
#include "kiln/creation.hpp"
#include "kiln/dist/elementwise.hpp"
#include "kiln/type_info.hpp"

namespace kiln::dist::detail {
namespace {

constexpr std::array<std::string_view, 11> names{"sum", "prod", "min",  "max", "argmin", "argmax",
                                                 "any", "all",  "mean", "var", "stddev"};

/// The arguments of a call.
struct Request {
  Reduction reduction;
  const Axes& axes;
  KeepDims keep;
  VarianceOptions options;

  bool reduces(int axis, int rank) const {
    const auto is_it = [&](std::int64_t named) { return named == axis || named == axis - rank; };
    return axes.is_all() || std::ranges::any_of(axes.list(), is_it);
  }

  kiln::AnyArray apply(kiln::AnyArray x) const {
    switch (reduction) {
      case Reduction::sum: return kiln::sum(std::move(x), axes, keep);
      case Reduction::prod: return kiln::prod(std::move(x), axes, keep);
      case Reduction::min: return kiln::min(std::move(x), axes, keep);
      case Reduction::max: return kiln::max(std::move(x), axes, keep);
      case Reduction::argmin: return kiln::argmin(std::move(x), axes, keep);
      case Reduction::argmax: return kiln::argmax(std::move(x), axes, keep);
      case Reduction::any: return kiln::any(std::move(x), axes, keep);
      case Reduction::all: return kiln::all(std::move(x), axes, keep);
      case Reduction::mean: return kiln::mean(std::move(x), axes, keep);
      case Reduction::var: return kiln::var(std::move(x), axes, options, keep);
      default: return kiln::stddev(std::move(x), axes, options, keep);
    }
  }
};

kiln::AnyArray converted(kiln::AnyArray x, DType type) {
  return x.dtype() == type ? std::move(x) : kiln::astype(std::move(x), type);
}

/// What no value loses to.
kiln::AnyArray identity(Combination extreme, const Shape& shape, DType type,
                        const Placement& place) {
  const bool is_top = extreme == Combination::min;
  if (is_bool(type)) return kiln::full(shape, is_top, type, place);
  if (is_integer(type)) {
    return is_top ? kiln::full(shape, iinfo(type).max, type, place)
                  : kiln::full(shape, iinfo(type).min, type, place);
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return kiln::full(shape, is_top ? infinity : -infinity, type, place);
}

kiln::AnyArray divided(kiln::AnyArray total, std::int64_t count) {
  if (!is_complex(total.dtype())) return std::move(total) / count;
  // A complex division would let an infinite part spoil the other.
  const kiln::AnyArray parts =
      kiln::reinterpret(total, real_type(total.dtype()), {2 * total.size()});
  return kiln::reinterpret(parts / count, total.dtype(), total.shape());
}

/// One collective reduction.
class Across {
 public:
  Across(const Request& request, AnyArray x)
      : request_(request),
        partition_(x.partition()),
        channel_(partition_.communicator().channel()),
        block_(std::move(x).local()),
        place_(block_.placement()),
        // Never computed: it raises kiln's own errors, and has the result's type and shape.
        model_(request.apply(kiln::zeros(partition_.shape(), block_.dtype(), place_))),
        vote_(names.at(static_cast<std::size_t>(request.reduction))) {
    Shape reduced;
    for (int axis = 0; axis < block_.ndim(); ++axis) {
      if (!request.reduces(axis, block_.ndim())) continue;
      reduced.push_back(axis);
      count_ *= partition_.shape()[axis];
      if (axis > partition_.axis()) inner_count_ *= partition_.shape()[axis];
    }
    vote_.with(block_.dtype()).with(partition_).with_numbers("axes", reduced);
    if (request.keep.value) vote_.with("with", "keepdims");
    if (request.options.correction != 0)
      vote_.with("correction", fmt::format("{}", request.options.correction));
  }

  AnyArray run() {
    AnyArray result(Partition(partition_.communicator(), model_.shape(), replicated),
                    converted(combined(), model_.dtype()));
    channel_.agree(vote_);
    return result;
  }

 private:
  kiln::AnyArray combined() {
    switch (request_.reduction) {
      case Reduction::sum: return fold(Combination::sum);
      case Reduction::prod: return fold(Combination::prod);
      case Reduction::any: return fold(Combination::max);
      case Reduction::all: return fold(Combination::min);
      case Reduction::min: return extreme(Combination::min);
      case Reduction::max: return extreme(Combination::max);
      case Reduction::argmin: return search(Combination::min);
      case Reduction::argmax: return search(Combination::max);
      case Reduction::mean: return average(std::move(block_), request_.keep);
      case Reduction::var: return variance();
      default: return kiln::sqrt(variance());
    }
  }

  bool is_empty() const { return range_of(partition_).length() == 0; }

  kiln::AnyArray fold(Combination combination) {
    // 16-bit floats are rounded once, at the end.
    if (is_half(block_.dtype())) block_ = kiln::astype(std::move(block_), DType::float32);
    return combine(channel_, vote_, combination, request_.apply(std::move(block_)));
  }

  kiln::AnyArray extreme(Combination combination) {
    return combine(channel_, vote_, combination,
                   is_empty() ? identity(combination, model_.shape(), model_.dtype(), place_)
                              : request_.apply(std::move(block_)));
  }

  kiln::AnyArray search(Combination combination) {
    kiln::AnyArray values = kiln::zeros(model_.shape(), block_.dtype(), place_);
    std::vector<std::int64_t> positions(model_.size(), nowhere);
    if (!is_empty()) {
      values = combination == Combination::min ? kiln::min(block_, request_.axes)
                                               : kiln::max(block_, request_.axes);
      const kiln::AnyArray found = request_.apply(std::move(block_));
      kiln::eval(values, found);
      positions = found.to_vector<std::int64_t>();
      // Positions count among the reduced axes, of which the split one is shorter here.
      const Range own = range_of(partition_);
      const std::int64_t run = own.length() * inner_count_;
      const std::int64_t whole_run = partition_.boundaries().back() * inner_count_;
      for (std::int64_t& position : positions)
        position = position / run * whole_run + own.start * inner_count_ + position % run;
    }
    return kiln::from_host(
        choose(channel_, vote_, combination, std::move(values), std::move(positions)),
        model_.shape(), place_);
  }

  static kiln::AnyArray inexact(kiln::AnyArray x) {
    const bool is_exact = is_integer(x.dtype()) || is_bool(x.dtype());
    const DType type = is_exact ? DType::float64 : combining_type(x.dtype());
    return converted(std::move(x), type);
  }

  kiln::AnyArray total(kiln::AnyArray x, KeepDims keep) {
    return combine(channel_, vote_, Combination::sum, kiln::sum(std::move(x), request_.axes, keep));
  }

  kiln::AnyArray average(kiln::AnyArray x, KeepDims keep) {
    return divided(total(inexact(std::move(x)), keep), count_);
  }

  /// Two passes, as on one device.
  kiln::AnyArray variance() {
    kiln::AnyArray centre = average(block_, keepdims);
    kiln::AnyArray squares = inexact(std::move(block_)) - std::move(centre);
    squares = is_complex(squares.dtype())
                  ? kiln::square(kiln::real(squares)) + kiln::square(kiln::imag(squares))
                  : kiln::square(std::move(squares));
    const double freedom = static_cast<double>(count_) - request_.options.correction;
    return total(std::move(squares), request_.keep) /
           (freedom > 0 ? freedom : std::numeric_limits<double>::quiet_NaN());
  }

  const Request& request_;
  Partition partition_;
  Channel& channel_;
  kiln::AnyArray block_;
  Placement place_;
  kiln::AnyArray model_;
  Vote vote_;
  std::int64_t count_ = 1;        ///< Of the elements behind each result.
  std::int64_t inner_count_ = 1;  ///< The part of that from the axes after the split one.
};

AnyArray within_blocks(const Request& request, AnyArray x) {
  const Partition source = x.partition();
  kiln::AnyArray block = request.apply(std::move(x).local());
  if (!source.axis()) {
    const Partition partition(source.communicator(), block.shape(), replicated);
    return {partition, std::move(block)};
  }
  int axis = 0;
  for (int earlier = 0; earlier < source.axis(); ++earlier) {
    if (request.keep.value || !request.reduces(earlier, static_cast<int>(source.shape().size())))
      ++axis;
  }
  Shape shape = with_extent(block.shape(), axis, source.boundaries().back());
  return {source.reshaped(std::move(shape), axis), std::move(block)};
}

}  // namespace

AnyArray reduce(Reduction reduction, AnyArray x, const Axes& axes, KeepDims keep,
                VarianceOptions options) {
  const Request request{reduction, axes, keep, options};
  const Communicator communicator = x.communicator();
  if (x.axis() && request.reduces(*x.axis(), x.ndim()))
    return communicator.channel().collectively([&] { return Across(request, std::move(x)).run(); });
  return locally(communicator, [&] { return within_blocks(request, std::move(x)); });
}

AnyArray beside(const kiln::AnyArray& plain, const ArrayBase& neighbour) {
  return locally(neighbour.communicator(), [&]() -> AnyArray {
    return {Partition(neighbour.communicator(), plain.shape(), replicated),
            plain.to(neighbour.device())};
  });
}

bool are_equal(const AnyArray& x, const AnyArray& y) {
  if (x.shape() == y.shape()) return dist::all(dist::equal(x, y)).item<bool>();
  // A plain array's shape may be this rank's alone.
  if (x.axis() || y.axis()) {
    Channel& channel = x.communicator().channel();
    channel.collectively(
        [&] { channel.agree(Vote("array_equal").with(x.shape()).with(y.shape())); });
  }
  return false;
}

}  // namespace kiln::dist::detail
