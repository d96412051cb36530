// The Python objects that stand for arrays and element types.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>

#include "gil.hpp"
#include "kiln/array.hpp"
#include "kiln/memory.hpp"
#include "ownership.hpp"

namespace kiln::python {

namespace nb = nanobind;

/// The contents of a `kiln.Array`. Its handle never changes, so it may be read without the GIL.
class ArrayObject {
 public:
  explicit ArrayObject(AnyArray array) noexcept : array_(std::move(array)) {}
  ArrayObject(const ArrayObject&) = delete;
  ArrayObject& operator=(const ArrayObject&) = delete;
  ~ArrayObject() {
    if (!is_wrapped(array_)) return;
    // The last handle to foreign memory computes what still reads it.
    without_gil([&] { array_.release(); });
    run_postponed();
  }

  const AnyArray& array() const { return array_; }

  static inline PyTypeObject* type = nullptr;

 private:
  AnyArray array_;
};

/// Takes over what a function of Python's C API returned, or throws its error.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Null unless the object is an instance of that bound class, and has been constructed.
template <class T>
const T* instance_in(nb::handle object) {
  return nb::isinstance<T>(object) && nb::inst_ready(object) ? nb::inst_ptr<T>(object) : nullptr;
}

/// Null unless the object is a `kiln.Array`.
inline const AnyArray* array_in(nb::handle object) {
  if (Py_TYPE(object.ptr()) != ArrayObject::type) return nullptr;
  return &nb::inst_ptr<ArrayObject>(object)->array();
}

/// A parameter that must be a `kiln.Array`, and a result that is one.
using ArrayHandle = nb::handle_t<ArrayObject>;
using ArrayResult = nb::typed<nb::object, ArrayObject>;

nb::object to_python(AnyArray array);

/// The one `kiln.DType` of that type.
nb::object to_python(DType type);

}  // namespace kiln::python
