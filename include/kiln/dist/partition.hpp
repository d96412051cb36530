// Which rank holds which elements.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <vector>

#include "kiln/dist/communicator.hpp"
#include "kiln/placement.hpp"
#include "kiln/shape.hpp"

namespace kiln::dist {

/// In place of an axis: every rank holds the whole array.
inline constexpr std::nullopt_t replicated = std::nullopt;

/// Where a new array lives. Written with designators, as `{.axis = 1}`; a bare `Communicator`
/// converts to it.
struct Distribution {
  /// The axis to split into even blocks. An array of rank 0 is always replicated.
  std::optional<std::int64_t> axis = 0;
  /// If absent, `world()`.
  std::optional<Communicator> communicator = std::nullopt;
  /// Of this rank's block.
  Placement placement = {};
};

/// A shape, cut along one axis into a block for each rank, in the ranks' order; or else replicated.
class KILN_API Partition {
 public:
  /// Even blocks. Where the ranks do not divide the extent, the first have one more.
  Partition(const Communicator& communicator, Shape shape, std::optional<std::int64_t> axis);
  /// Blocks with these extents along the axis, one for each rank. Any may be 0.
  Partition(const Communicator& communicator, Shape shape, std::int64_t axis,
            const std::vector<std::int64_t>& extents);

  // There is no move, so that none is ever empty.
  Partition(const Partition&) = default;
  Partition& operator=(const Partition&) = default;
  ~Partition() = default;

  const Communicator& communicator() const { return communicator_; }
  /// Of the whole array.
  const Shape& shape() const { return shape_; }
  /// Counted from the first; absent if the array is replicated.
  std::optional<int> axis() const { return axis_; }

  /// The indices of the first element of a rank's block, and that block's shape.
  Shape origin(int rank) const;
  Shape block_shape(int rank) const;
  /// Of this rank's.
  Shape origin() const { return origin(communicator_.rank()); }
  Shape block_shape() const { return block_shape(communicator_.rank()); }

  /// Where each block starts along the axis, and then where the last ends. Empty if replicated.
  const std::vector<std::int64_t>& boundaries() const { return *boundaries_; }

  /// The same cuts in another shape, along an axis that has the same extent.
  Partition reshaped(Shape shape, std::int64_t axis) const;

  KILN_API friend bool operator==(const Partition& a, const Partition& b);

 private:
  Communicator communicator_;
  Shape shape_;
  std::optional<int> axis_;
  std::shared_ptr<const std::vector<std::int64_t>> boundaries_;
};

/// Prints as `(7, 3) split along axis 0 into 4 + 3`, or `(7, 3) replicated`.
KILN_API std::ostream& operator<<(std::ostream& out, const Partition& partition);

}  // namespace kiln::dist
