// The driver's interface, and the exception that becomes a call's result.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace kiln::simulator {

struct Failure : std::runtime_error {
  Failure(CUresult error, const std::string& reason) : std::runtime_error(reason), error(error) {}
  CUresult error;
};

template <class... Values>
[[noreturn]] void fail(CUresult error, fmt::format_string<Values...> reason, Values&&... values) {
  throw Failure(error, fmt::format(reason, std::forward<Values>(values)...));
}

inline void require(bool condition, const char* reason, CUresult error = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure(error, reason);
}

/// What a call's output parameter points to.
template <class T>
T& output(T* pointer) {
  require(pointer != nullptr, "an output pointer is null");
  return *pointer;
}

}  // namespace kiln::simulator
