// Runs hand-built kernels on `opencl:0`, over the host's vectors.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "codegen/mapping.hpp"

namespace kiln::codegen {

class OpenClTest : public ::testing::Test {
 protected:
  /// A buffer argument. Those that start at one address are one block of the device's memory.
  struct Memory {
    template <class T>
    Memory(std::vector<T>& elements) : bytes(std::as_writable_bytes(std::span(elements))) {}

    std::span<std::byte> bytes;
  };

  static Target target();

  /// Copies the buffers to the device, and back after the launch.
  static void launch(const Mapping& mapping, const std::vector<Memory>& buffers,
                     const std::vector<std::int64_t>& scalars = {});
};

}  // namespace kiln::codegen
