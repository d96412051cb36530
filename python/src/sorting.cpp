// Sorting, searching, sets, quantiles and histograms.
#include <nanobind/stl/pair.h>

#include "asarray.hpp"
#include "binding.hpp"
#include "operands.hpp"
#include "results.hpp"

namespace kiln::python {
namespace {

using X = const AnyArray&;
using OptionalArray = const std::optional<AnyArray>&;

void bind_sorts(nb::module_& module, ArrayClass& array) {
  module.def(
      "sort",
      [](X x, std::int64_t axis, bool descending, bool stable) {
        return sort(x, axis, {descending, stable});
      },
      "x"_a, "axis"_a = -1, nb::kw_only(), "descending"_a = false, "stable"_a = true, unlocked,
      "A sorted copy. Every sort is stable, and NaN comes last in both directions.");
  const auto order = [](X x, std::int64_t axis, bool descending, bool stable) {
    return argsort(x, axis, {descending, stable});
  };
  const char* const ordering = "The positions along the axis from which `sort` takes its elements.";
  module.def("argsort", order, "x"_a, "axis"_a = -1, nb::kw_only(), "descending"_a = false,
             "stable"_a = true, unlocked, ordering);
  array.def("argsort", order, "axis"_a = -1, nb::kw_only(), "descending"_a = false,
            "stable"_a = true, unlocked, ordering);
  module.def(
      "top_k", [](X x, std::int64_t k, std::int64_t axis, bool largest) -> Named<"TopKResult"> {
        const auto [values, indices] = top_k(x, k, axis, {largest});
        return {{values, indices}};
      },
      "x"_a, "k"_a, "axis"_a = -1, nb::kw_only(), "largest"_a = true, unlocked,
      "The k largest or smallest elements along the axis, in order, and their positions.");
}

AnyArray places_in(ArrayHandle sorted, OperandHandle values, std::string_view side,
                   OptionalArray sorter) {
  const auto operands = operands_of("searchsorted", {sorted, values});
  const WithoutGil released;
  const SearchOptions options{choose<SearchSide>("searchsorted: side", side, {"left", "right"}),
                              sorter};
  return operands[1].visit(
      [&](auto& each) { return searchsorted(*operands[0].array, each, options); });
}

AnyArray membership(OperandHandle elements, OperandHandle set, bool invert) {
  const auto operands = operands_of("isin", {elements, set});
  const WithoutGil released;
  return visit(operands[0], operands[1], [&](auto& x, auto& y) { return isin(x, y, {invert}); });
}

void bind_searches(nb::module_& module, ArrayClass& array) {
  const auto find = [](X x) {
    const auto indices = nonzero(x);
    return ArrayTuple{{indices.begin(), indices.end()}};
  };
  const char* const finding = "For each axis, the indices of the elements that are not zero.";
  module.def("nonzero", find, "x"_a, unlocked, finding);
  array.def("nonzero", find, unlocked, finding);
  module.def("searchsorted", places_in, "x1"_a, "x2"_a, "side"_a = "left", "sorter"_a = nb::none(),
             "Where each of x2 would go in the sorted 1-D x1: to the 'left' or the 'right' of its "
             "equals.");
  module.def("isin", membership, "x1"_a, "x2"_a, nb::kw_only(), "invert"_a = false,
             "For each element of x1, whether it equals any of x2.");
}

void bind_sets(nb::module_& module) {
  module.def(
      "unique_values", [](X x) { return unique_values(x); }, "x"_a, unlocked,
      "The distinct elements, in ascending order. Each NaN is distinct.");
  module.def(
      "unique_counts", [](X x) -> Named<"UniqueCountsResult"> {
        const auto [values, counts] = unique_counts(x);
        return {{values, counts}};
      },
      "x"_a, unlocked, "The distinct elements, and how often each occurs.");
  module.def(
      "unique_inverse", [](X x) -> Named<"UniqueInverseResult"> {
        const auto [values, inverse] = unique_inverse(x);
        return {{values, inverse}};
      },
      "x"_a, unlocked, "The distinct elements, and where each element is among them.");
  module.def(
      "unique_all", [](X x) -> Named<"UniqueAllResult"> {
        const auto [values, indices, inverse, counts] = unique_all(x);
        return {{values, indices, inverse, counts}};
      },
      "x"_a, unlocked,
      "The distinct elements, where each first occurs, where each element is among them, and how "
      "often each occurs.");
}

Fractions fractions_in(nb::handle object) {
  double only = 0;
  if (any_number(object) && nb::try_cast(object, only)) return only;
  std::vector<double> several;
  if (nb::try_cast(object, several)) return several;
  throw TypeError("quantile: q is a number from 0 to 1 or a sequence of them, not " +
                  type_name_of(object));
}

AnyArray quantiles(X x, nb::handle q, const Axes& axes, std::string_view method, bool keep) {
  const Fractions fractions = fractions_in(q);
  const QuantileOptions options{choose<QuantileMethod>(
      "quantile: method", method, {"linear", "lower", "higher", "nearest", "midpoint"})};
  return without_gil([&] { return quantile(x, fractions, axes, options, KeepDims(keep)); });
}

Named<"HistogramResult"> counts_by_bin(X x, nb::handle bins,
                                       std::optional<std::pair<double, double>> range,
                                       OptionalArray weights) {
  std::int64_t count = 0;
  nb::object edges;
  if (!any_number(bins) || !nb::try_cast(bins, count))
    edges = asarray(bins, {.device = x.device()});
  const Bins chosen = edges.is_valid() ? Bins(*array_in(edges))
                      : range          ? Bins(count, range->first, range->second)
                                       : Bins(count);
  const WithoutGil released;
  if (weights) {
    const auto [sums, bounds] = histogram(x, chosen, *weights);
    return {{sums, bounds}};
  }
  const auto [counts, bounds] = histogram(x, chosen);
  return {{counts, bounds}};
}

void bind_distributions(nb::module_& module) {
  module.def(
      "quantile", quantiles, "x"_a, "q"_a, "axis"_a = nb::none(), nb::kw_only(),
      "method"_a = "linear", "keepdims"_a = false,
      "The value a fraction q of the way through the sorted elements; a sequence of fractions adds "
      "a first axis. The method is 'linear', 'lower', 'higher', 'nearest' or 'midpoint'.");
  module.def(
      "histogram", counts_by_bin, "x"_a, "bins"_a = 10, "range"_a = nb::none(), nb::kw_only(),
      "weights"_a = nb::none(),
      "The counts, or the sums of weights, by bin, and the bins' edges. `bins` is a number of "
      "equal bins over the range, or the edges themselves.");
  module.def(
      "bincount",
      [](X x, OptionalArray weights, std::int64_t least) {
        return weights ? bincount(x, *weights, {least}) : bincount(x, {least});
      },
      "x"_a, "weights"_a = nb::none(), "minlength"_a = 0, unlocked,
      "How often each of 0, 1, 2... occurs in a 1-D array, or the sum of its weights.");
}

}  // namespace

void bind_sorting(nb::module_& module, ArrayClass& array) {
  bind_sorts(module, array);
  bind_searches(module, array);
  bind_sets(module);
  bind_distributions(module);
}

}  // namespace kiln::python
