// The functions that compare whole arrays, or compare within a tolerance.
#include "asarray.hpp"
#include "binding.hpp"
#include "operands.hpp"

namespace kiln::python {
namespace {

template <class Compare>
void define_tolerant(nb::module_& module, const char* name, Compare compare,
                     const char* description) {
  const CloseOptions defaults;
  module.def(
      name,
      [=](OperandHandle x1, OperandHandle x2, double rtol, double atol, bool equal_nan) {
        const auto operands = operands_of(name, {x1, x2}, HugeIntegers::rounded);
        const WithoutGil released;
        return visit(operands[0], operands[1], [&](auto& x, auto& y) {
          return compare(x, y, CloseOptions{rtol, atol, equal_nan});
        });
      },
      "x1"_a, "x2"_a, "rtol"_a = defaults.rtol, "atol"_a = defaults.atol,
      "equal_nan"_a = defaults.equal_nan, description);
}

bool are_equal(nb::handle x1, nb::handle x2) {
  const AnyArray* const model = array_in(x1) != nullptr ? array_in(x1) : array_in(x2);
  const auto array_of = [&](nb::handle object) {
    if (array_in(object) != nullptr || model == nullptr) return asarray(object);
    return asarray(object, {.device = model->device()});
  };
  const nb::object first = array_of(x1);
  const nb::object second = array_of(x2);
  return without_gil([x = array_in(first), y = array_in(second)] { return array_equal(*x, *y); });
}

}  // namespace

void bind_comparison(nb::module_& module) {
  define_tolerant(
      module, "isclose",
      [](auto& x, auto& y, CloseOptions options) { return isclose(x, y, options); },
      "Whether abs(x1 - x2) <= atol + rtol * abs(x2). An infinity is close only to itself.");
  define_tolerant(
      module, "allclose",
      [](auto& x, auto& y, CloseOptions options) { return allclose(x, y, options); },
      "Whether `isclose` holds for every element, as a Python bool.");
  module.def("array_equal", are_equal, "x1"_a, "x2"_a,
             "Whether the shapes and all the elements are equal, as a Python bool.");
}

}  // namespace kiln::python
