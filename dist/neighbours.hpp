// Ranges of the split axis that reach into other ranks' blocks.
#pragma once

#include <functional>
#include <vector>

#include "exchange.hpp"
#include "kiln/dist/array.hpp"

namespace kiln::dist {

/// A range of an array's split axis, in pieces: views of this rank's block, and buffers for what
/// others hold. Beyond either end, the axis starts again.
class Stretch {
 public:
  /// `wanted` gives the range of every rank whose block is not empty. The messages that fill the
  /// buffers, here and on the others, are added to the list.
  Stretch(const AnyArray& array, const std::function<Range(Range block)>& wanted,
          Messages& messages);

  /// It is empty if the block is.
  Range range() const { return range_; }
  /// A view if the part lies in one piece, and else a lazy copy. It reads the buffers, so unless it
  /// lies in the block, the messages must have been delivered.
  kiln::AnyArray part(Range part) const;

 private:
  int axis_;
  Range range_;
  std::vector<kiln::AnyArray> pieces_;
};

}  // namespace kiln::dist
