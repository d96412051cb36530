// Calls Python from within a bound function, even as the interpreter ends.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace kiln::python {

/// For calls into Python's C API that may run any code. Before 3.14, Python ends a daemon thread
/// that outlives it by unwinding its stack, which would abort the process in a bound function. This
/// makes the thread sleep for ever instead, as later versions do.
template <class Work>
auto surviving_exit(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// `function(*arguments, **keywords)`.
inline nanobind::object call_python(nanobind::handle function,
                                    const nanobind::tuple& arguments = {},
                                    nanobind::handle keywords = {}) {
  PyObject* const result = surviving_exit(
      [&] { return PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()); });
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

/// Takes the GIL back for a callback, within a `WithoutGil`.
class WithGil {
 public:
  WithGil() : state_(surviving_exit([] { return PyGILState_Ensure(); })) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace kiln::python
