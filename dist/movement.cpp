// Redistribution, of which scatter and gather are the cases in which one rank holds everything.
#include "kiln/dist/movement.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "exchange.hpp"
#include "kiln/copy.hpp"
#include "kiln/creation.hpp"

namespace kiln::dist::detail {
namespace {

/// The view of this rank's block that lies in a rank's block of another partition; it may be empty.
kiln::AnyArray overlap(const AnyArray& array, const Partition& other, int rank) {
  if (!other.axis()) return array.local();
  const int axis = *other.axis();
  const Range wanted = range_of(other, rank);
  const Range held =
      array.axis() == axis ? range_of(array.partition()) : Range{0, other.shape()[axis]};
  const auto local = [&](std::int64_t index) {
    return std::clamp(index, held.start, held.stop) - held.start;
  };
  return sliced(array.local(), axis, Range{local(wanted.start), local(wanted.stop)});
}

Messages messages_between(const AnyArray& source, const AnyArray& target) {
  Messages messages;
  if (!source.axis()) return messages;
  const Communicator communicator = source.communicator();
  // One message to all is packed once.
  if (!target.axis()) messages.push_back({Direction::out, {}, source.local()});
  // Each rank starts with another peer, so that none is everyone's first.
  for (int step = 1; step < communicator.size(); ++step) {
    const int peer = (communicator.rank() + step) % communicator.size();
    if (target.axis()) {
      messages.push_back({Direction::out, {peer}, overlap(source, target.partition(), peer)});
    } else {
      messages.front().ranks.push_back(peer);
    }
    messages.push_back({Direction::in, {peer}, overlap(target, source.partition(), peer)});
  }
  return messages;
}

/// Within a collective.
AnyArray moved(Vote vote, const AnyArray& source, const Partition& partition,
               const Placement& placement) {
  AnyArray target(partition, kiln::empty(partition.block_shape(), source.dtype(), placement));
  const int rank = partition.communicator().rank();
  kiln::copy(overlap(target, source.partition(), rank), overlap(source, partition, rank));
  transfer(partition.communicator().channel(),
           vote.with(source.dtype()).with(source.partition()).with(partition),
           messages_between(source, target));
  return target;
}

/// What the root of a scatter tells the others.
struct Outline {
  DType type = DType::bool_;
  std::size_t rank = 0;
  std::array<std::int64_t, max_rank> extents{};

  Shape shape() const { return std::span(extents.data(), rank); }
};

Outline outline_of(const kiln::AnyArray& whole, bool is_typed) {
  if (is_record(whole.dtype()) && !is_typed)
    fail<TypeError>("scatter: other ranks cannot know {}; pass an Array<T>", name(whole.dtype()));
  Outline outline{whole.dtype(), whole.shape().size()};
  std::ranges::copy(whole.shape(), outline.extents.begin());
  return outline;
}

}  // namespace

AnyArray joined(const kiln::AnyArray& block, const Distribution& distribution) {
  const Communicator communicator = communicator_of(distribution);
  Channel& channel = communicator.channel();
  return channel.collectively([&]() -> AnyArray {
    kiln::AnyArray placed = block.to(distribution.placement);
    Vote vote = Vote("from_local").with(block.dtype());
    if (!distribution.axis || block.ndim() == 0) {
      const Partition partition(communicator, block.shape(), replicated);
      channel.agree(vote.with(partition));
      return {partition, std::move(placed)};
    }
    const int axis = resolve_axis("from_local", *distribution.axis, block.shape());
    std::vector<std::int64_t> extents(channel.size());
    channel.agree(vote.with(with_extent(block.shape(), axis, -1)));
    channel.check(MPI_Allgather(block.shape().begin() + axis, 1, MPI_INT64_T, extents.data(), 1,
                                MPI_INT64_T, channel.native()),
                  "MPI_Allgather");
    std::int64_t total = 0;
    for (const std::int64_t extent : extents) {
      if (__builtin_add_overflow(total, extent, &total))
        fail<ShapeError>("from_local: the extent of axis {} overflows", axis);
    }
    return {Partition(communicator, with_extent(block.shape(), axis, total), axis, extents),
            std::move(placed)};
  });
}

AnyArray scattered(const kiln::AnyArray& whole, std::optional<DType> type, int root,
                   const Distribution& distribution) {
  const Communicator communicator = communicator_of(distribution);
  Channel& channel = communicator.channel();
  return channel.collectively([&]() -> AnyArray {
    check_rank("scatter", communicator, root);
    const bool is_root = channel.rank() == root;
    Outline outline = is_root ? outline_of(whole, type.has_value()) : Outline();
    channel.agree(Vote("scatter").with_numbers("root", Shape{root}));
    channel.check(MPI_Bcast(&outline, sizeof outline, MPI_BYTE, root, channel.native()),
                  "MPI_Bcast");

    // An array of rank 0 has no axis on which the root could hold it all, so it travels as a row.
    const Shape shape = outline.rank == 0 ? Shape{1} : outline.shape();
    const Partition start = on_root(communicator, shape, root);
    const AnyArray source(start, is_root
                                     ? kiln::reshape(whole, shape)
                                     : kiln::empty(start.block_shape(), type.value_or(outline.type),
                                                   distribution.placement));
    const Partition end = even_partition("scatter", communicator, shape,
                                         outline.rank == 0 ? replicated : distribution.axis);
    AnyArray result = moved(Vote("scatter"), source, end, distribution.placement);
    return outline.rank == 0 ? std::move(result)(0) : std::move(result);
  });
}

std::optional<kiln::AnyArray> gathered(const AnyArray& x, int root) {
  const Communicator communicator = x.communicator();
  return communicator.channel().collectively([&]() -> std::optional<kiln::AnyArray> {
    check_rank("gather", communicator, root);
    const AnyArray source = x.ndim() == 0 ? x(newaxis) : x;
    AnyArray result = moved(Vote("gather").with_numbers("root", Shape{root}), source,
                            on_root(communicator, source.shape(), root), x.local().placement());
    if (communicator.rank() != root) return std::nullopt;
    return kiln::reshape(std::move(result).local(), x.shape());
  });
}

AnyArray redistributed(const AnyArray& x, const Partition& partition) {
  return x.communicator().channel().collectively([&] {
    check_communicators("redistribute", x.partition(), partition);
    if (partition.shape() != x.shape()) {
      fail<ShapeError>("redistribute: the array has shape {}, and the partition {}",
                       text(x.shape()), text(partition.shape()));
    }
    return moved(Vote("redistribute"), x, partition, x.local().placement());
  });
}

AnyArray redistributed(const AnyArray& x, std::optional<std::int64_t> axis) {
  return x.communicator().channel().collectively([&] {
    return redistributed(x, even_partition("redistribute", x.communicator(), x.shape(), axis));
  });
}

}  // namespace kiln::dist::detail
