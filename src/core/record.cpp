// The process's table of records, which is read without a lock.
#include "core/record.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <mutex>

#include "core/format.hpp"
#include "core/layout.hpp"

namespace kiln {
namespace {

struct Entry {
  Record record;
  std::vector<Leaf> leaves;
};

constexpr std::size_t type_limit = std::numeric_limits<std::uint16_t>::max();

constinit std::mutex registration;
constinit std::array<std::atomic<const Entry*>, type_limit> entries{};

const Entry& entry_of(DType type) {
  return *entries[static_cast<std::size_t>(type)].load(std::memory_order_acquire);
}

std::vector<Leaf> flatten(const Record& record) {
  std::vector<Leaf> leaves;
  for (const Field& field : record.fields) {
    for (int i = 0; i < element_count(field.shape); ++i) {
      const int start = field.offset + i * itemsize(field.type);
      for (const Leaf leaf : leaves_of(field.type))
        leaves.push_back({leaf.type, start + leaf.offset});
    }
  }
  std::ranges::sort(leaves, {}, &Leaf::offset);
  return leaves;
}

bool can_bitcast(DType from, DType to) {
  const auto is_plain = [](DType type) { return !is_bool(type) && !is_complex(type); };
  return from == to || (itemsize(from) == itemsize(to) && is_plain(from) && is_plain(to));
}

int round_up(int number, int multiple) { return (number + multiple - 1) / multiple * multiple; }

}  // namespace

int detail::record_size(DType type) noexcept { return entry_of(type).record.size; }

DType register_record(Record record) {
  const std::lock_guard lock(registration);
  for (std::size_t number = detail::dtype_count; number < type_limit; ++number) {
    const Entry* known = entries[number].load(std::memory_order_relaxed);
    if (known == nullptr) {
      std::vector<Leaf> leaves = flatten(record);
      entries[number].store(new Entry{std::move(record), std::move(leaves)},
                            std::memory_order_release);
    }
    if (known == nullptr || known->record == record) return static_cast<DType>(number);
  }
  fail<TypeError>("{}: a process may use at most {} element types", record.name, type_limit);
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

std::span<const Leaf> leaves_of(DType type) {
  static constexpr auto numbers = [] {
    std::array<Leaf, detail::dtype_count> leaves;
    for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].type = static_cast<DType>(i);
    return leaves;
  }();
  if (is_record(type)) return entry_of(type).leaves;
  return {&numbers[static_cast<std::size_t>(type)], 1};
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

}  // namespace kiln
