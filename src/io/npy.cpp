// Saves and loads arrays as .npy files and streams.
#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <istream>
#include <ostream>
#include <utility>

#include "core/format.hpp"
#include "graph/access.hpp"
#include "graph/graph.hpp"
#include "graph/write.hpp"
#include "io/file.hpp"
#include "io/npy_elements.hpp"
#include "kiln/io.hpp"
#include "ops/checks.hpp"

namespace kiln {
namespace io {
namespace {

class InputStream final : public Input {
 public:
  explicit InputStream(std::istream& stream) : Input("load", "the stream"), stream_(stream) {
    if (stream.fail()) refuse("it is not open, or has failed before");
  }

 private:
  std::int64_t fetch(void* destination, std::int64_t bytes) override {
    stream_.read(static_cast<char*>(destination), bytes);
    if (stream_.bad()) refuse("reading failed");
    return stream_.gcount();
  }

  std::istream& stream_;
};

/// How many elements of this size pass through the host at a time.
std::int64_t elements_per_part(std::int64_t element_bytes) {
  constexpr std::int64_t part_bytes = 4 << 20;
  return std::max<std::int64_t>(part_bytes / element_bytes, 1);
}

/// For data that is known to be there.
detail::Handle read_in_parts(Input& input, const NpyHeader& header, DType type,
                             const graph::Place& place) {
  detail::Handle array = graph::allocate(type, header.stored_shape(), place);
  const std::int64_t count = element_count(header.shape);
  if (count == 0) return array;
  const std::int64_t stored_bytes = itemsize(header.element.type);
  const std::int64_t step = elements_per_part(std::max<std::int64_t>(stored_bytes, itemsize(type)));
  graph::overwrite(array, nullptr, [&](runtime::BufferArgument to, runtime::BufferArgument) {
    Staging part;
    for (std::int64_t done = 0; done < count; done += step) {
      part.resize(input.operation(), std::min(step, count - done) * stored_bytes);
      input.read_into(part.bytes(), "the data");
      rearrange(input.operation(), part, header.element, type);
      place.device->current_stream().upload(*to.buffer, to.offset + (done * itemsize(type)),
                                            part.bytes().data(), std::ssize(part.bytes()));
    }
  });
  return array;
}

/// For data that may never come, and so gets memory only as it does.
detail::Handle read_whole(Input& input, const NpyHeader& header, DType type,
                          const graph::Place& place) {
  // A small archive can truly hold more than any memory.
  const std::int64_t bytes = element_count(header.shape) * itemsize(type);
  if (input.remaining() && place.memory != Memory::host && bytes > place.device->memory_limit()) {
    fail<OutOfMemory>("{}: {} holds {} bytes, and {} has room for at most {}", input.operation(),
                      input.name(), bytes, place.device->id(), place.device->memory_limit());
  }
  Staging data = input.read(header.data_bytes(), header.data_name());
  rearrange(input.operation(), data, header.element, type);
  return graph::upload(data.bytes().data(), type, header.stored_shape(), place);
}

}  // namespace

std::string npy_header_of(std::string_view operation, const AnyArray& array) {
  const DType type = graph::type_of(ops::checked(operation, array.handle()));
  return encode_npy_header(operation, type, array.shape());
}

NpyData::NpyData(std::string_view operation, const AnyArray& array)
    : operation_(operation), dense_(array.handle()) {
  if (array.size() == 0) return;
  // Of a lazy storage, a copy computes only what the view shows.
  if (dense_.view() != nullptr &&
      !(is_row_major(graph::layout_of(dense_)) && graph::is_ready(dense_)))
    dense_ = graph::scratch_copy(std::move(dense_));
  graph::evaluate(std::array{&std::as_const(dense_)});
}

std::span<const std::byte> NpyData::next() {
  const Layout layout = graph::layout_of(dense_);
  const std::int64_t size = itemsize(layout.type);
  const std::int64_t count = std::min(elements_per_part(size), element_count(layout.shape) - done_);
  if (count == 0) return {};
  part_.resize(operation_, count * size);
  graph::read(dense_, [&](runtime::BufferArgument from) {
    graph::device_of(dense_).current_stream().download(part_.bytes().data(), *from.buffer,
                                                       from.offset + layout.offset + (done_ * size),
                                                       count * size);
  });
  done_ += count;
  if (is_record(layout.type)) rearrange(operation_, part_, {layout.type}, layout.type);
  return part_.bytes();
}

DType loaded_type(const Input& input, const NpyHeader& header, std::optional<DType> wanted) {
  const DType stored = header.element.type;
  if (!wanted || *wanted == stored) return stored;
  std::string remedy = is_record(stored) ? "load it untyped, and take a field by its name"
                                         : "convert it with astype<T>(load(path))";
  if (is_record(*wanted)) {
    check_npy_type(input.operation(), *wanted);
    remedy = field_difference(stored, *wanted);
    if (remedy.empty()) return *wanted;
  }
  fail<TypeError>("{}: {} holds {}, not {}; {}", input.operation(), input.name(), stored, *wanted,
                  remedy);
}

detail::Handle read_npy(Input& input, std::optional<DType> wanted, const Placement& placement) {
  const NpyHeader header = read_npy_header(input);
  const DType type = loaded_type(input, header, wanted);
  const graph::Place place = ops::place(input.operation(), header.shape, type, placement);

  detail::Handle stored = input.is_size_proven() ? read_in_parts(input, header, type, place)
                                                 : read_whole(input, header, type, place);
  // As in NumPy, a column-major file gives the transpose of a row-major array.
  if (header.column_major) return graph::view(std::move(stored), header.layout(type));
  return stored;
}

}  // namespace io

void save(const std::filesystem::path& path, const AnyArray& array) {
  const std::string header = io::npy_header_of("save", array);
  io::OutputFile file("save", path);
  io::NpyData data("save", array);
  file.write(std::as_bytes(std::span(header)));
  for (auto part = data.next(); !part.empty(); part = data.next()) file.write(part);
  file.commit();
}

void save(std::ostream& stream, const AnyArray& array) {
  const std::string header = io::npy_header_of("save", array);
  io::NpyData data("save", array);
  stream.write(header.data(), std::ssize(header));
  for (auto part = data.next(); !part.empty() && stream; part = data.next())
    stream.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
  if (!stream.flush())
    fail<FormatError>("save: cannot write the stream: it is not open, or failed");
}

namespace detail::untyped {

Handle load(const std::filesystem::path& path, std::optional<DType> type,
            const Placement& placement) {
  io::InputFile file("load", path);
  return io::read_npy(file, type, placement);
}

Handle load(std::istream& stream, std::optional<DType> type, const Placement& placement) {
  io::InputStream input(stream);
  return io::read_npy(input, type, placement);
}

}  // namespace detail::untyped
}  // namespace kiln
