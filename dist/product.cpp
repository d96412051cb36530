// The matrix product: of each block with a replicated operand, summed over ranks if need be.
#include <algorithm>
#include <array>

#include "blocks.hpp"
#include "combine.hpp"
#include "kiln/dist/reduction.hpp"
#include "kiln/promotion.hpp"

namespace kiln::dist::detail {
namespace {

/// An operand's axis by its part in the product: the batch's axes count backwards from -3.
enum Role : int { summed = 0, columns = -1, rows = -2 };

class Factor {
 public:
  Factor(const AnyArray& array, Role free) : array_(array), free_(free) {}

  /// Of the split axis.
  std::optional<int> role() const {
    if (!array_.axis()) return std::nullopt;
    const int from_end = *array_.axis() - array_.ndim();
    return array_.ndim() > 1 && (from_end == free_ || from_end < rows) ? from_end : summed;
  }

  std::optional<int> axis_with(int role) const {
    if (role == summed) return std::max(array_.ndim() + (free_ == rows ? -1 : -2), 0);
    if (array_.ndim() < std::max(-role, 2) || (role >= rows && role != free_)) return std::nullopt;
    return array_.ndim() + role;
  }

  std::int64_t extent_of(int role) const {
    return axis_with(role) ? array_.shape()[*axis_with(role)] : 1;
  }

  /// What this rank multiplies, if the axis with this role is cut as the partition's is.
  kiln::AnyArray part(int role, const Partition& cuts) const {
    const bool is_cut = axis_with(role) && extent_of(role) == cuts.boundaries().back();
    if (array_.axis() || !is_cut) return array_.local();
    return sliced(array_.local(), *axis_with(role), range_of(cuts));
  }

 private:
  const AnyArray& array_;
  Role free_;
};

void check_shapes(const AnyArray& x1, const AnyArray& x2) {
  const Factor left(x1, rows);
  const Factor right(x2, columns);
  bool fit = x1.ndim() > 0 && x2.ndim() > 0 && left.extent_of(summed) == right.extent_of(summed);
  for (int role = rows - 1; fit && -role <= std::min(x1.ndim(), x2.ndim()); --role) {
    const std::int64_t a = left.extent_of(role);
    const std::int64_t b = right.extent_of(role);
    fit = a == b || (a == 1 && left.role() != role) || (b == 1 && right.role() != role);
  }
  if (fit) return;
  fail<ShapeError>("matmul: {} and {} cannot be multiplied", text(x1.partition()),
                   text(x2.partition()));
}

AnyArray summed_over_ranks(const AnyArray& x1, const AnyArray& x2, const Partition& cuts) {
  Channel& channel = cuts.communicator().channel();
  return channel.collectively([&] {
    kiln::AnyArray left = Factor(x1, rows).part(summed, cuts);
    const DType type = result_type(x1.dtype(), x2.dtype());
    // 16-bit floats are rounded once, at the end.
    if (is_half(type)) left = kiln::astype(std::move(left), DType::float32);
    const Vote vote =
        Vote("matmul").with(x1.dtype()).with(x1.partition()).with(x2.dtype()).with(x2.partition());
    kiln::AnyArray total =
        combine(channel, vote, Combination::sum,
                kiln::matmul(std::move(left), Factor(x2, columns).part(summed, cuts)));
    if (total.dtype() != type) total = kiln::astype(std::move(total), type);
    AnyArray result(Partition(cuts.communicator(), total.shape(), replicated), total);
    channel.agree(vote);
    return result;
  });
}

}  // namespace

AnyArray product(const AnyArray& x1, const AnyArray& x2) {
  return locally(x1.communicator(), [&]() -> AnyArray {
    check_communicators("matmul", x1.partition(), x2.partition());
    if (!x1.axis() && !x2.axis()) {
      const kiln::AnyArray whole = kiln::matmul(x1.local(), x2.local());
      return {Partition(x1.communicator(), whole.shape(), replicated), whole};
    }
    check_shapes(x1, x2);
    const Factor left(x1, rows);
    const Factor right(x2, columns);
    if (x1.axis() && x2.axis() &&
        (left.role() != right.role() || x1.partition().boundaries() != x2.partition().boundaries()))
      refuse_partitions("matmul", x1.partition(), x2.partition());

    const int role = x1.axis() ? *left.role() : *right.role();
    const Partition& cuts = x1.axis() ? x1.partition() : x2.partition();
    if (role == summed) return summed_over_ranks(x1, x2, cuts);

    const kiln::AnyArray block = kiln::matmul(left.part(role, cuts), right.part(role, cuts));
    // A vector's side leaves no axis in the result.
    const int missing =
        (role < columns && x2.ndim() == 1) || (role < rows && x1.ndim() == 1) ? 1 : 0;
    const int axis = block.ndim() + role + missing;
    return {cuts.reshaped(with_extent(block.shape(), axis, cuts.boundaries().back()), axis), block};
  });
}

}  // namespace kiln::dist::detail
