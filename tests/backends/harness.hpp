// Opens real backends apart from the process's own, and moves vectors through their streams.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace kiln::backend {

using Words = std::vector<std::int32_t>;

/// A backend, and a variable that makes its devices into other ones.
struct Configuration {
  const char* name;
  const char* backend;
  const char* variable = nullptr;
  const char* value = "";
  int ordinal = 0;

  friend void PrintTo(const Configuration& self, std::ostream* out) { *out << self.name; }
};

/// The CPU first, OpenCL with and without SVM, and CUDA if it is tested.
std::vector<Configuration> configurations();

/// A new instance of the backend's device, with nothing of the runtime above it.
std::unique_ptr<Device> open_driver(const Configuration& configuration);

/// Waits for the queue.
Words read_words(Queue& queue, Location source, std::int64_t count);
/// A block that holds the words.
std::unique_ptr<Block> block_of(Device& device, Queue& queue, const Words& words,
                                Kind kind = Kind::device);
/// Sets each of `count` words, a multiple of `affine_group`, to twice itself plus one.
void double_and_increment(Queue& queue, const Kernel& affine, Location words, std::int64_t count);

/// The first device of a new instance of the backend, opened while a variable has a value. It has
/// no disk cache unless it is given a directory.
std::unique_ptr<runtime::Device> open_device(const char* backend, const char* variable = nullptr,
                                             const char* value = "", std::string cache = "");

runtime::BufferPtr upload(runtime::Stream& stream, const Words& words);
Words download(runtime::Stream& stream, runtime::Buffer& buffer);

/// A kernel of int32s, in the target's language: `out[i] = in[i] * scale + shift` for each item of
/// the grid, where `scale` is an int8 and `shift` an int32.
codegen::Source affine_source(const codegen::Target& target);

/// Runs that kernel over `count` elements, a multiple of `affine_group`.
void launch_affine(runtime::Stream& stream, const runtime::Program& program,
                   runtime::BufferArgument out, runtime::BufferArgument in, std::int64_t count,
                   std::int8_t scale, std::int32_t shift);

inline constexpr int affine_group = 4;

}  // namespace kiln::backend
