// The elementwise functions, and the operators, which are slots of the type so that they are quick.
#include "asarray.hpp"
#include "binding.hpp"
#include "elementwise_list.hpp"
#include "operands.hpp"
#include "tracing.hpp"

namespace kiln::python {
namespace {

struct Unary {
  const char* name;
  AnyArray (*apply)(const AnyArray&);
  const char* description;
};

struct Binary {
  const char* name;
  AnyArray (*apply)(const Operand&, const Operand&);
  HugeIntegers huge;
  const char* description;
};

namespace table {

#define KILN_UNARY(name, description) \
  constexpr Unary name{#name, [](const AnyArray& x) { return kiln::name(x); }, description};
KILN_PYTHON_UNARY_FUNCTIONS(KILN_UNARY)
#undef KILN_UNARY

#define KILN_BINARY(name, huge, description)                                                     \
  constexpr Binary name{#name,                                                                   \
                        [](const Operand& x, const Operand& y) {                                 \
                          return visit(x, y, [](auto& a, auto& b) { return kiln::name(a, b); }); \
                        },                                                                       \
                        HugeIntegers::huge, description};
KILN_PYTHON_BINARY_FUNCTIONS(KILN_BINARY)
#undef KILN_BINARY

constexpr Binary matmul{"matmul", [](const Operand& x, const Operand& y) {
                          if (x.array == nullptr || y.array == nullptr)
                            throw TypeError("matmul: takes no scalars; multiply with *");
                          return kiln::matmul(*x.array, *y.array);
                        }};

}  // namespace table

nb::object call(const Unary& function, nb::handle x) {
  if (const AnyArray* array = array_in(x))
    return to_python(without_gil([&] { return function.apply(*array); }));
  if (is_traced(x)) return try_trace(function.name, std::array{x});
  return call(function, operands_of(function.name, {x})[0].owner);
}

/// Nothing, if an operand is of a kind that kiln does not know.
nb::object try_call(const Binary& function, nb::handle x, nb::handle y) {
  std::array<Operand, 2> operands;
  if (!read_operands(std::array{x, y}, operands, function.huge))
    return try_trace(function.name, std::array{x, y});
  return to_python(without_gil([&] { return function.apply(operands[0], operands[1]); }));
}

nb::object call(const Binary& function, nb::handle x, nb::handle y) {
  nb::object result = try_call(function, x, y);
  if (!result.is_valid()) refuse_operands(function.name, std::array{x, y});
  return result;
}

// Operators.

PyObject* operate(const Binary& function, PyObject* x, PyObject* y) noexcept {
  return in_slot([&] {
    nb::object result = try_call(function, x, y);
    return result.is_valid() ? std::move(result) : nb::borrow(Py_NotImplemented);
  });
}

PyObject* operate_in_place(const Binary& function, PyObject* x, PyObject* y) noexcept {
  return in_slot([&] {
    std::array<Operand, 2> operands;
    if (!read_operands(std::array<nb::handle, 2>{x, y}, operands, function.huge))
      return nb::borrow(Py_NotImplemented);
    without_gil([&] {
      compound_assign(*operands[0].array, function.apply(operands[0], operands[1]), function.name);
    });
    return nb::borrow(x);
  });
}

template <const Unary& Function>
PyObject* unary_slot(PyObject* x) noexcept {
  return in_slot([&] { return call(Function, x); });
}

template <const Binary& Function>
void add_slots(std::vector<PyType_Slot>& slots, int plain, int in_place) {
  slots.push_back(slot(plain, +[](PyObject* x, PyObject* y) { return operate(Function, x, y); }));
  slots.push_back(
      slot(in_place, +[](PyObject* x, PyObject* y) { return operate_in_place(Function, x, y); }));
}

template <auto Operate>
PyObject* power_slot(PyObject* x, PyObject* y, PyObject* modulus) noexcept {
  return modulus == Py_None ? Operate(table::pow, x, y) : Py_NewRef(Py_NotImplemented);
}

PyObject* divmod_slot(PyObject* x, PyObject* y) noexcept {
  return in_slot([&]() -> nb::object {
    const nb::object quotient = try_call(table::floor_divide, x, y);
    if (!quotient.is_valid()) return nb::borrow(Py_NotImplemented);
    return nb::make_tuple(quotient, call(table::remainder, x, y));
  });
}

PyObject* comparison_slot(PyObject* x, PyObject* y, int relation) noexcept {
  // In the order of Py_LT, Py_LE, Py_EQ, Py_NE, Py_GT and Py_GE.
  static constexpr std::array relations{&table::less,    &table::less_equal,
                                        &table::equal,   &table::not_equal,
                                        &table::greater, &table::greater_equal};
  return operate(*relations[relation], x, y);
}

// Functions of three operands.

/// Calls a function with three operands, of which one at least is an array.
template <class Function>
nb::object call(const char* name, const nb::handle (&objects)[3], const Function& function) {
  if (nb::object traced = try_trace(name, objects); traced.is_valid()) return traced;
  const std::array<Operand, 3> operands = operands_of(name, objects);
  const Operand& first = operands[0];
  return to_python(without_gil([&] {
    if (first.array == nullptr) {
      return visit(operands[1], operands[2],
                   [&](auto& y, auto& z) { return function(first.number.value, y, z); });
    }
    return operands[1].visit([&](auto& y) {
      return operands[2].visit([&](auto& z) { return function(*first.array, y, z); });
    });
  }));
}

ArrayResult choose_where(OperandHandle condition, OperandHandle x1, OperandHandle x2) {
  return call("where", {condition, x1, x2},
              [](auto& x, auto& y, auto& z) { return where(x, y, z); });
}

ArrayResult multiply_add(OperandHandle x1, OperandHandle x2, OperandHandle x3) {
  return call("fma", {x1, x2, x3}, [](auto& x, auto& y, auto& z) { return kiln::fma(x, y, z); });
}

ArrayResult limit(OperandHandle x, OperandHandle low, OperandHandle high) {
  const bool has_low = !low.is_none();
  const bool has_high = !high.is_none();
  if (is_traced(x) || is_traced(low) || is_traced(high)) return trace_clip(x, low, high);
  const nb::object array = asarray(x);
  const auto operands =
      operands_of("clip", {array, has_low ? low : array, has_high ? high : array});
  return to_python(without_gil([&] {
    const AnyArray& value = *operands[0].array;
    if (!has_low && !has_high) return clip(value);
    if (!has_high) return operands[1].visit([&](auto& least) { return clip(value, least); });
    return operands[2].visit([&](auto& most) {
      if (!has_low) return clip(value, {}, most);
      return operands[1].visit([&](auto& least) { return clip(value, least, most); });
    });
  }));
}

void define(nb::module_& module, const Unary& function) {
  const std::string signature = std::string("def ") + function.name +
                                "(x: kiln._core.Array | complex, /) -> kiln._core.Array";
  module.def(
      function.name, [&function](nb::handle x) { return call(function, x); },
      nb::sig(signature.c_str()), function.description);
}

void define(nb::module_& module, const Binary& function) {
  const std::string signature =
      std::string("def ") + function.name +
      "(x1: kiln._core.Array | complex, x2: kiln._core.Array | complex, /) -> kiln._core.Array";
  module.def(
      function.name, [&function](nb::handle x, nb::handle y) { return call(function, x, y); },
      nb::sig(signature.c_str()), function.description);
}

}  // namespace

void add_operator_slots(std::vector<PyType_Slot>& slots) {
  add_slots<table::add>(slots, Py_nb_add, Py_nb_inplace_add);
  add_slots<table::subtract>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_slots<table::multiply>(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_slots<table::divide>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_slots<table::floor_divide>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_slots<table::remainder>(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_slots<table::matmul>(slots, Py_nb_matrix_multiply, Py_nb_inplace_matrix_multiply);
  add_slots<table::bitwise_and>(slots, Py_nb_and, Py_nb_inplace_and);
  add_slots<table::bitwise_or>(slots, Py_nb_or, Py_nb_inplace_or);
  add_slots<table::bitwise_xor>(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_slots<table::bitwise_left_shift>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_slots<table::bitwise_right_shift>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  slots.insert(slots.end(),
               {slot(Py_nb_power, power_slot<operate>),
                slot(Py_nb_inplace_power, power_slot<operate_in_place>),
                slot(Py_nb_divmod, divmod_slot), slot(Py_nb_negative, unary_slot<table::negative>),
                slot(Py_nb_positive, unary_slot<table::positive>),
                slot(Py_nb_absolute, unary_slot<table::abs>),
                slot(Py_nb_invert, unary_slot<table::bitwise_invert>),
                slot(Py_tp_richcompare, comparison_slot)});
}

void bind_elementwise(nb::module_& module, ArrayClass& array) {
#define KILN_DEFINE(name, ...) define(module, table::name);
  KILN_PYTHON_UNARY_FUNCTIONS(KILN_DEFINE)
  KILN_PYTHON_BINARY_FUNCTIONS(KILN_DEFINE)
#undef KILN_DEFINE
  module.def("where", choose_where, "condition"_a, "x1"_a, "x2"_a,
             "x1 where the condition is true or nonzero, and x2 elsewhere.");
  module.def("fma", multiply_add, "x1"_a, "x2"_a, "x3"_a, "x1 * x2 + x3, rounded once.");

  const char* const clipping = "Limits each element to [min, max]. None leaves a bound out.";
  module.def("clip", limit, "x"_a, "min"_a = nb::none(), "max"_a = nb::none(), clipping);
  array.def("clip", limit, "min"_a = nb::none(), "max"_a = nb::none(), clipping);
  array.def("conj", table::conj.apply, unlocked, table::conj.description);
}

}  // namespace kiln::python
