// Applies a function to a block in ranges: the interior while the halos travel, then the two rims.
#include "kiln/dist/stencil.hpp"

#include <algorithm>

#include "kiln/creation.hpp"
#include "kiln/memory.hpp"
#include "neighbours.hpp"

namespace kiln::dist::detail {
namespace {

/// The CPU computes at the call, and MPI moves a long message only within its own calls. So there
/// the interior is cut into bands, with a turn for MPI after each; they are long enough to hide the
/// cost of a call. The cuts depend on sizes alone, so that a program repeats bit for bit.
constexpr std::int64_t least_band_bytes = 1 << 20;
constexpr std::int64_t most_bands = 4;

Halo checked(std::string_view operation, Halo halo, const AnyArray& x) {
  if (halo.width < 0)
    fail<ValueError>("{}: the halo's width {} is negative", operation, halo.width);
  if (halo.periodic && halo.shrinks)
    fail<ValueError>("{}: a function that shrinks a periodic axis would lose its ends", operation);
  if (!x.axis()) return halo;
  const std::int64_t extent = x.shape()[*x.axis()];
  if (halo.shrinks && halo.width > extent / 2) {
    fail<ShapeError>("{}: axis {} of shape {} cannot shrink by {} at each end", operation,
                     *x.axis(), text(x.shape()), halo.width);
  }
  if (!halo.periodic || extent == 0) return {std::min(halo.width, extent), false, halo.shrinks};
  const std::int64_t row_bytes = std::max<std::int64_t>(x.size() / extent, 1) * itemsize(x.dtype());
  if (halo.width > x.device().memory_bytes() / row_bytes) {
    fail<OutOfMemory>("{}: a halo of width {} round shape {} exceeds the memory of {}", operation,
                      halo.width, text(x.shape()), x.device().id());
  }
  return halo;
}

Range widened(Range range, const Halo& halo, std::int64_t extent) {
  const Range wide{range.start - halo.width, range.stop + halo.width};
  if (halo.periodic) return wide;
  return {std::max<std::int64_t>(wide.start, 0), std::min(wide.stop, extent)};
}

Stretch stretch_of(const AnyArray& x, const Halo& halo, Messages& messages) {
  // Else each message and each band would compute its own part of a lazy block.
  kiln::eval(x.local());
  const std::int64_t extent = x.shape()[*x.axis()];
  return {x, [&](Range block) { return widened(block, halo, extent); }, messages};
}

Vote vote_for(std::string_view operation, std::span<const AnyArray> arrays, const Halo& halo) {
  Vote vote(operation);
  for (const AnyArray& array : arrays) vote.with(array.dtype()).with(array.partition());
  if (halo.shrinks) vote.with("a function that", "shrinks");
  return vote.with_numbers(halo.periodic ? "periodic halo" : "halo", Shape{halo.width});
}

/// How the results are cut.
Partition cuts_of(const AnyArray& x, const Halo& halo) {
  if (!halo.shrinks) return x.partition();
  const int axis = *x.axis();
  const std::int64_t end = x.shape()[axis] - halo.width;
  std::vector<std::int64_t> extents(x.communicator().size());
  for (int rank = 0; rank < std::ssize(extents); ++rank) {
    const Range block = range_of(x.partition(), rank);
    extents[rank] =
        std::clamp(block.stop, halo.width, end) - std::clamp(block.start, halo.width, end);
  }
  return {x.communicator(), with_extent(x.shape(), axis, end - halo.width), axis, extents};
}

/// Its ranges count along the operands' split axis.
class Sweep {
 public:
  Sweep(const BlockFunction& function, std::span<const AnyArray> operands, const Halo& halo,
        Messages& messages)
      : function_(function),
        operands_(operands),
        cuts_(cuts_of(operands.front(), halo)),
        halo_(halo),
        margin_(halo.shrinks ? halo.width : 0),
        axis_(*cuts_.axis()),
        extent_(operands.front().shape()[axis_]),
        block_(range_of(operands.front().partition())),
        output_{range_of(cuts_).start + margin_, range_of(cuts_).stop + margin_} {
    stretches_.reserve(operands.size());
    for (const AnyArray& operand : operands)
      stretches_.push_back(stretch_of(operand, halo, messages));
  }

