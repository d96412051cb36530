// Turns the library's exceptions into Python's.
#include <exception>
#include <new>

#include "binding.hpp"

namespace kiln::python {
namespace {

/// The classes that Python lacks. They last as long as the process.
struct ErrorClasses {
  PyObject* shape = nullptr;
  PyObject* linear_algebra = nullptr;
  PyObject* device = nullptr;
  PyObject* memory = nullptr;
  PyObject* format = nullptr;
};

ErrorClasses classes;

PyObject* class_of(const Error& error) {
  if (dynamic_cast<const linalg::LinAlgError*>(&error) != nullptr) return classes.linear_algebra;
  if (dynamic_cast<const OverflowError*>(&error) != nullptr) return PyExc_OverflowError;
  if (dynamic_cast<const ValueError*>(&error) != nullptr) return PyExc_ValueError;
  if (dynamic_cast<const ShapeError*>(&error) != nullptr) return classes.shape;
  if (dynamic_cast<const IndexError*>(&error) != nullptr) return PyExc_IndexError;
  if (dynamic_cast<const TypeError*>(&error) != nullptr) return PyExc_TypeError;
  if (dynamic_cast<const DeviceError*>(&error) != nullptr) return classes.device;
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr) return classes.memory;
  if (dynamic_cast<const FormatError*>(&error) != nullptr) return classes.format;
  return PyExc_RuntimeError;
}

void set_error(const Error& error) {
  PyErr_Format(class_of(error), "%s", error.what());  // A path in it need not be UTF-8.
}

PyObject* add_class(nb::module_& module, const std::string& name, nb::handle bases,
                    const char* description) {
  PyObject* const made =
      PyErr_NewExceptionWithDoc(("kiln._core." + name).c_str(), description, bases.ptr(), nullptr);
  if (made == nullptr) throw nb::python_error();
  module.attr(name.c_str()) = nb::handle(made);
  return made;
}

}  // namespace

void raise_current_exception() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

void bind_errors(nb::module_& module) {
  classes = {
      .shape = add_class(module, "ShapeError", PyExc_ValueError,
                         "Shapes that do not fit together, or that no array can have."),
      .linear_algebra = add_class(module, "LinAlgError", PyExc_ValueError,
                                  "A matrix that is singular, or otherwise cannot be factorised."),
      .device = add_class(module, "DeviceError", PyExc_RuntimeError,
                          "A device that is absent or has failed, or operands on two devices."),
      .memory = add_class(module, "OutOfMemory", PyExc_MemoryError,
                          "An allocation that the device or its pool's limit cannot satisfy."),
      .format = add_class(module, "FormatError",
                          nb::make_tuple(nb::handle(PyExc_OSError), nb::handle(PyExc_ValueError)),
                          "A file that cannot be opened, read or written, or is malformed."),
  };
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_error(error);
    }
  });
}

}  // namespace kiln::python
