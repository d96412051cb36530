// Saves and loads arrays as .npy files and streams.
#include "io/npy.hpp"

#include <istream>
#include <ostream>

#include "core/format.hpp"
#include "graph/graph.hpp"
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

}  // namespace

std::string npy_header_of(std::string_view operation, const AnyArray& array) {
  const DType type = graph::type_of(ops::checked(operation, array.handle()));
  return encode_npy_header(operation, type, array.shape());
}

Staging npy_data_of(std::string_view operation, const AnyArray& array) {
  Staging data;
  data.resize(operation, array.nbytes());
  array.to_bytes(data.bytes());
  if (is_record(array.dtype())) rearrange(operation, data, {array.dtype()}, array.dtype());
  return data;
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

  Staging data = input.read(header.data_bytes(), header.data_name());
  rearrange(input.operation(), data, header.element, type);
  detail::Handle stored = graph::upload(data.bytes().data(), type, header.stored_shape(), place);
  // As in NumPy, a column-major file gives the transpose of a row-major array.
  if (header.column_major) return graph::view(std::move(stored), header.layout(type));
  return stored;
}

}  // namespace io

void save(const std::filesystem::path& path, const AnyArray& array) {
  const std::string header = io::npy_header_of("save", array);
  io::OutputFile file("save", path);
  const io::Staging data = io::npy_data_of("save", array);
  file.write(std::as_bytes(std::span(header)));
  file.write(data.bytes());
  file.commit();
}

void save(std::ostream& stream, const AnyArray& array) {
  const std::string header = io::npy_header_of("save", array);
  const io::Staging data = io::npy_data_of("save", array);
  stream.write(header.data(), std::ssize(header));
  stream.write(reinterpret_cast<const char*>(data.bytes().data()), std::ssize(data.bytes()));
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
