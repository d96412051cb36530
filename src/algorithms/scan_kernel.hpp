// The kernel that walks a scan's chunks, for their totals or for the results.
#pragma once

#include "algorithms/scan.hpp"
#include "algorithms/scan_plan.hpp"

namespace kiln::algorithms {

// The arrays have the shape (rows, length, columns), or (rows, length) if there is one column.

/// Writes each chunk's total of the terms, once they have been converted to `term_type`.
void total_chunks(const ScanPlan& plan, const Monoid& monoid, const Handle& terms, DType term_type,
                  const Handle& totals);

/// Writes the results, given the scan of those totals, which a lone chunk does not read. See `scan`
/// for `initial`.
void scan_chunks(const ScanPlan& plan, const Monoid& monoid, const Handle& terms,
                 const Handle& totals, const void* initial, const Handle& results);

}  // namespace kiln::algorithms
