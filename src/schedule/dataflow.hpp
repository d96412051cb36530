// The graph that the scheduler works on, read back from a description.
#pragma once

#include <cstdint>
#include <vector>

#include "core/record.hpp"
#include "schedule/description.hpp"
#include "schedule/index.hpp"

namespace kiln::schedule {

/// Where a node finds the elements of one operand. Positions count elements of a computed operand,
/// and bytes of an input or a table.
struct Edge {
  int node = -1;     ///< Negative for a constant.
  int constant = 0;  ///< Which one, if so.
  DType type = DType::bool_;
  std::int64_t offset = 0;
  /// From the reader's elements, in row-major order, with neighbouring axes merged where possible.
  Dimensions outer;
  /// For a reduction, the axes that it folds.
  Dimensions folded;
  /// Whether the folded axes are the operand's last.
  bool folds_rows = true;
  /// Where the element's leaves start among those of the operand's, of which it may be a field.
  int first_leaf = 0;
  /// Of the whole storage, if a function reads it at offsets of its own.
  std::int64_t table_bytes = 0;

  bool is_table() const { return table_bytes > 0; }
  bool is_constant() const { return node < 0; }
  bool broadcasts() const;
};

struct Node : NodeHeader {
  /// Without extents of 1, as are all shapes from here on.
  std::vector<std::int64_t> extents;
  std::int64_t size = 1;
  std::vector<Edge> operands;
  const Function* function = nullptr;  ///< The description's.
  int fault = -1;                      ///< Its number among the calls that can fault.

  /// A join or a roll may be stored part by part, each by a kernel that loops over the part's own
  /// elements. A part copies its first operand; any others are those of a roll.
  std::vector<Node> parts;
  Edge target;                               ///< From a part's elements to those of the whole.
  std::vector<std::int64_t> rolled_extents;  ///< Of a roll or its part.

  bool is_roll() const { return kind == Kind::call && !rolled_extents.empty(); }
};

/// Nodes keep their numbers, except that a write is preceded by a new node: a copy of its source.
/// Storing that copy is how a write that overlaps its source reads the old values.
using Dataflow = std::vector<Node>;

Dataflow read_dataflow(const Description& description);

/// By node, the edges that lead to it.
std::vector<int> count_readers(const Dataflow& graph);

/// The slot, after the nodes', that has a word for each call that can fault.
inline int fault_slot(const Dataflow& graph) { return static_cast<int>(graph.size()); }
int fault_count(const Dataflow& graph);

}  // namespace kiln::schedule
