// What every file of the Python module includes, and the parts that make up the module.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "casters.hpp"
#include "gil.hpp"
#include "kiln/kiln.hpp"
#include "objects.hpp"

namespace kiln::python {

using namespace nb::literals;

using ArrayClass = nb::class_<ArrayObject>;

/// Sets Python's error from the C++ exception in flight.
void raise_current_exception() noexcept;

/// Runs the body of a type's slot, from which no exception may escape.
template <class Result, class Body>
Result in_slot(Result failure, const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    raise_current_exception();
    return failure;
  }
}

/// The same for a body that gives an `nb::object`.
template <class Body>
PyObject* in_slot(const Body& body) noexcept {
  return in_slot<PyObject*>(nullptr, [&] { return body().release().ptr(); });
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

void add_buffer_slots(std::vector<PyType_Slot>& slots);
void add_operator_slots(std::vector<PyType_Slot>& slots);
void add_indexing_slots(std::vector<PyType_Slot>& slots);

void bind_errors(nb::module_& module);
void bind_types(nb::module_& module);
void bind_devices(nb::module_& module);
ArrayClass bind_array(nb::module_& module);
void bind_comparison(nb::module_& module);
void bind_creation(nb::module_& module);
void bind_elementwise(nb::module_& module, ArrayClass& array);
void bind_evaluation(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_indexing(nb::module_& module, ArrayClass& array);
void bind_linalg(nb::module_& module);
void bind_manipulation(nb::module_& module, ArrayClass& array);
void bind_reductions(nb::module_& module, ArrayClass& array);
void bind_sorting(nb::module_& module, ArrayClass& array);

void bind_buffers(nb::module_& module, ArrayClass& array);
void bind_cuda_array(ArrayClass& array);
void bind_dlpack(nb::module_& module, ArrayClass& array);
void bind_files(nb::module_& module);
void bind_map(nb::module_& module);
void bind_memory(nb::module_& module, ArrayClass& array);
void bind_random(nb::module_& module);
void bind_streams(nb::module_& module);
/// It adds to `round` and `where`, so it comes after `bind_elementwise`.
void bind_numpy_spellings(nb::module_& module, ArrayClass& array);
/// It adds to `astype`, so it comes after `bind_manipulation`.
void bind_value(nb::module_& module);

}  // namespace kiln::python