  void write_to(const AnyArray& destination) {
    check_communicators("stencil", cuts_, destination.partition());
    if (destination.axis() != axis_ || destination.partition().boundaries() != cuts_.boundaries()) {
      fail<ShapeError>("stencil: a result that is cut as {} cannot be written to {}", text(cuts_),
                       text(destination.partition()));
    }
    results_ = {destination.local()};
    has_destination_ = true;
  }

  /// Runs all of it, with an exchange that has been started.
  std::vector<AnyArray> run(Exchange& exchange) {
    const Range inner = interior();
    const std::int64_t bands = band_count(inner);
    const std::int64_t step = (inner.length() + bands - 1) / bands;
    for (std::int64_t start = inner.start; start < inner.stop; start += step) {
      exchange.poll();
      compute({start, std::min(start + step, inner.stop)});
    }
    exchange.finish();
    compute({output_.start, inner.start});
    compute({inner.stop, output_.stop});
    if (results_.empty()) learn_results();

    std::vector<AnyArray> arrays;
    arrays.reserve(results_.size());
    for (kiln::AnyArray& result : results_) {
      const Partition partition =
          cuts_.reshaped(with_extent(result.shape(), axis_, cuts_.shape()[axis_]), axis_);
      arrays.emplace_back(partition, std::move(result));
    }
    return arrays;
  }

 private:
  /// What needs no halo.
  Range interior() const {
    const Range wide = widened(output_, halo_, extent_);
    const Range inner{wide.start < block_.start ? block_.start + halo_.width : output_.start,
                      wide.stop > block_.stop ? block_.stop - halo_.width : output_.stop};
    return output_.length() > 0 && inner.length() > 0 ? inner : Range{output_.stop, output_.stop};
  }

  std::int64_t band_count(Range inner) const {
    const kiln::AnyArray block = operands_.front().local();
    if (cuts_.communicator().size() == 1 || block.device().id() != "cpu") return 1;
    // Each band also reads the halo's width on both sides.
    const std::int64_t affordable = inner.length() / std::max<std::int64_t>(8 * halo_.width, 1);
    return std::clamp<std::int64_t>(std::min(block.nbytes() / least_band_bytes, affordable), 1,
                                    most_bands);
  }

  /// Also allocates the results, the first time.
  Blocks call(const Blocks& arguments) {
    Blocks values = function_(arguments);
    const std::int64_t length = arguments.front().shape()[axis_] - 2 * margin_;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Shape& shape = values[i].shape();
      if (std::cmp_less_equal(shape.size(), axis_) || shape[axis_] != length) {
        fail<ShapeError>(
            "stencil: the function gave shape {} for shape {}, not the extent {} along axis {}; "
            "check the halo's width and `shrinks`",
            text(shape), text(arguments.front().shape()), length, axis_);
      }
      if (has_destination_ && shape.size() != results_[i].shape().size()) {
        fail<ShapeError>("stencil: the function gave shape {}, and the destination has {} axes",
                         text(shape), results_[i].ndim());
      }
      if (has_destination_) continue;
      const Shape own = with_extent(shape, axis_, output_.length());
      if (i == results_.size()) results_.push_back(kiln::empty_like(values[i], own));
      if (own != results_[i].shape() || values[i].dtype() != results_[i].dtype())
        fail<ShapeError>("stencil: the function's results differ in type or shape between ranges");
    }
    return values;
  }

  void compute(Range range) {
    if (range.length() <= 0) return;
    const Range wide = widened(range, halo_, extent_);
    Blocks arguments;
    arguments.reserve(stretches_.size());
    for (const Stretch& stretch : stretches_) arguments.push_back(stretch.part(wide));
    Blocks values = call(arguments);
    const auto counted_from = [&](std::int64_t origin) {
      return Range{range.start - origin, range.stop - origin};
    };
    for (std::size_t i = 0; i < values.size(); ++i) {
      sliced(results_[i], axis_, counted_from(output_.start))
          .assign(sliced(std::move(values[i]), axis_, counted_from(wide.start + margin_)));
    }
  }

