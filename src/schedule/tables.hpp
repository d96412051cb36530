// Lets a function's loads from a lazy table compute the elements instead.
#pragma once

#include "schedule/draft.hpp"

namespace kiln::schedule {

inline constexpr int max_table_reads = 64;

/// Makes `table` a table, read as the call reads that operand.
void count_reads(const Node& call, std::size_t operand, const Dataflow& graph, Instance& table);

/// Whether an element's address in the table leads to its operands' without a division.
bool can_compute_table(const Instance& table, const Dataflow& graph);

/// By node, whether loads from it could be made without storing it or anything that it needs.
std::vector<bool> find_open_tables(const Dataflow& graph);

/// Places an operand of such a table. It is a table too, unless it is one element.
void follow_table(const Instance& table, const Edge& edge, const Dataflow& graph,
                  Instance& operand);

}  // namespace kiln::schedule
