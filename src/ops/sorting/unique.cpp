// Finds distinct values as the starts of runs in a sorted array.
#include <utility>

#include "algorithms/compact.hpp"
#include "algorithms/sort.hpp"
#include "kiln/cumulative.hpp"
#include "kiln/joining.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/sets.hpp"
#include "ops/call.hpp"
#include "ops/indexing/gather.hpp"

namespace kiln::ops {
namespace {

using algorithms::sort_rows;
using algorithms::Sorted;

/// A stable sort by the real parts keeps the order of the imaginary ones.
Sorted sort_complex(const AnyArray& row) {
  const auto order_of = [](Handle parts) {
    return sort_rows(std::move(parts), {false, true}).positions;
  };
  const Handle by_imag = order_of(imag(row).handle());
  Handle order =
      take_unchecked(by_imag, order_of(take_unchecked(real(row).handle(), by_imag, 0)), 0);
  return {take_unchecked(row.handle(), order, 0), order};
}

class Runs {
 public:
  Runs(std::string_view operation, const Operand& x, bool wants_positions)
      : shape_(Call({operation, detail::rules::any_type}, x).shape()),
        sorted_(sort(AnyArray(take_flattened(operation, x, false)), wants_positions)),
        is_start_(find_starts(AnyArray(Handle(sorted_.values)))),
        starts_(is_start_.handle()) {}

  Handle values() const { return starts_.select(sorted_.values); }
  Handle first_positions() const { return starts_.select(sorted_.positions); }

  Handle counts() const {
    const AnyArray starts(starts_.positions());
    if (starts.size() == 0) return starts.handle();
    const AnyArray end = one(Constant::of(is_start_.size()), starts);
    return (concat({starts(slice(1, {})), end}) - starts).handle();
  }

  Handle inverse() const {
    const AnyArray numbers = cumulative_sum(is_start_);
    AnyArray unsorted(algorithms::unsort(numbers.handle(), sorted_.positions));
    return (reshape(std::move(unsorted), shape_) - 1).handle();
  }

 private:
  static Sorted sort(AnyArray row, bool wants_positions) {
    if (is_complex(row.dtype())) return sort_complex(row);
    return sort_rows(std::move(row).handle(), {false, wants_positions});
  }

  static AnyArray one(const Constant& value, const AnyArray& beside) {
    return AnyArray(filled(value, {1}, graph::place_of(beside.handle())));
  }

  static AnyArray find_starts(const AnyArray& sorted) {
    AnyArray changes = sorted(slice(1, {})) != sorted(slice(-1));
    if (sorted.size() == 0) return changes;
    return concat({one(Constant::of(true), sorted), std::move(changes)});
  }

  Shape shape_;
  Sorted sorted_;
  AnyArray is_start_;
  algorithms::Compaction starts_;
};

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle unique_values(const Operand& x) { return ops::Runs("unique_values", x, false).values(); }

UniqueCounts<Handle> unique_counts(const Operand& x) {
  const ops::Runs runs("unique_counts", x, false);
  return {runs.values(), Array<std::int64_t>(runs.counts())};
}

UniqueInverse<Handle> unique_inverse(const Operand& x) {
  const ops::Runs runs("unique_inverse", x, true);
  return {runs.values(), Array<std::int64_t>(runs.inverse())};
}

UniqueAll<Handle> unique_all(const Operand& x) {
  const ops::Runs runs("unique_all", x, true);
  return {runs.values(), Array<std::int64_t>(runs.first_positions()),
          Array<std::int64_t>(runs.inverse()), Array<std::int64_t>(runs.counts())};
}

}  // namespace kiln::detail::untyped
