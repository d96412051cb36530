// Cuts a shape into blocks, and checks that operands are cut alike.
#include "kiln/dist/partition.hpp"

#include <algorithm>
#include <ostream>
#include <string>

#include "blocks.hpp"
#include "kiln/dist/array_base.hpp"

namespace kiln::dist {
namespace {

using Boundaries = std::vector<std::int64_t>;

void check_shape(std::string_view operation, const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ShapeError>("{}: shape {} has a negative extent", operation, text(shape));
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count))
      fail<ShapeError>("{}: shape {} is too large for any array", operation, text(shape));
  }
}

Boundaries even_boundaries(std::int64_t extent, int ranks) {
  Boundaries boundaries(ranks + 1);
  for (int rank = 0; rank <= ranks; ++rank)
    boundaries[rank] = rank * (extent / ranks) + std::min<std::int64_t>(rank, extent % ranks);
  return boundaries;
}

Boundaries boundaries_from(const std::vector<std::int64_t>& extents, std::int64_t total,
                           int ranks) {
  if (std::ssize(extents) != ranks)
    fail<ValueError>("Partition: there are {} extents for {} ranks", extents.size(), ranks);
  Boundaries boundaries(ranks + 1);
  for (int rank = 0; rank < ranks; ++rank) {
    const std::int64_t left = total - boundaries[rank];
    if (extents[rank] < 0 || extents[rank] > left || (rank == ranks - 1 && extents[rank] != left)) {
      fail<ShapeError>("Partition: rank {} has the extent {}, where {} of the axis's {} are left",
                       rank, extents[rank], left, total);
    }
    boundaries[rank + 1] = boundaries[rank] + extents[rank];
  }
  return boundaries;
}

}  // namespace

Partition::Partition(const Communicator& communicator, Shape shape,
                     std::optional<std::int64_t> axis)
    : communicator_(communicator), shape_(std::move(shape)) {
  detail::locally(communicator, [&] {
    check_shape("Partition", shape_);
    if (axis) axis_ = resolve_axis("Partition", *axis, shape_);
    boundaries_ = std::make_shared<Boundaries>(
        axis_ ? even_boundaries(shape_[*axis_], communicator.size()) : Boundaries());
  });
}

Partition::Partition(const Communicator& communicator, Shape shape, std::int64_t axis,
                     const std::vector<std::int64_t>& extents)
    : communicator_(communicator), shape_(std::move(shape)) {
  detail::locally(communicator, [&] {
    check_shape("Partition", shape_);
    axis_ = resolve_axis("Partition", axis, shape_);
    boundaries_ =
        std::make_shared<Boundaries>(boundaries_from(extents, shape_[*axis_], communicator.size()));
  });
}

Shape Partition::origin(int rank) const {
  check_rank("origin", communicator_, rank);
  Shape origin = shape_;
  std::ranges::fill(origin, 0);
  if (axis_) origin[*axis_] = boundaries()[rank];
  return origin;
}

Shape Partition::block_shape(int rank) const {
  check_rank("block_shape", communicator_, rank);
  return axis_ ? with_extent(shape_, *axis_, range_of(*this, rank).length()) : shape_;
}

Partition Partition::reshaped(Shape shape, std::int64_t axis) const {
  return detail::locally(communicator_, [&] {
    check_shape("reshaped", shape);
    const int along = resolve_axis("reshaped", axis, shape);
    if (!axis_ || shape[along] != shape_[*axis_]) {
      fail<ShapeError>("reshaped: axis {} of shape {} cannot take the cuts of {}", axis,
                       text(shape), text(*this));
    }
    Partition result = *this;
    result.shape_ = std::move(shape);
    result.axis_ = along;
    return result;
  });
}

bool operator==(const Partition& a, const Partition& b) {
  return a.communicator_ == b.communicator_ && a.shape_ == b.shape_ && a.axis_ == b.axis_ &&
         a.boundaries() == b.boundaries();
}

std::string text(const Shape& shape) {
  std::string words = "(";
  for (const std::int64_t extent : shape)
    words.append(words.size() > 1 ? ", " : "").append(std::to_string(extent));
  words += shape.size() == 1 ? ",)" : ")";
  return words;
}

std::string text(const Partition& partition) {
  constexpr int most_shown = 8;
  std::string words = text(partition.shape());
  const std::optional<int> axis = partition.axis();
  if (!axis) return words + " replicated";
  words.append(" split along axis ").append(std::to_string(*axis)).append(" into ");
  const int ranks = partition.communicator().size();
  for (int rank = 0; rank < std::min(ranks, most_shown); ++rank)
    words.append(rank > 0 ? " + " : "").append(std::to_string(range_of(partition, rank).length()));
  if (ranks > most_shown) words += " + ...";
  return words;
}

std::ostream& operator<<(std::ostream& out, const Partition& partition) {
  return out << text(partition);
}

Partition even_partition(std::string_view operation, const Communicator& communicator,
                         const Shape& shape, std::optional<std::int64_t> axis) {
  check_shape(operation, shape);
  if (!axis || shape.empty()) return {communicator, shape, replicated};
  return {communicator, shape, resolve_axis(operation, *axis, shape)};
}

void check_rank(std::string_view operation, const Communicator& communicator, int rank) {
  if (rank < 0 || rank >= communicator.size())
    fail<IndexError>("{}: there is no rank {} among {}", operation, rank, communicator.size());
}

Partition on_root(const Communicator& communicator, const Shape& shape, int root) {
  std::vector<std::int64_t> extents(communicator.size());
  extents[root] = shape[0];
  return {communicator, shape, 0, extents};
}

void check_communicators(std::string_view operation, const Partition& a, const Partition& b) {
  if (a.communicator() == b.communicator()) return;
  fail<ValueError>("{}: the operands have different communicators; give both the same Communicator",
                   operation);
}

void refuse_partitions(std::string_view operation, const Partition& a, const Partition& b) {
  fail<ShapeError>(
      "{}: one operand is {}, and another {}; redistribute or replicate one, or reach neighbours "
      "with stencil or roll",
      operation, text(a), text(b));
}

}  // namespace kiln::dist
