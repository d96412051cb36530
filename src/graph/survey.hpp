// Walks the part of the graph that an evaluation needs, and describes it for the scheduler.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/node.hpp"
#include "kiln/detail/handle.hpp"

namespace kiln::graph {

/// What to compute, on one device. Nodes that are in memory already are passed over. Of a long
/// list, one evaluation takes only the first, so that planning it stays quick.
struct Request {
  std::span<Node* const> required;
  /// These are stored too, unless they are cheaper to compute again than to keep.
  std::span<Node* const> wanted;

  /// Compute no variable besides these, even where that would free memory.
  bool is_exact = false;

  /// A write, instead of the above. The handle to its source ends with it. If the destination is
  /// lazy, the write replaces all of it.
  const detail::Handle* destination = nullptr;
  const detail::Handle* source = nullptr;
};

/// Keeps its memory from one evaluation to the next.
class Survey {
 public:
  /// A node of the description.
  struct Entry {
    Node* node = nullptr;
    bool is_input = false;
    DType type = DType::bool_;  ///< An input's, as is the offset.
    std::int64_t offset = 0;
    std::uint8_t flags = 0;
    int readers = 0;      ///< Among the entries.
    int next_alias = -1;  ///< Another input in the same storage.
    std::size_t first_operand = 0;
  };

  /// Needs the lock.
  void take(const Request& request);

  std::span<const Entry> entries() const { return entries_; }
  /// Entries' numbers; negative for constants.
  std::span<const int> operands_of(const Entry& entry) const {
    if (entry.is_input) return {};
    return std::span(operands_).subspan(entry.first_operand, entry.node->header.operand_count);
  }
  /// A write's.
  int source() const { return source_; }
  /// Whether some input has a failure.
  bool has_failures() const { return has_failures_; }
  const schedule::Description& description() const { return description_; }
  /// Two words for each.
  std::span<const std::uint64_t> constants() const { return constants_; }

 private:
  struct CheckConstant {
    const Application* call = nullptr;
    std::size_t operand = 0;
    int number = 0;
  };

  const Node* consumed() const;
  int visit(Node& node, const View* view);
  int visit_lazy(Node& node);
  int visit_input(Node& node, const View* view);
  void add_roots(std::span<Node* const> nodes, std::uint8_t flag);
  void add_readers_of_retired_state();
  int add_destination();

  void describe(const Entry& entry);
  void describe_constant(Node& node, std::size_t operand);
  void describe_table(int entry, const Edge& edge);
  void describe_operand(int entry, const View* view);

  const Request* request_ = nullptr;
  std::uint64_t stamp_ = 0;
  std::vector<Entry> entries_;
  std::vector<int> operands_;
  int source_ = 0;
  bool has_failures_ = false;
  schedule::Description description_;
  std::vector<std::uint64_t> constants_;
  std::vector<CheckConstant> check_constants_;
};

}  // namespace kiln::graph
