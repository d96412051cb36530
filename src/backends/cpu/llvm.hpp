// Owning types and error handling for LLVM's C API.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include <string>

#include "backends/owned.hpp"

namespace kiln::cpu {

using backend::Owned;

/// Copies and frees a string that LLVM allocated, which may be null.
inline std::string take_message(char* message) {
  const Owned<char*, LLVMDisposeMessage> owned(message);
  return message == nullptr ? "" : message;
}

/// Consumes an error, and gives its text.
inline std::string take_message(LLVMErrorRef error) {
  const Owned<char*, LLVMDisposeErrorMessage> owned(LLVMGetErrorMessage(error));
  return owned.get();
}

}  // namespace kiln::cpu
