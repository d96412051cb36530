// Describes and drafts .npy files whose elements the caller reads and writes.
#include "kiln/npy_file.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>

#include "core/format.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/npy_elements.hpp"

namespace kiln {
namespace {

void convert(std::string_view operation, std::span<std::byte> destination, DType type,
             std::span<const std::byte> source, const io::NpyType& stored) {
  const std::int64_t count = std::ssize(source) / itemsize(stored.type);
  if (count * itemsize(stored.type) != std::ssize(source) ||
      count * itemsize(type) != std::ssize(destination)) {
    fail<ShapeError>("{}: {} bytes are not as many whole elements of {} as {} bytes are of {}",
                     operation, source.size(), stored.type, destination.size(), type);
  }
  if (count == 0) return;
  io::Staging elements;
  elements.resize(operation, std::ssize(source));
  std::ranges::copy(source, elements.bytes().begin());
  io::rearrange(operation, elements, stored, type);
  std::ranges::copy(elements.bytes(), destination.begin());
}

}  // namespace

struct NpyInfo::State {
  io::NpyHeader header;
  DType type;
  std::int64_t data_offset;
};

NpyInfo::NpyInfo(const std::filesystem::path& path, std::optional<DType> type) {
  io::InputFile file("load", path);
  io::NpyHeader header = io::read_npy_header(file);
  const DType loaded = io::loaded_type(file, header, type);
  state_ = std::make_shared<State>(State{std::move(header), loaded, file.position()});
}

DType NpyInfo::dtype() const { return state_->type; }
const Shape& NpyInfo::shape() const { return state_->header.shape; }
bool NpyInfo::is_column_major() const { return state_->header.column_major; }
std::int64_t NpyInfo::data_offset() const { return state_->data_offset; }
int NpyInfo::stored_itemsize() const { return itemsize(state_->header.element.type); }

bool NpyInfo::is_native() const {
  return !is_record(dtype()) && !is_bool(dtype()) && io::is_little_endian(state_->header.element);
}

void NpyInfo::decode(std::span<std::byte> elements, std::span<const std::byte> stored) const {
  convert("decode", elements, dtype(), stored, state_->header.element);
}

struct NpyDraft::State {
  explicit State(const std::filesystem::path& path) : file("save", path) {}

  io::OutputFile file;
  std::int64_t data_offset = 0;
  std::int64_t data_bytes = 0;
  bool is_committed = false;
};

NpyDraft::NpyDraft(const std::filesystem::path& path, const Shape& shape, DType type) {
  check_shape("save", shape, type);
  const std::string header = io::encode_npy_header("save", type, shape);
  state_ = std::make_unique<State>(path);
  state_->data_offset = std::ssize(header);
  state_->data_bytes = element_count(shape) * itemsize(type);
  // Not through the file's own buffer, which would hold the header back until the commit.
  std::ofstream start(temporary_path(), std::ios::binary | std::ios::in);
  if (!start.write(header.data(), std::ssize(header)).flush())
    state_->file.refuse("its header could not be written");
}

NpyDraft::~NpyDraft() = default;

const std::filesystem::path& NpyDraft::temporary_path() const {
  return state_->file.temporary_path();
}

std::int64_t NpyDraft::data_offset() const { return state_->data_offset; }

void NpyDraft::encode(std::span<std::byte> elements, DType type) {
  if (is_record(type)) convert("encode", elements, type, elements, {type});
}

void NpyDraft::commit() {
  if (state_->is_committed) fail<ValueError>("commit: a draft can be committed only once");
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(temporary_path(), error);
  if (error) state_->file.refuse(error.message());
  const std::int64_t expected = state_->data_offset + state_->data_bytes;
  if (std::cmp_not_equal(size, expected))
    state_->file.refuse(fmt::format("{} bytes were written, and it needs {}", size, expected));
  state_->is_committed = true;
  state_->file.commit();
}

}  // namespace kiln
