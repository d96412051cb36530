// Gives other libraries their memory back, from any thread, without ever waiting for the GIL.
//
// The last use of borrowed memory may end on another library's thread, for which the GIL's holder
// is waiting, or after the interpreter has gone. So what needs the GIL is put off until some thread
// has it.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

namespace kiln::python {

/// Runs the work with the GIL: now if this thread has it, and otherwise soon. Once the interpreter
/// is ending, it never does.
void run_with_gil(std::function<void()> work);

/// Runs what has been put off. It needs the GIL.
void run_postponed() noexcept;

/// A deleter that keeps the object alive until it is called or dropped, on any thread.
std::function<void()> keep_alive(nanobind::handle object);

}  // namespace kiln::python
