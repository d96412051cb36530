// The class `Value`, and the elementwise functions on it.
#include <algorithm>
#include <unordered_map>

#include "binding.hpp"
#include "elementwise_list.hpp"
#include "tracing.hpp"

namespace kiln::python {
namespace {

PyTypeObject* value_type = nullptr;

using Function = AnyValue (*)(const AnyValues& x);

Function function_named(std::string_view name) {
#define KILN_UNARY(name, ...) {#name, [](const AnyValues& x) { return kiln::name(x[0]); }},
#define KILN_BINARY(name, ...) {#name, [](const AnyValues& x) { return kiln::name(x[0], x[1]); }},
  static const auto* const table = new std::unordered_map<std::string_view, Function>{
      {"where", [](const AnyValues& x) { return where(x[0], x[1], x[2]); }},
      {"fma", [](const AnyValues& x) { return kiln::fma(x[0], x[1], x[2]); }},
      KILN_PYTHON_UNARY_FUNCTIONS(KILN_UNARY) KILN_PYTHON_BINARY_FUNCTIONS(KILN_BINARY)};
#undef KILN_BINARY
#undef KILN_UNARY
  const auto found = table->find(name);
  if (found != table->end()) return found->second;
  throw TypeError(std::string(name) + ": takes arrays, and a traced value is one element");
}

bool is_inexact(nb::handle object) {
  if (!is_traced(object)) return false;
  return is_floating(real_type(nb::cast<const AnyValue&>(object).dtype()));
}

[[noreturn]] void refuse_to_know(const char* remedy) {
  throw TypeError(std::string("a traced value is not known until its kernel runs, so ") + remedy);
}

bool to_bool(const AnyValue& /*self*/) {
  refuse_to_know(
      "it cannot decide Python's if, while, and, or or not; use kiln.where, kiln.cond, "
      "kiln.while_loop, &, | and ~");
}

template <class Result>
Result to_number(const AnyValue& /*self*/) {
  refuse_to_know(
      "it is not a Python number; use kiln's functions for those of math, kiln.for_loop for range, "
      "and astype to convert");
}

AnyValue converted(const AnyValue& x, DType type) { return astype(x, type); }

}  // namespace

bool is_traced(nb::handle object) { return Py_TYPE(object.ptr()) == value_type; }

AnyValue value_of(std::string_view operation, nb::handle object) {
  if (is_traced(object)) return nb::cast<const AnyValue&>(object);
  if (const std::optional<Number> number = python_number(object))
    return number->for_type(DType::int64);
  if (const AnyArray* array = array_in(object)) {
    if (array->ndim() == 0) return element_at(*array, {});
  } else if (const std::optional<Number> number = any_number(object)) {
    return astype(AnyValue(number->value), number->dtype());
  }
  throw TypeError(
      std::string(operation) + ": a traced function computes with values and numbers, " + "not " +
      type_name_of(object) + "; make an array an operand of map, or index it with a traced value");
}

nb::object try_trace(std::string_view name, std::span<const nb::handle> operands) {
  if (std::ranges::none_of(operands, is_traced)) return {};
  const Function function = function_named(name);
  const bool takes_huge = std::ranges::any_of(operands, is_inexact);
  AnyValues values;
  values.reserve(operands.size());
  for (const nb::handle operand : operands) {
    const std::optional<Number> number = takes_huge ? python_number(operand) : std::nullopt;
    values.push_back(number ? AnyValue(number->value) : value_of(name, operand));
  }
  return nb::cast(function(values));
}

nb::object trace_clip(nb::handle x, nb::handle low, nb::handle high) {
  const auto bound = [](nb::handle given) {
    return given.is_none() ? std::nullopt : std::optional(value_of("clip", given));
  };
  return nb::cast(clip(value_of("clip", x), bound(low), bound(high)));
}

nb::object try_trace_element(const AnyArray& array, nb::handle subscript) {
  PyObject* const key = subscript.ptr();
  const std::span items = PyTuple_Check(key)
                              ? std::span<PyObject* const>(PySequence_Fast_ITEMS(key), Py_SIZE(key))
                              : std::span(&key, 1);
  if (std::ranges::none_of(items, is_traced)) return {};
  AnyValues indices;
  indices.reserve(items.size());
  for (PyObject* const item : items) {
    AnyValue index = value_of("index", item);
    if (is_signed_integer(index.dtype()) && indices.size() < array.shape().size()) {
      index = astype(index, DType::int64);
      index = where(index < 0, index + array.shape()[indices.size()], index);
    }
    indices.push_back(index);
  }
  return nb::cast(element_at(array, indices));
}

void bind_value(nb::module_& module) {
  std::vector<PyType_Slot> slots;
  add_operator_slots(slots);
  slots.push_back({0, nullptr});
  nb::class_<AnyValue> value(module, "Value", nb::is_final(), nb::type_slots(slots.data()),
                             "One element, in a function that `map` traces. The operators and the "
                             "elementwise functions take it, and promote as for arrays.");
  value_type = reinterpret_cast<PyTypeObject*>(value.ptr());
  value.attr("__array_ufunc__") = nb::none();  // NumPy's scalars then leave operators to it.
  value
      .def(
          "__init__",
          [](AnyValue* self, const Number& number, DType type) {
            new (self) AnyValue(astype(AnyValue(number.for_type(type)), type));
          },
          "number"_a, "dtype"_a, "A constant of this type, such as a loop's first state.")
      .def_prop_ro("dtype", &AnyValue::dtype, "Its type.")
      .def_prop_ro(
          "real", [](const AnyValue& self) { return real(self); }, "The real part.")
      .def_prop_ro(
          "imag", [](const AnyValue& self) { return imag(self); }, "The imaginary part.")
      .def("astype", converted, "dtype"_a, "Converted, as an array's elements would be.")
      .def("__bool__", to_bool)
      .def("__index__", to_number<std::int64_t>)
      .def("__float__", to_number<double>)
      .def("__repr__",
           [](const AnyValue& self) { return "<traced " + std::string(name(self.dtype())) + ">"; });
  module.def("astype", converted, "x"_a, "dtype"_a, "The same for a traced value.");
}

}  // namespace kiln::python
