// Takes the GIL back, even as the interpreter ends.
#include "gil.hpp"

#include <unistd.h>

namespace kiln::python {

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Before 3.14, Python ends a daemon thread that outlives it by unwinding its stack, which would
    // abort the process here. Later versions make it sleep for ever, as this does.
    while (true) pause();
  }
}

}  // namespace kiln::python
