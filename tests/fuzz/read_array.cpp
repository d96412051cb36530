// What the fuzzers do with the bytes of a .npy file.
#include "fuzz/read_array.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "io/npy_elements.hpp"
#include "io/npy_header.hpp"
#include "kiln/error.hpp"

namespace kiln::fuzz {
namespace {

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "fuzz: it is false that %s\n", claim);
  std::abort();
}

/// Kernels move an element as its leaves, so a gap would lose bytes and an overlap overrun it.
void check_leaves(DType type) {
  int end = 0;
  for (const Leaf leaf : leaves_of(type)) {
    require(leaf.offset == end, "each leaf follows the last");
    end += itemsize(leaf.type);
  }
  require(end == itemsize(type), "the leaves cover the element");
}

io::NpyHeader saved_and_read(const io::NpyHeader& header) try {
  const std::string saved = io::encode_npy_header("save", header.element.type, header.shape);
  MemoryInput input(saved);
  return io::read_npy_header(input);
} catch (const FormatError& error) {
  // The process's table of types may have filled meanwhile.
  require(std::string_view(error.what()).ends_with("as it can keep"), error.what());
  throw;
}

}  // namespace

void read_array(io::Input& input) {
  const io::NpyHeader header = io::read_npy_header(input);
  const DType type = header.element.type;
  io::Staging data = input.read(header.data_bytes(), header.data_name());
  io::rearrange("load", data, header.element, type);
  require(std::ssize(data.bytes()) == header.data_bytes(), "the data keeps its size");
  require(byte_range(header.layout(type)).end == header.data_bytes(), "the layout fits the data");
  if (itemsize(type) <= 4096) check_leaves(type);

  const io::NpyHeader again = saved_and_read(header);
  require(again.shape == header.shape, "saving keeps the shape");
  require(same_layout(again.element.type, type), "saving keeps the type");
  const std::vector<std::byte> native(data.bytes().begin(), data.bytes().end());
  io::rearrange("save", data, again.element, type);
  require(std::ranges::equal(data.bytes(), native), "saving keeps the data");
}

}  // namespace kiln::fuzz
