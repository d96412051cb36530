// Finds who holds the pieces of a range, and rolls an array with them.
#include "neighbours.hpp"

#include <algorithm>

#include "kiln/creation.hpp"
#include "kiln/dist/movement.hpp"
#include "kiln/joining.hpp"

namespace kiln::dist {
namespace {

/// From 0 up to the extent.
std::int64_t wrapped(std::int64_t index, std::int64_t extent) {
  return index % extent + (index % extent < 0 ? extent : 0);
}

/// Calls `visit(rank, range in its block)` for each piece of the range, in order.
template <class Visit>
void for_each_piece(const Partition& partition, Range range, const Visit& visit) {
  const std::vector<std::int64_t>& boundaries = partition.boundaries();
  while (range.length() > 0) {
    const std::int64_t index = wrapped(range.start, boundaries.back());
    const auto end = std::ranges::upper_bound(boundaries, index);
    const std::int64_t length = std::min(range.length(), *end - index);
    const std::int64_t start = index - *(end - 1);
    visit(static_cast<int>(end - boundaries.begin()) - 1, Range{start, start + length});
    range.start += length;
  }
}

/// Collective.
kiln::AnyArray rolled_across(const AnyArray& x, std::int64_t shift) {
  Channel& channel = x.communicator().channel();
  return channel.collectively([&] {
    Messages messages;
    const auto source = [&](Range block) { return Range{block.start - shift, block.stop - shift}; };
    const Stretch stretch(x, source, messages);
    transfer(channel,
             Vote("roll").with(x.dtype()).with(x.partition()).with_numbers("by", Shape{shift}),
             messages);
    return stretch.part(stretch.range());
  });
}

}  // namespace

Stretch::Stretch(const AnyArray& array, const std::function<Range(Range)>& wanted,
                 Messages& messages)
    : axis_(*array.axis()) {
  const Partition& partition = array.partition();
  const kiln::AnyArray block = array.local();
  const int own_rank = partition.communicator().rank();
  if (range_of(partition).length() == 0) {
    pieces_.push_back(block);
    return;
  }
  range_ = wanted(range_of(partition));
  for_each_piece(partition, range_, [&](int owner, Range piece) {
    if (owner == own_rank) return pieces_.push_back(sliced(block, axis_, piece));
    pieces_.push_back(kiln::empty_like(block, with_extent(block.shape(), axis_, piece.length())));
    messages.push_back({Direction::in, {owner}, pieces_.back()});
  });
  for (int rank = 0; rank < partition.communicator().size(); ++rank) {
    if (rank == own_rank || range_of(partition, rank).length() == 0) continue;
    for_each_piece(partition, wanted(range_of(partition, rank)), [&](int owner, Range piece) {
      if (owner == own_rank)
        messages.push_back({Direction::out, {rank}, sliced(block, axis_, piece)});
    });
  }
}

kiln::AnyArray Stretch::part(Range part) const {
  std::vector<kiln::AnyArray> found;
  std::int64_t start = range_.start;
  for (const kiln::AnyArray& piece : pieces_) {
    const std::int64_t length = piece.shape()[axis_];
    const Range within{std::max<std::int64_t>(part.start - start, 0),
                       std::min(part.stop - start, length)};
    if (within.length() > 0) found.push_back(sliced(piece, axis_, within));
    start += length;
  }
  if (found.empty()) return sliced(pieces_.front(), axis_, Range{});
  return found.size() == 1 ? found.front() : kiln::concat(found, axis_);
}

AnyArray detail::rolled(const AnyArray& x, const Shape& shifts, const Axes& axes) {
  return locally(x.communicator(), [&]() -> AnyArray {
    if (!x.axis()) return {x.partition(), kiln::roll(x.local(), shifts, axes)};
    if (axes.is_all() && x.ndim() > 1)
      fail<ValueError>("roll: {} cannot be rolled flat; name the axes", text(x.partition()));
    const Shape named = axes.is_all() ? Shape{0} : axes.list();
    if (shifts.size() != 1 && shifts.size() != named.size()) {
      fail<ValueError>("roll: the shifts {} need as many axes, but there are {}", text(shifts),
                       named.size());
    }
    const std::int64_t extent = std::max<std::int64_t>(x.shape()[*x.axis()], 1);
    std::optional<std::int64_t> across;
    Shape local_shifts;
    for (std::size_t i = 0; i < named.size(); ++i) {
      const std::int64_t shift = shifts[shifts.size() == 1 ? 0 : i];
      const bool is_split = resolve_axis("roll", named[i], x.shape()) == x.axis();
      if (is_split) across = (across.value_or(0) + wrapped(shift, extent)) % extent;
      local_shifts.push_back(is_split ? 0 : shift);
    }
    return {x.partition(),
            kiln::roll(across ? rolled_across(x, *across) : x.local(), local_shifts, named)};
  });
}

}  // namespace kiln::dist
