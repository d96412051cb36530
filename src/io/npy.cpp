// Saves and loads arrays as .npy files.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <memory>
#include <new>
#include <span>

#include "core/format.hpp"
#include "graph/graph.hpp"
#include "io/file.hpp"
#include "io/npy_header.hpp"
#include "kiln/io.hpp"
#include "ops/checks.hpp"

namespace kiln {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Uninitialised host memory through which a file's elements pass.
class Staging {
 public:
  Staging(std::string_view operation, DType type, const Shape& shape)
      : size_(element_count(shape) * itemsize(type)), data_(new(std::nothrow) std::byte[size_]) {
    if (!data_) fail<OutOfMemory>("{}: the host has no room for {} bytes", operation, size_);
  }

  std::span<std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  std::size_t size_;
  std::unique_ptr<std::byte[]> data_;
};

void make_native(std::span<std::byte> bytes, const io::NpyHeader& header) {
  if (is_bool(header.type)) {
    // NumPy takes any nonzero byte for true; kernels expect 1.
    for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
  } else if (header.big_endian) {
    const std::size_t unit = itemsize(real_type(header.type));
    for (std::size_t start = 0; start < bytes.size(); start += unit) {
      std::ranges::reverse(bytes.subspan(start, unit));
    }
  }
}

Shape reversed(Shape shape) {
  std::ranges::reverse(shape);
  return shape;
}

}  // namespace

void save(const std::filesystem::path& path, const AnyArray& array) {
  const DType type = graph::type_of(ops::checked("save", array.handle()));
  if (type == DType::bfloat16) {
    fail<TypeError>("save: .npy files have no bfloat16; astype<float>(array) keeps every value");
  }
  io::OutputFile file(path);
  const Staging staging("save", type, array.shape());
  array.to_bytes(staging.bytes());

  const std::string header = io::encode_npy_header(type, array.shape());
  file.write(header.data(), std::ssize(header));
  file.write(staging.bytes().data(), std::ssize(staging.bytes()));
  file.commit();
}

detail::Handle detail::untyped::load(const std::filesystem::path& path, std::optional<DType> type,
                                     const Placement& placement) {
  io::InputFile file(path);
  const io::NpyHeader header = io::read_npy_header(file);
  if (type && *type != header.type) {
    fail<TypeError>("load: '{}' holds {}, not {}; convert it with astype<T>(load(path))",
                    path.string(), header.type, *type);
  }
  const graph::Place place = ops::place("load", header.shape, header.type, placement);

  const Staging staging("load", header.type, header.shape);
  const std::span<std::byte> bytes = staging.bytes();
  file.read(bytes.data(), std::ssize(bytes), "the data");
  make_native(bytes, header);
  if (!header.column_major) return graph::upload(bytes.data(), header.type, header.shape, place);

  // As in NumPy, the result is the transpose of a row-major array.
  const Shape stored = reversed(header.shape);
  const Strides strides = reversed(row_major_strides(stored, itemsize(header.type)));
  return graph::view(graph::upload(bytes.data(), header.type, stored, place),
                     {header.type, header.shape, strides});
}

}  // namespace kiln
