// Runs the statements that it is given on `opencl:0`, to show that Oclgrind's checks are on.
#include <array>
#include <cstdint>
#include <string>

#include "kiln/device.hpp"
#include "runtime/device.hpp"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const std::string text = std::string(R"(
    kernel void kiln_kernel(global int* x, long offset) {
      local int shared[4];
      const int i = get_local_id(0);)") +
                           arguments[1] + "}";

  kiln::runtime::Device& device = kiln::device("opencl:0").internal();
  kiln::runtime::Stream& stream = device.current_stream();
  std::array<std::int32_t, 4> words{};
  const auto buffer = stream.allocate(sizeof words);
  const kiln::runtime::BufferArgument argument{buffer.get(), 0, true};
  stream.launch(*device.program({.text = text, .buffer_count = 1, .group_size = 4}), {},
                {&argument, 1}, {});
  stream.download(words.data(), *buffer, 0, sizeof words);
}