  /// A rank without elements still needs the results' types and shapes, and a function need not
  /// take an empty range.
  void learn_results() {
    const std::int64_t length = widened({margin_, margin_ + 1}, halo_, extent_).length();
    Blocks arguments;
    arguments.reserve(operands_.size());
    for (const AnyArray& operand : operands_) {
      arguments.push_back(
          kiln::ones_like(operand.local(), with_extent(operand.shape(), axis_, length)));
    }
    call(arguments);
  }

  const BlockFunction& function_;
  std::span<const AnyArray> operands_;
  Partition cuts_;
  Halo halo_;
  std::int64_t margin_;  ///< What the function drops at each end.
  int axis_;
  std::int64_t extent_;
  Range block_;
  Range output_;
  std::vector<Stretch> stretches_;
  Blocks results_;
  bool has_destination_ = false;
};

std::vector<AnyArray> apply_to_whole(const BlockFunction& function,
                                     std::span<const AnyArray> operands) {
  Blocks arguments;
  arguments.reserve(operands.size());
  for (const AnyArray& operand : operands) arguments.push_back(operand.local());
  const Blocks values = function(arguments);
  std::vector<AnyArray> results;
  results.reserve(values.size());
  for (const kiln::AnyArray& value : values) {
    results.emplace_back(Partition(operands.front().communicator(), value.shape(), replicated),
                         value.copy());
  }
  return results;
}

/// Without a destination, it makes the results.
std::vector<AnyArray> sweep_all(const AnyArray* destination, const BlockFunction& function,
                                std::span<const AnyArray> operands, const Halo& halo) {
  const AnyArray& first = operands.front();
  Channel& channel = first.communicator().channel();
  return channel.collectively([&] {
    for (const AnyArray& operand : operands) {
      check_communicators("stencil", first.partition(), operand.partition());
      if (operand.axis() != first.axis() ||
          operand.partition().boundaries() != first.partition().boundaries())
        refuse_partitions("stencil", first.partition(), operand.partition());
    }
    const Halo reach = checked("stencil", halo, first);
    const auto overlaps = [&](const AnyArray& x) {
      return may_alias(destination->local(), x.local());
    };
    const bool is_direct =
        destination != nullptr && first.axis() && std::ranges::none_of(operands, overlaps);
    std::vector<AnyArray> results;
    if (first.axis()) {
      Messages messages;
      Sweep sweep(function, operands, reach, messages);
      if (is_direct) sweep.write_to(*destination);
      Exchange exchange(channel, messages);
      channel.agree(vote_for("stencil", operands, halo));
      exchange.start();
      results = sweep.run(exchange);
    } else {
      results = apply_to_whole(function, operands);
    }
    if (destination != nullptr) {
      if (!is_direct) AnyArray(*destination).assign(std::move(results.front()));
      results = {*destination};
    }
    channel.agree(vote_for("the end of stencil", results, halo));
    return results;
  });
}

}  // namespace

std::vector<AnyArray> stencil(const BlockFunction& function, std::span<const AnyArray> operands,
                              const Halo& halo) {
  return sweep_all(nullptr, function, operands, halo);
}

void stencil_into(const AnyArray& destination, const BlockFunction& function,
                  std::span<const AnyArray> operands, const Halo& halo) {
  sweep_all(&destination, function, operands, halo);
}

kiln::AnyArray with_halo(const AnyArray& x, const Halo& halo) {
  Channel& channel = x.communicator().channel();
  return channel.collectively([&] {
    if (!x.axis())
      fail<ValueError>("with_halo: {} has no split axis; use pad", text(x.partition()));
    Messages messages;
    const Stretch stretch = stretch_of(x, checked("with_halo", halo, x), messages);
    transfer(channel, vote_for("with_halo", {&x, 1}, halo), messages);
    return stretch.part(stretch.range()).copy();
  });
}

}  // namespace kiln::dist::detail
