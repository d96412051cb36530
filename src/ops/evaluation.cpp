// Starting, awaiting and inspecting the work behind lazy arrays.
#include "kiln/evaluation.hpp"

#include "ops/checks.hpp"

namespace kiln {

void synchronize() { runtime::synchronize_all(); }

void synchronize(const AnyArray& array) {
  graph::synchronize(ops::checked("synchronize", array.handle()));
}

namespace detail::untyped {
namespace {

std::vector<const Handle*> addresses_of(std::span<const Handle> arrays) {
  std::vector<const Handle*> addresses;
  addresses.reserve(arrays.size());
  for (const Handle& array : arrays) addresses.push_back(&array);
  return addresses;
}

}  // namespace

void eval(std::span<const Handle* const> arrays) {
  for (const Handle* array : arrays) ops::checked("eval", *array);
  graph::evaluate(arrays);
}

void eval(std::span<const Handle> arrays) { eval(addresses_of(arrays)); }

std::string explain(std::span<const Handle* const> arrays) {
  for (const Handle* array : arrays) ops::checked("explain", *array);
  return graph::explain(arrays);
}

std::string explain(std::span<const Handle> arrays) { return explain(addresses_of(arrays)); }

}  // namespace detail::untyped
}  // namespace kiln
