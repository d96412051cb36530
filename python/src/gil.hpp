// Lets other Python threads run while the library works.
//
// Even a lazy operation may compile and run what is pending, so every call that makes, reads or
// writes an array is made without the GIL. The library never asks for the GIL.
#pragma once

#include <nanobind/nanobind.h>

namespace kiln::python {

class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// For a bound function that touches no Python object.
inline constexpr nanobind::call_guard<WithoutGil> unlocked;

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

}  // namespace kiln::python
