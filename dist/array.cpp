// A distributed array's own members, and how the operands of an elementwise call line up.
#include "kiln/dist/array.hpp"

#include <algorithm>
#include <ostream>

#include "blocks.hpp"
#include "kiln/dist/movement.hpp"
#include "kiln/io.hpp"

namespace kiln::dist {
namespace detail {
namespace {

using Operands = std::initializer_list<Operand>;

const Operand& first_distributed(Operands operands) {
  return *std::ranges::find_if(operands, [](const Operand& x) { return x.array != nullptr; });
}

Shape broadcast(std::string_view operation, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    std::int64_t& extent = result[result.size() - back];
    const std::int64_t other = shorter[shorter.size() - back];
    if (extent != other && extent != 1 && other != 1) {
      fail<ShapeError>("{}: shapes {} and {} do not broadcast: axis -{} has {} and {}", operation,
                       text(a), text(b), back, a[a.size() - back], b[b.size() - back]);
    }
    if (extent == 1) extent = other;
  }
  return result;
}

/// The split axis, counted from the last, as broadcasting counts.
int axis_from_end(const Partition& partition) {
  return *partition.axis() - static_cast<int>(partition.shape().size());
}

Partition align(std::string_view operation, Operands operands) {
  const Partition& first = *first_distributed(operands).partition;
  Shape shape;
  const Partition* split = nullptr;
  for (const Operand& operand : operands) {
    if (operand.plain_shape != nullptr) shape = broadcast(operation, shape, *operand.plain_shape);
    if (operand.partition == nullptr) continue;
    const Partition& own = *operand.partition;
    check_communicators(operation, first, own);
    shape = broadcast(operation, shape, own.shape());
    if (!own.axis()) continue;
    if (split == nullptr) split = &own;
    if (axis_from_end(own) != axis_from_end(*split) || own.boundaries() != split->boundaries())
      refuse_partitions(operation, *split, own);
  }
  if (split == nullptr)
    return shape == first.shape() ? first : Partition(first.communicator(), shape, replicated);
  if (shape == split->shape()) return *split;
  const int axis = static_cast<int>(shape.size()) + axis_from_end(*split);
  if (shape[axis] != split->shape()[*split->axis()]) {
    fail<ShapeError>("{}: {} cannot be broadcast along that axis, to shape {}; replicate it",
                     operation, text(*split), text(shape));
  }
  return split->reshaped(shape, axis);
}

[[noreturn]] void refuse_empty() {
  fail<ValueError>("the distributed array holds nothing: it is new, moved from or released");
}

}  // namespace

ArrayBase::ArrayBase(const Partition& partition, kiln::AnyArray block)
    : partition_(std::make_shared<Partition>(partition)), block_(std::move(block)) {
  locally(partition_->communicator(), [&] {
    if (block_.shape() == partition_->block_shape()) return;
    fail<ShapeError>("Array: the block has shape {}, and rank {} of {} needs {}",
                     text(block_.shape()), partition_->communicator().rank(), text(*partition_),
                     text(partition_->block_shape()));
  });
}

const Partition& ArrayBase::partition() const& {
  if (!partition_) refuse_empty();
  return *partition_;
}

std::int64_t ArrayBase::size() const { return count_of(shape()); }

const kiln::AnyArray& ArrayBase::block() const {
  if (!partition_) refuse_empty();
  return block_;
}

kiln::AnyArray ArrayBase::take_block() {
  if (!partition_) refuse_empty();
  partition_.reset();
  return std::move(block_);
}

Alignment::Alignment(std::string_view operation, Operands operands)
    : operation_(operation),
      partition_(locally(first_distributed(operands).array->communicator(),
                         [&] { return align(operation, operands); })),
      device_(first_distributed(operands).array->device()) {}

void Alignment::check_destination(const ArrayBase& destination) const {
  if (partition_ == destination.partition()) return;
  fail<ShapeError>("{}: the result, {}, cannot be written to {}", operation_, text(partition_),
                   text(destination.partition()));
}

kiln::AnyArray Alignment::part_of(kiln::AnyArray whole) const {
  if (partition_.axis()) {
    const int axis = whole.ndim() + axis_from_end(partition_);
    if (axis >= 0 && whole.shape()[axis] != 1)
      whole = sliced(std::move(whole), axis, range_of(partition_));
  }
  // An array that was made before the ranks took their GPUs is on the first.
  return whole.device() == device_ ? whole : std::move(whole).to(device_);
}

kiln::AnyArray whole(const AnyArray& array) { return array.axis() ? gather(array) : array.local(); }

kiln::AnyArray only_element(const AnyArray& array) {
  if (array.size() == 1) return whole(array);
  fail<ValueError>("item: an array of shape {} has {} elements, not one; index or reduce it first",
                   text(array.shape()), array.size());
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const AnyArray& array) {
  if (array.axis()) return out << array.dtype() << ' ' << array.partition();
  detail::locally(array.communicator(), [&] { out << array.local(); });
  return out;
}

}  // namespace kiln::dist
