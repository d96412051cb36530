// Traces scalar code into the functions that a graph applies to elements.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "trace/control.hpp"
#include "trace/view.hpp"

namespace kiln::trace {

/// Returns a number or a record; see `tuple` for several.
using FunctionBody = std::function<Value(std::span<const Value> parameters)>;

/// A function of the parameters' leaves, for `graph::reduce` or `call`. It reads no tables, and its
/// constants are compiled in. Tracing the same code again costs little, and gives the same
/// function.
schedule::FunctionPtr trace_function(std::string_view operation, std::span<const DType> parameters,
                                     const FunctionBody& body);

/// The same for a user's lambda of two values of one type.
schedule::FunctionPtr trace_combiner(std::string_view operation, DType type,
                                     const detail::Combiner& combine);

/// A traced call that waits for its operands.
class Mapping {
 public:
  /// Floating-point constants are not compiled in, nor are integers that have been seen to change.
  /// Errors start with `operation`.
  Mapping(std::string_view operation, std::span<const DType> parameters, const FunctionBody& body);

  DType result_type() const { return result_type_; }
  /// What the body read by `table`.
  std::span<const graph::Handle> tables() const { return tables_; }

  /// The lazy results. It consumes one array for each parameter; as in the graph, the caller has
  /// checked that they broadcast to the shape, and that they and the tables are on the device.
  graph::Handle apply(std::vector<graph::Operand> operands, const Shape& shape,
                      const graph::Place& place) &&;

 private:
  schedule::FunctionPtr function_;
  DType result_type_ = DType::bool_;
  std::vector<Constant> inputs_;
  std::vector<graph::Handle> tables_;
  std::function<void(std::int64_t)> raise_;
};

}  // namespace kiln::trace
