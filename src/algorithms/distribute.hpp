// The inner loops of a counting sort on a CPU.
#pragma once

#include <functional>

#include "algorithms/vocabulary.hpp"

namespace kiln::algorithms {

/// Elements with their positions, from an origin on.
struct Sequence {
  View values;
  View positions;
  Value origin;
  bool has_positions;

  Sequence from(Value offset) const { return {values, positions, origin + offset, has_positions}; }
  Value bits(Value k) const { return values[origin + k]; }
  Value position(Value k) const { return has_positions ? Value(positions[origin + k]) : 0; }

  void put(Value k, Value bits, Value position) const {
    values[origin + k] = bits;
    if (has_positions) positions[origin + k] = position;
  }
};

/// `for_`, with several copies of the body in each step.
void for_unrolled(Value begin, Value end, const std::function<void(Value)>& body);

/// For each `k` from `begin` to `end` in turn, advances `cursor(k)`, and gives `place` what it
/// held.
void distribute(Value begin, Value end, const std::function<trace::Element(Value k)>& cursor,
                const std::function<void(Value k, Value place)>& place);

}  // namespace kiln::algorithms
