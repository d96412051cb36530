// Running totals along an axis, under any associative operator.
#pragma once

#include <cstddef>

#include "graph/graph.hpp"

namespace kiln::algorithms {

using detail::Handle;

struct Monoid {
  /// In which totals are kept: a number or a record.
  DType type = DType::bool_;
  /// Takes an earlier total's leaves and a later one's. It need not commute.
  schedule::FunctionPtr combine;
  /// The bytes of an element, which last until the scan has been launched.
  const void* identity = nullptr;
};

/// A row-major array of `type`, to which the elements are converted first. `initial` is null, or
/// the bytes of a total that goes before the others and takes no part in them.
Handle scan(Handle array, std::size_t axis, DType type, const Monoid& monoid, const void* initial);

/// The same with `add`, `multiply`, `minimum` or `maximum`, and optionally 0 or 1 first.
Handle scan(Handle array, std::size_t axis, DType type, ir::Op op, bool include_initial);

}  // namespace kiln::algorithms
