// Brings a file's elements into the byte order and the layout of an array's.
#include "io/npy_elements.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"

namespace kiln::io {
namespace {

static_assert(std::endian::native == std::endian::little);

bool has_fields(DType type) { return is_record(type) && !record_of(type).fields.empty(); }

const Field* find_field(DType type, const std::string& name) {
  const std::vector<Field>& fields = record_of(type).fields;
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

std::string difference_within(DType stored, DType wanted, const std::string& prefix) {
  for (const Field& field : record_of(wanted).fields) {
    const std::string path = prefix + field.name;
    const Field* const twin = find_field(stored, field.name);
    if (twin == nullptr) return fmt::format("it lacks the field '{}'", path);
    if (twin->shape != field.shape)
      return fmt::format("its field '{}' has shape {}, not {}", path, twin->shape, field.shape);
    if (has_fields(twin->type) && has_fields(field.type)) {
      std::string inner = difference_within(twin->type, field.type, path + '.');
      if (!inner.empty()) return inner;
    } else if (!same_layout(twin->type, field.type)) {
      return fmt::format("its field '{}' is {}, not {}", path, twin->type, field.type);
    }
  }
  for (const Field& field : record_of(stored).fields) {
    if (find_field(wanted, field.name) == nullptr)
      return fmt::format("it has the extra field '{}{}'", prefix, field.name);
  }
  return "";
}

void make_native(std::span<std::byte> bytes, DType type, bool big_endian) {
  if (is_bool(type)) {
    // NumPy takes any nonzero byte for true; kernels expect 1.
    for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
  } else if (big_endian) {
    const std::size_t unit = itemsize(real_type(type));
    for (std::size_t start = 0; start < bytes.size(); start += unit)
      std::ranges::reverse(bytes.subspan(start, unit));
  }
}

/// Adjacent numbers that move together from a stored element to a wanted one.
struct Run {
  int from;
  int to;
  int size;
  DType type;
  bool big_endian;

  bool is_plain() const { return !is_bool(type) && !big_endian; }
};

void add_run(std::vector<Run>& runs, Run run) {
  Run* const last = runs.empty() ? nullptr : &runs.back();
  if (last != nullptr && last->is_plain() && run.is_plain() &&
      last->from + last->size == run.from && last->to + last->size == run.to) {
    last->size += run.size;
  } else if (run.size > 0) {
    runs.push_back(run);
  }
}

std::vector<Run> runs_of(const NpyType& stored, DType wanted) {
  std::vector<Run> runs;
  const std::vector<Field>& fields = record_of(stored.type).fields;
  for (std::size_t position = 0; position < fields.size(); ++position) {
    const Field& source = fields[position];
    const Field& target = stored.type == wanted ? source : *find_field(wanted, source.name);
    const NpyType native{source.type};
    const NpyType& item = stored.fields.empty() ? native : stored.fields[position];
    if (!has_fields(source.type)) {
      add_run(runs, {source.offset, target.offset, source.size(), source.type, item.big_endian});
      continue;
    }
    const int count = source.size() / itemsize(source.type);
    const std::vector<Run> inner = count == 0 ? std::vector<Run>() : runs_of(item, target.type);
    for (int i = 0; i < count && !inner.empty(); ++i) {
      for (Run run : inner) {
        run.from += source.offset + i * itemsize(source.type);
        run.to += target.offset + i * itemsize(target.type);
        add_run(runs, run);
      }
    }
  }
  return runs;
}

}  // namespace

std::string field_difference(DType stored, DType wanted) {
  if (has_fields(stored) && has_fields(wanted)) return difference_within(stored, wanted, "");
  if (same_layout(stored, wanted)) return "";
  if (has_fields(stored) && is_record(wanted)) return "name the struct's members with KILN_STRUCT";
  return "reinterpret<T>(load(path)) gives its bytes another type";
}

bool is_little_endian(const NpyType& stored) {
  return !stored.big_endian && std::ranges::all_of(stored.fields, is_little_endian);
}

void rearrange(std::string_view operation, Staging& elements, const NpyType& stored, DType wanted) {
  if (!has_fields(wanted)) return make_native(elements.bytes(), wanted, stored.big_endian);
  const std::int64_t from_size = itemsize(stored.type);
  const std::int64_t to_size = itemsize(wanted);
  const std::int64_t count = std::ssize(elements.bytes()) / from_size;
  if (count == 0) return;
  const std::vector<Run> runs = runs_of(stored, wanted);
  if (runs.size() == 1 && runs[0].is_plain() && runs[0].size == from_size && from_size == to_size)
    return;

  // Elements that grow are moved from the last, so that none overwrites one that is still to move.
  const bool grows = to_size > from_size;
  if (grows) elements.resize(operation, count * to_size);
  std::byte* const data = elements.bytes().data();
  std::vector<std::byte> element(to_size);
  for (std::int64_t step = 0; step < count; ++step) {
    const std::int64_t index = grows ? count - 1 - step : step;
    for (const Run& run : runs) {
      const std::span<std::byte> target(&element[run.to], run.size);
      std::memcpy(target.data(), data + index * from_size + run.from, run.size);
      if (!run.is_plain()) make_native(target, run.type, run.big_endian);
    }
    std::memcpy(data + index * to_size, element.data(), to_size);
  }
  elements.resize(operation, count * to_size);
}

}  // namespace kiln::io
