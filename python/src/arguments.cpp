// Reads Python's objects as numbers, shapes, devices and choices.
#include <algorithm>
#include <complex>
#include <cstdint>

#include "binding.hpp"
#include "elements.hpp"
#include "host_buffer.hpp"

namespace kiln::python {
namespace {

Number integer_number(PyObject* integer) {
  int overflow = 0;
  const std::int64_t narrow = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow == 0) return {AnyScalar(narrow)};
  const std::uint64_t wide = PyLong_AsUnsignedLongLong(integer);
  if (PyErr_Occurred() == nullptr) return {AnyScalar(wide)};
  PyErr_Clear();
  const double huge = PyLong_AsDouble(integer);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return {AnyScalar(huge), true};
}

}  // namespace

const AnyScalar& Number::for_type(DType type) const {
  if (!is_huge || !is_integer(type)) return value;
  throw OverflowError("an integer of more than 64 bits is outside the range of " +
                      std::string(name(type)) + "; use a floating-point type");
}

std::optional<Number> python_number(nb::handle object) {
  PyObject* const number = object.ptr();
  if (PyFloat_CheckExact(number)) return Number{AnyScalar(PyFloat_AS_DOUBLE(number))};
  if (PyBool_Check(number)) return Number{AnyScalar(number == Py_True)};
  if (PyLong_Check(number)) return integer_number(number);
  // NumPy's float64 and complex128 derive from Python's, but they have buffers.
  if (PyObject_CheckBuffer(number) != 0) return std::nullopt;
  if (PyFloat_Check(number)) return Number{AnyScalar(PyFloat_AS_DOUBLE(number))};
  if (!PyComplex_Check(number)) return std::nullopt;
  return Number{
      AnyScalar(std::complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)))};
}

std::optional<Number> any_number(nb::handle object) {
  if (std::optional<Number> number = python_number(object)) return number;
  if (const AnyArray* array = array_in(object)) {
    if (array->ndim() != 0) return std::nullopt;
    return Number{scalar_at(fetch(*array).data(), array->dtype())};
  }
  if (PyObject_CheckBuffer(object.ptr()) == 0) return std::nullopt;
  const HostBuffer buffer(object);
  if (!buffer.shape().empty()) return std::nullopt;
  return Number{scalar_at(buffer.native_bytes().data(), buffer.dtype())};
}

std::optional<std::int64_t> integer_in(nb::handle object) {
  if (PyIndex_Check(object.ptr()) == 0 || PyBool_Check(object.ptr())) return std::nullopt;
  const std::int64_t integer = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (integer != -1 || PyErr_Occurred() == nullptr) return integer;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return std::nullopt;
}

std::optional<Shape> shape_in(nb::handle object) {
  if (const std::optional<std::int64_t> only = integer_in(object)) return Shape{*only};
  if (PySequence_Check(object.ptr()) == 0 || nb::isinstance<nb::str>(object)) return std::nullopt;
  Shape shape;
  for (const nb::handle item : object) {
    const std::optional<std::int64_t> extent = integer_in(item);
    if (!extent) return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}

std::vector<AnyArray> arrays_in(std::string_view operation, const nb::args& objects) {
  std::vector<AnyArray> arrays;
  arrays.reserve(objects.size());
  for (const nb::handle object : objects) {
    if (array_in(object) == nullptr)
      throw TypeError(std::string(operation) + ": takes kiln arrays, not " + type_name_of(object));
    arrays.push_back(*array_in(object));
  }
  return arrays;
}

nb::object to_python(const Shape& shape) {
  nb::object tuple = checked(PyTuple_New(std::ssize(shape)));
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    PyTuple_SET_ITEM(tuple.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  return tuple;
}

DType supported_type(DType type, Device device) {
  if (!is_double(type) || device.has_float64()) return type;
  return is_complex(type) ? DType::complex64 : DType::float32;
}

Device DeviceArgument::or_default() const {
  const std::optional<Device> given = get();
  return given ? *given : default_device();
}

std::size_t position_among(std::string_view parameter, std::string_view given,
                           std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, given);
  if (found != names.end()) return found - names.begin();
  std::string message = std::string(parameter) + " is '" + std::string(given) + "'; use one of";
  for (const std::string_view& name : names)
    message.append(&name == names.data() ? " '" : ", '").append(name) += '\'';
  throw ValueError(message);
}

std::string type_name_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace kiln::python
