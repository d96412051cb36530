// What all the modules that wrap vendor libraries have in common.
//
// A module implements one interface derived from `Library`. It sees native memory and queues, and
// no arrays. Its caller has ordered the work after other uses of the memory, and on CUDA has made
// the queue's context current. Every call is safe from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "kiln/dtype.hpp"

namespace kiln::library {

/// `itemsize` for the types that are not records, whose sizes only kiln itself knows.
constexpr int number_bytes(DType type) { return detail::itemsizes[static_cast<std::size_t>(type)]; }

/// A place in a device's memory.
struct Memory {
  void* handle = nullptr;   ///< An address, or on OpenCL a `cl_mem`.
  std::int64_t offset = 0;  ///< In bytes.

  /// Except on OpenCL.
  template <class T = void>
  T* address() const {
    return reinterpret_cast<T*>(static_cast<std::byte*>(handle) + offset);
  }

  /// Borrowed memory need not be aligned for its elements. Except on OpenCL.
  bool is_aligned(std::size_t bytes) const {
    return reinterpret_cast<std::uintptr_t>(address()) % bytes == 0;
  }

  Memory advanced(std::int64_t bytes) const { return {handle, offset + bytes}; }
};

/// Where work goes. Both are null on the CPU, where it runs at the call.
struct Queue {
  void* handle = nullptr;   ///< A `CUstream` or a `cl_command_queue`.
  void* context = nullptr;  ///< A `CUcontext` or a `cl_context`.
};

/// The base of the interfaces. Each has a constant `abi`, which `abi_of` makes.
class Library {
 public:
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  virtual ~Library() = default;

  /// Its name and version, for people to read.
  virtual std::string detail() const = 0;
};

/// `interface` is a letter of the interface's own. Raise `version` with any change to it. The size
/// tells apart builds against standard libraries with different layouts.
constexpr std::uint64_t abi_of(char interface, std::uint64_t version) {
  return static_cast<std::uint64_t>(interface) << 32U | version << 16U | sizeof(std::string);
}

/// What a module exports, under the name `module_symbol`, and nothing else.
struct Module {
  std::uint64_t abi;
  /// Throws, saying why, if the library cannot work here.
  std::unique_ptr<Library> (*open)();
};

inline constexpr const char* module_symbol = "kiln_library_module";

}  // namespace kiln::library

/// Exports a class that implements an interface, and whose constructor opens the library.
#define KILN_LIBRARY_MODULE(Class)                                                            \
  extern "C" [[gnu::visibility("default")]] const kiln::library::Module kiln_library_module { \
    Class::abi,                                                                               \
        []() -> std::unique_ptr<kiln::library::Library> { return std::make_unique<Class>(); } \
  }
