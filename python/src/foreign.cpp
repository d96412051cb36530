// Chooses the protocol by which `asarray` reads another library's array.
#include "foreign.hpp"

#include "binding.hpp"
#include "callbacks.hpp"
#include "host_buffer.hpp"

namespace kiln::python {
namespace {

/// A class has its instances' methods too, and is no array.
bool has_method(nb::handle object, const char* name) { return nb::hasattr(object.type(), name); }

bool has_buffer(nb::handle object) { return PyObject_CheckBuffer(object.ptr()) != 0; }
bool has_dlpack(nb::handle object) { return has_method(object, "__dlpack__"); }

bool has_interface(nb::handle object, const char* name) {
  return !PyType_Check(object.ptr()) && nb::hasattr(object, name);
}

nb::object through_numpy(nb::handle object, bool may_copy) {
  nb::dict keywords;
  if (!may_copy) keywords["copy"] = false;
  return call_python(nb::module_::import_("numpy").attr("asarray"), nb::make_tuple(object),
                     keywords);
}

nb::object upload(const HostBuffer& buffer, const ArrayRequest& request) {
  const Device device = without_gil([&] { return request.device.or_default(); });
  return to_python(
      buffer.to_array(request.type.value_or(supported_type(buffer.dtype(), device)), device));
}

/// The host's memory goes to the default device, as a list's numbers do, and a GPU's stays there.
nb::object copied(const nb::object& borrowed, const ArrayRequest& request) {
  const AnyArray& array = *array_in(borrowed);
  return to_python(without_gil([&] {
    const bool is_hosts = is_cpu(array.device()) || array.memory() == Memory::host;
    const Device device =
        is_hosts ? request.device.or_default() : request.device.get().value_or(array.device());
    return copy_of(array, request.type, device);
  }));
}

AnyArray borrow(nb::handle object, bool may_copy) {
  if (has_dlpack(object)) return borrow_dlpack(object, may_copy);
  if (has_buffer(object)) return borrow_buffer(object);
  if (has_interface(object, "__cuda_array_interface__")) return borrow_cuda_array(object);
  return borrow_buffer(through_numpy(object, may_copy));
}

nb::object shared(nb::handle object, const ArrayRequest& request) {
  try {
    return asarray(to_python(borrow(object, false)), request);
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_BufferError)) throw;
    nb::raise_from(error, PyExc_ValueError, "asarray: copy is False, and %s cannot be shared: %S",
                   type_name_of(object).c_str(), error.value().ptr());
  }
}

}  // namespace

bool is_foreign(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (has_buffer(object)) return true;
  if (PyList_CheckExact(raw) || PyTuple_CheckExact(raw) || PyLong_Check(raw) || PyFloat_Check(raw))
    return false;
  return has_dlpack(object) || has_method(object, "__array__") ||
         has_interface(object, "__cuda_array_interface__") ||
         has_interface(object, "__array_interface__");
}

nb::object from_foreign(nb::handle object, const ArrayRequest& request) {
  if (request.copy == false) return shared(object, request);
  if (has_buffer(object)) {
    try {
      return upload(HostBuffer(object), request);
    } catch (const nb::python_error& error) {
      // Buffers cannot describe a GPU's memory, nor bfloat16. NumPy's ValueError is final.
      if (!has_dlpack(object) || error.matches(PyExc_ValueError)) throw;
    }
  } else if (!has_dlpack(object) && !has_interface(object, "__cuda_array_interface__")) {
    return upload(HostBuffer(through_numpy(object, true)), request);
  }
  return copied(to_python(borrow(object, true)), request);
}

AnyArray copy_of(const AnyArray& borrowed, std::optional<DType> type, Device device) {
  const DType wanted = type.value_or(supported_type(borrowed.dtype(), device));
  const bool fits = supported_type(borrowed.dtype(), device) == borrowed.dtype();
  const AnyArray source = fits ? borrowed : astype(borrowed, wanted);
  AnyArray result = empty(source.shape(), source.dtype(), device);
  copy(result, source);
  return result.dtype() == wanted ? result : astype(std::move(result), wanted);
}

Stream numbered_stream(Device device, std::uintptr_t number) {
  if (number == 0) throw ValueError("stream 0 is ambiguous; the legacy default stream is 1");
  return Stream::borrow(device, reinterpret_cast<void*>(number));
}

}  // namespace kiln::python
