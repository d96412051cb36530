// The process's table of records, which is read without a lock.
#include "core/record.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <limits>
#include <mutex>

#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "core/gate.hpp"
#include "core/layout.hpp"

namespace kiln {
namespace {

struct Entry {
  explicit Entry(Record described) : record(std::move(described)) {}

  Record record;
  // Listed on first use, as a file's elements can have millions.
  std::once_flag listed;
  std::vector<Leaf> leaves;
};

constexpr std::size_t type_limit = std::numeric_limits<std::uint16_t>::max();
/// Files cannot take the room that the program's own types need.
constexpr std::size_t stored_limit = type_limit / 4 * 3;

constinit gate::Mutex registration;
constinit std::array<std::atomic<Entry*>, type_limit> entries{};

/// A hash table of the records' types. No record has the first type, which marks a free slot.
constinit std::array<DType, 2 * type_limit> registered{};
constinit std::size_t type_count = detail::dtype_count;

std::size_t hash_of(const Record& record) {
  std::size_t hash = std::hash<std::string>()(record.name) + record.size;
  for (const Field& field : record.fields) hash = (hash * 1'000'003) + field.offset;
  return hash * 0x9e3779b97f4a7c15 >> 32;
}

Entry& entry_of(DType type) {
  return *entries[static_cast<std::size_t>(type)].load(std::memory_order_acquire);
}

bool has_own_leaves(const Record& record, const Field& field) {
  const int alignment = alignment_of(field.type);
  return alignment <= record.alignment && field.offset % alignment == 0 &&
         !is_overlapped(record, field);
}

/// Adds the widest aligned words that cover the bytes from `begin` to `end`.
void cover(std::vector<Leaf>& leaves, int begin, int end, int alignment) {
  while (begin < end) {
    int size = alignment;
    while (begin % size != 0 || size > end - begin) size /= 2;
    leaves.push_back({word_type(size), begin});
    begin += size;
  }
}

std::vector<Leaf> flatten(const Record& record) {
  std::vector<Leaf> leaves;
  for (const Field& field : record.fields) {
    if (record.form != Form::tuple && !has_own_leaves(record, field)) continue;
    for (int start = 0; start < field.size(); start += itemsize(field.type)) {
      for (const Leaf leaf : leaves_of(field.type))
        leaves.push_back({leaf.type, field.offset + start + leaf.offset});
    }
  }
  if (record.form == Form::tuple) return leaves;

  // What looks like padding may be a member that the description leaves out, so it is moved too.
  std::ranges::sort(leaves, {}, &Leaf::offset);
  std::vector<Leaf> all;
  int covered = 0;
  for (const Leaf leaf : leaves) {
    cover(all, covered, leaf.offset, record.alignment);
    all.push_back(leaf);
    covered = leaf.offset + itemsize(leaf.type);
  }
  cover(all, covered, record.size, record.alignment);
  return all;
}

bool can_bitcast(DType from, DType to) {
  const auto is_plain = [](DType type) { return !is_bool(type) && !is_complex(type); };
  return from == to || (itemsize(from) == itemsize(to) && is_plain(from) && is_plain(to));
}

}  // namespace

int detail::record_size(DType type) noexcept { return entry_of(type).record.size; }

int Field::size() const { return static_cast<int>(element_count(shape) * itemsize(type)); }

DType register_record(Record record) {
  const std::lock_guard lock(registration);
  std::size_t slot = hash_of(record) % registered.size();
  for (; registered[slot] != DType{}; slot = (slot + 1) % registered.size()) {
    if (record_of(registered[slot]) == record) return registered[slot];
  }
  const std::size_t limit = record.form == Form::stored ? stored_limit : type_limit;
  if (type_count >= limit)
    fail<TypeError>("{}: a process may use at most {} element types", record.name, limit);
  entries[type_count].store(new Entry(std::move(record)), std::memory_order_release);
  return registered[slot] = static_cast<DType>(type_count++);
}

const Record& record_of(DType type) { return entry_of(type).record; }

DType tuple_type(std::span<const DType> fields) {
  Record record{.name = fmt::format("({})", fmt::join(fields, ", "))};
  for (const DType type : fields) {
    const int offset = round_up(record.size, alignment_of(type));
    record.fields.push_back({.type = type, .offset = offset});
    record.size = offset + itemsize(type);
    record.alignment = std::max(record.alignment, alignment_of(type));
  }
  record.size = round_up(record.size, record.alignment);
  return register_record(std::move(record));
}

DType word_type(int size) {
  constexpr std::array words = {DType::uint8, DType::uint16, DType::uint32, DType::uint64};
  return words.at(std::countr_zero(static_cast<unsigned>(size)));
}

std::span<const Leaf> leaves_of(DType type) {
  static constexpr auto numbers = [] {
    std::array<Leaf, detail::dtype_count> leaves;
    for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].type = static_cast<DType>(i);
    return leaves;
  }();
  if (!is_record(type)) return {&numbers[static_cast<std::size_t>(type)], 1};
  Entry& entry = entry_of(type);
  std::call_once(entry.listed, [&] { entry.leaves = flatten(entry.record); });
  return entry.leaves;
}

int alignment_of(DType type) {
  return is_record(type) ? record_of(type).alignment : itemsize(real_type(type));
}

int find_leaves(DType whole, DType part, int offset) {
  const std::span<const Leaf> all = leaves_of(whole);
  const auto found = std::ranges::search(all, leaves_of(part), [&](Leaf outer, Leaf inner) {
    return outer.offset == offset + inner.offset && can_bitcast(outer.type, inner.type);
  });
  return found.empty() ? -1 : static_cast<int>(found.begin() - all.begin());
}

bool has_float64(DType type) {
  if (!is_record(type)) return is_double(type);
  return std::ranges::any_of(record_of(type).fields, has_float64, &Field::type);
}

bool is_overlapped(const Record& record, const Field& field) {
  // A file's fields follow each other, and may be too many to compare in pairs.
  if (record.form == Form::stored) return false;
  return std::ranges::any_of(record.fields, [&](const Field& other) {
    return &other != &field && other.offset < field.offset + field.size() &&
           field.offset < other.offset + other.size();
  });
}

bool same_layout(DType a, DType b) {
  if (a == b || !is_record(a) || !is_record(b)) return a == b;
  const Record& first = record_of(a);
  const Record& second = record_of(b);
  const auto is_struct = [](Form form) { return form >= Form::structure && form <= Form::empty; };
  const auto has_twin = [&](const Field& field) {
    return std::ranges::any_of(second.fields, [&](const Field& other) {
      return field.name == other.name && field.offset == other.offset &&
             field.shape == other.shape && same_layout(field.type, other.type);
    });
  };
  return is_struct(first.form) && is_struct(second.form) && first.size == second.size &&
         first.fields.size() == second.fields.size() && std::ranges::all_of(first.fields, has_twin);
}

}  // namespace kiln
