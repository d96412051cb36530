// The class `Array`: its properties, and its conversions to Python's numbers and text.
#include <sstream>

#include "asarray.hpp"
#include "binding.hpp"
#include "elements.hpp"

namespace kiln::python {
namespace {

std::string text_of(const AnyArray& self) {
  std::ostringstream text;
  text << self;
  return std::move(text).str();
}

/// Python's protocols learn from a `TypeError` that an object is not a number.
nb::object to_number(const char* operation, const AnyArray& self) {
  if (self.size() == 1) return to_item(operation, self);
  throw TypeError(std::string(operation) + ": an array of " + std::to_string(self.size()) +
                  " elements is not a number; index or reduce it first");
}

nb::int_ to_index(const AnyArray& self) {
  if (self.ndim() == 0 && is_integer(self.dtype())) return nb::int_(to_item("index", self));
  throw TypeError("index: only an integer array of rank 0 can stand for an integer");
}

nb::object namespace_of(const AnyArray& /*self*/, std::optional<std::string_view> version) {
  if (version) {
    choose<int>("__array_namespace__: api_version", *version,
                {"2021.12", "2022.12", "2023.12", "2024.12", "2025.12"});
  }
  return nb::module_::import_("kiln");
}

nb::str format(const AnyArray& self, const nb::str& specification) {
  if (nb::len(specification) == 0)
    return nb::str(without_gil([&] { return text_of(self); }).c_str());
  return nb::str(checked(PyObject_Format(to_number("format", self).ptr(), specification.ptr())));
}

/// Slots trust every instance to hold an array, so Python may not make a blank one.
PyObject* refuse_new(PyTypeObject* /*type*/, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyErr_SetString(PyExc_TypeError, "Array: has no constructor; use kiln.asarray or kiln.empty");
  return nullptr;
}

void bind_properties(ArrayClass& array) {
  using Self = const AnyArray&;
  array.def_prop_ro(
           "dtype", [](Self self) { return self.dtype(); }, "The type of the elements.")
      .def_prop_ro(
          "device", [](Self self) { return self.device(); }, "Where the elements are.")
      .def_prop_ro(
          "shape", [](Self self) { return self.shape(); }, "The extent of each axis.")
      .def_prop_ro(
          "ndim", [](Self self) { return self.ndim(); }, "The number of axes.")
      .def_prop_ro(
          "size", [](Self self) { return self.size(); }, "The number of elements.")
      .def_prop_ro(
          "itemsize", [](Self self) { return self.element_size(); }, "The bytes of one element.")
      .def_prop_ro(
          "nbytes", [](Self self) { return self.nbytes(); }, "The bytes of all the elements.")
      .def_prop_ro(
          "strides", [](Self self) { return self.strides(); },
          "The bytes between neighbours along each axis.")
      .def_prop_ro(
          "T", [](Self self) { return transpose(self); }, unlocked,
          "A view with the axes in reverse order.")
      .def_prop_ro(
          "mT", [](Self self) { return matrix_transpose(self); }, unlocked,
          "A view with the last two axes swapped.")
      .def_prop_ro(
          "real", [](Self self) { return real(self); }, unlocked, "A copy of the real parts.")
      .def_prop_ro(
          "imag", [](Self self) { return imag(self); }, unlocked, "A copy of the imaginary parts.")
      .def(
          "is_ready", [](Self self) { return self.is_ready(); },
          "Whether the elements have been computed, or their kernels launched.")
      .def(
          "is_contiguous", [](Self self) { return self.is_contiguous(); },
          "Whether the elements are adjacent, in row-major order.");
}

/// `round` and the like give Python's numbers, as `float` does.
void bind_rounding(ArrayClass& array) {
  for (const char* name : {"__floor__", "__ceil__", "__trunc__"})
    array.def(name, [name](const AnyArray& self) {
      return nb::int_(nb::getattr(to_number(name, self), name)());
    });
  array.def(
      "__round__",
      [](const AnyArray& self, std::optional<int> digits) -> nb::typed<nb::object, nb::any> {
        return nb::module_::import_("builtins").attr("round")(to_number("round", self), digits);
      },
      "ndigits"_a = nb::none());
}

void bind_conversions(ArrayClass& array) {
  using Self = const AnyArray&;
  using Untyped = nb::typed<nb::object, nb::any>;
  array
      .def(
          "item", [](Self self) -> Untyped { return to_item("item", self); },
          "The only element, as a Python number.")
      .def(
          "tolist", [](Self self) -> Untyped { return to_list(self); },
          "The elements, as nested lists of Python's numbers.")
      .def("__bool__", [](Self self) { return nb::bool_(to_item("bool", self)); })
      .def("__int__", [](Self self) { return nb::int_(to_number("int", self)); })
      .def("__float__", [](Self self) { return nb::float_(to_number("float", self)); })
      .def(
          "__complex__",
          [](Self self) {
            return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(
                to_number("complex", self));
          },
          nb::sig("def __complex__(self) -> complex"))
      .def("__index__", to_index)
      .def("__str__", text_of, unlocked)
      .def(
          "__repr__", [](Self self) { return repr(self); }, unlocked)
      .def("__format__", format);
}

}  // namespace

nb::object to_python(AnyArray array) {
  nb::object object = nb::inst_alloc(reinterpret_cast<PyObject*>(ArrayObject::type));
  new (nb::inst_ptr<ArrayObject>(object)) ArrayObject(std::move(array));
  nb::inst_mark_ready(object);
  return object;
}

ArrayClass bind_array(nb::module_& module) {
  std::vector<PyType_Slot> slots = {slot(Py_tp_new, refuse_new)};
  add_buffer_slots(slots);
  add_operator_slots(slots);
  add_indexing_slots(slots);
  slots.push_back({0, nullptr});
  ArrayClass array(module, "Array", nb::is_final(), nb::pooled(), nb::is_weak_referenceable(),
                   nb::type_slots(slots.data()),
                   "An N-dimensional array on one device; `asarray` makes one.\n\n"
                   "Expressions are recorded, and are fused and run when a value is needed.");
  ArrayObject::type = reinterpret_cast<PyTypeObject*>(array.ptr());
  // Above those of NumPy's arrays and scalars, whose operators then leave the work to kiln's.
  array.attr("__array_priority__") = 100;

  bind_properties(array);
  bind_conversions(array);
  bind_rounding(array);
  array
      .def(
          "__array_namespace__", namespace_of, nb::kw_only(), "api_version"_a = nb::none(),
          nb::sig("def __array_namespace__(self, *, api_version: str | None = None) -> typing.Any"),
          "The module `kiln`.")
      .def(
          "copy", [](const AnyArray& self) { return detached(self.copy(), self); }, unlocked,
          "The same values in a row-major storage of their own.")
      .def(
          "to_device",
          [](nb::handle self, const DeviceArgument& device, nb::handle stream) -> ArrayResult {
            if (stream.is_none()) return asarray(self, {.device = device});
            throw ValueError("to_device: stream must be None; copies use the current stream");
          },
          "device"_a, nb::kw_only(), "stream"_a = nb::none(),
          "A copy on that device, or this array if it is already there.");
  return array;
}

}  // namespace kiln::python
