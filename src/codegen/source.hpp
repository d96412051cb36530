// What code generation hands to a backend: text to compile, and the shape of a launch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::codegen {

/// The name of the one function that generated text defines. Its arguments are the buffers, then
/// the scalars.
///
/// - LLVM IR: `void kiln_kernel(ptr arguments, i64 group, ptr local_memory)` runs one group. Each
///   argument takes 8 bytes: an address, or a scalar in the low bytes. The text names no triple,
///   data layout or processor.
/// - OpenCL C: each buffer is a `global char*` followed by a `long` offset in bytes. Each scalar
///   has its own size, and a bool is a `uchar`. Local memory is declared in the text.
/// - CUDA C: an `extern "C" __global__` function without includes, to be compiled with
///   `--fmad=false`. Each buffer is one pointer; scalars and shared memory are as in OpenCL C.
inline constexpr const char* entry_point = "kiln_kernel";

struct Source {
  std::string text;
  int buffer_count = 0;
  std::vector<std::uint8_t> scalar_bytes;
  /// The local memory of one group. A CPU backend provides it, on a 64-byte boundary.
  std::int64_t local_bytes = 0;
  int group_size = 1;  ///< Items per group on a GPU: any number up to its limit.
  /// If not empty, the text is a user's own CUDA C or OpenCL C, this names its kernel, and the
  /// launch alone says what its arguments and groups are.
  std::string native_entry;
  std::string name;  ///< What a trace calls generated text.
};

struct Grid {
  std::int64_t groups = 1;
  /// Whether the work is worth waking other threads for, on a CPU.
  bool threaded = false;
};

}  // namespace kiln::codegen
