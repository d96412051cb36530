// A stream's copies and fills, and the choice of a route for the host's memory.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "runtime/activity.hpp"
#include "runtime/device.hpp"
#include "runtime/stream.hpp"
#include "runtime/transfer.hpp"

namespace kiln::runtime {
namespace {

using backend::Location;
using backend::Rectangle;
using Bytes = std::span<const std::byte>;

/// Rows without gaps become one.
Rectangle rectangle(std::int64_t bytes, Rows rows) {
  if (rows.count == 1 || (rows.destination_pitch == bytes && rows.source_pitch == bytes)) {
    const std::int64_t all = bytes * rows.count;
    return {all, 1, all, all};
  }
  return {bytes, rows.count, rows.destination_pitch, rows.source_pitch};
}

std::int64_t written_span(const Rectangle& shape) {
  return span_of(shape.row_bytes, shape.rows, shape.destination_pitch);
}

std::int64_t read_span(const Rectangle& shape) {
  return span_of(shape.row_bytes, shape.rows, shape.source_pitch);
}

bool overlap(std::uintptr_t to, std::uintptr_t from, const Rectangle& shape) {
  return to < from + read_span(shape) && from < to + written_span(shape);
}

bool overlap(const void* to, const void* from, const Rectangle& shape) {
  return overlap(reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from),
                 shape);
}

/// The two sides may overlap.
void copy_on_host(std::byte* to, const std::byte* from, const Rectangle& shape) {
  std::vector<std::byte> snapshot;
  if (shape.rows > 1 && overlap(to, from, shape)) {
    snapshot.assign(from, from + read_span(shape));
    from = snapshot.data();
  }
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    std::memmove(to + (row * shape.destination_pitch), from + (row * shape.source_pitch),
                 shape.row_bytes);
  }
}

/// Whether the host's side of a copy lies in the buffer itself, which a driver would refuse.
bool meets(const Buffer& buffer, const void* host, std::int64_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(host);
  const std::uintptr_t start = buffer.host_address();
  return start != 0 && first < start + buffer.size() && start < first + bytes;
}

/// The shortest start of a pattern that repeats to make all of it.
Bytes period_of(Bytes pattern) {
  for (std::size_t size = 1; size <= pattern.size() / 2; ++size) {
    if (pattern.size() % size == 0 &&
        std::memcmp(pattern.data(), pattern.data() + size, pattern.size() - size) == 0) {
      return pattern.first(size);
    }
  }
  return pattern;
}

}  // namespace

std::int64_t span_of(std::int64_t bytes, std::int64_t rows, std::int64_t pitch) {
  std::int64_t span = 0;
  const bool overflows =
      __builtin_mul_overflow(rows - 1, pitch, &span) || __builtin_add_overflow(span, bytes, &span);
  return overflows ? std::numeric_limits<std::int64_t>::max() : span;
}

void check_range(const char* operation, const Buffer& buffer, std::int64_t offset,
                 std::int64_t bytes, std::int64_t rows, std::int64_t pitch) {
  if (rows < 0 || (rows > 1 && pitch < bytes)) {
    fail<ValueError>("{}: {} rows of {} bytes cannot have a pitch of {}", operation, rows, bytes,
                     pitch);
  }
  const std::int64_t span = span_of(bytes, rows, pitch);
  if (offset < 0 || bytes < 0 || span > buffer.size() - offset) {
    fail<ValueError>("{}: {} bytes at offset {} do not lie in a buffer of {} bytes", operation,
                     span, offset, buffer.size());
  }
}

bool Stream::is_pinned(const void* host, std::int64_t bytes) const {
  const auto found = device_.driver().identify(host);
  if (!found || found->kind != backend::Kind::host || found->start == nullptr) return false;
  const auto* end = static_cast<const std::byte*>(found->start) + found->bytes;
  return bytes <= end - static_cast<const std::byte*>(host);
}

// A device that is no GPU copies as the host does, so there staging only saves waiting.
bool Stream::stages_upload(const void* source, std::int64_t bytes) {
  if (is_immediate_) return false;
  const bool is_gpu = device_.description().is_gpu;
  if (bytes <= Staging::small_bytes)
    return is_gpu || is_shared() || ordering_.may_be_busy(*timeline_);
  return (is_gpu && !is_pinned(source, bytes)) || !has_finished();
}

MarkPtr Stream::copy_staged(const BufferArgument& buffer, backend::Block& block,
                            std::int64_t bytes) {
  const Location place{&buffer.buffer->block(), buffer.offset};
  const Location staged{&block, 0};
  try {
    submit({&buffer, 1}, [&] {
      queue_.copy(buffer.written ? place : staged, buffer.written ? staged : place, bytes);
    });
    return record();
  } catch (const DeviceError&) {
    synchronize();  // Nothing else tells when the block may be reused.
    throw;
  }
}

std::int64_t Stream::upload_in_parts(Buffer& destination, std::int64_t offset,
                                     const std::byte* source, std::int64_t bytes) {
  std::int64_t done = 0;
  while (done < bytes) {
    const std::int64_t part = std::min(bytes - done, Staging::chunk_bytes);
    std::optional<Staging::Slot> slot = device_.staging().take(part, timeline_->id);
    if (!slot) break;
    std::memcpy(slot->map(), source + done, part);
    slot->use_until(copy_staged({&destination, offset + done, true}, slot->block(), part));
    done += part;
  }
  return done;
}

void Stream::upload(Buffer& destination, std::int64_t offset, const void* source,
                    std::int64_t bytes, Rows rows) {
  if (bytes == 0 || rows.count == 0) return;
  check_owner("upload", destination);
  check_range("upload", destination, offset, bytes, rows.count, rows.destination_pitch);
  const ActivitySpan span({"copy", "upload", device_.id(), timeline_->id, bytes * rows.count});
  Rectangle shape = rectangle(bytes, rows);
  const auto* from = static_cast<const std::byte*>(source);
  if (is_immediate_ || meets(destination, from, read_span(shape))) {
    std::byte* to = map(destination, true) + offset;
    // The CPU's queue has threads.
    if (!is_immediate_ || overlap(to, from, shape)) return copy_on_host(to, from, shape);
  } else if (try_on_host(destination, true,
                         [&](std::byte* start) { copy_on_host(start + offset, from, shape); })) {
    return;
  }
  if (shape.rows == 1 && stages_upload(from, shape.row_bytes)) {
    const std::int64_t done = upload_in_parts(destination, offset, from, shape.row_bytes);
    if (done == shape.row_bytes) return;
    offset += done;
    from += done;
    shape.row_bytes -= done;
  }
  const Location to{&destination.block(), offset};
  submit(std::array{BufferArgument{.buffer = &destination, .written = true}}, [&] {
    if (shape.rows == 1) return queue_.upload(to, from, shape.row_bytes);
    queue_.upload_rows(to, from, shape);
  });
  // The driver has just waited, so this is cheap, and tells the next upload that it need not stage.
  synchronize();
}

void Stream::download_in_parts(Buffer& source, std::int64_t offset, std::int64_t bytes,
                               const Consumer& consume) {
  check_owner("download", source);
  check_range("download", source, offset, bytes);
  const ActivitySpan span({"copy", "download in parts", device_.id(), timeline_->id, bytes});
  const auto part_at = [&](std::int64_t start) {
    return std::min(bytes - start, Staging::chunk_bytes);
  };
  const auto fetch = [&](std::int64_t start) -> std::optional<Staging::Slot> {
    if (start >= bytes) return std::nullopt;
    std::optional<Staging::Slot> slot = device_.staging().take(part_at(start), timeline_->id);
    if (slot)
      slot->use_until(copy_staged({&source, offset + start}, slot->block(), part_at(start)));
    return slot;
  };

  std::vector<std::byte> pageable;
  std::optional<Staging::Slot> next = fetch(0);
  for (std::int64_t start = 0; start < bytes; start += Staging::chunk_bytes) {
    std::optional<Staging::Slot> current = std::move(next);
    next.reset();
    if (auto slot = fetch(start + Staging::chunk_bytes)) next.emplace(std::move(*slot));
    const auto size = static_cast<std::size_t>(part_at(start));
    if (current) {
      consume({current->map(), size}, start);
    } else {
      pageable.resize(size);
      download(pageable.data(), source, offset + start, part_at(start));
      consume(pageable, start);
    }
  }
}

void Stream::download(void* destination, Buffer& source, std::int64_t offset, std::int64_t bytes,
                      Rows rows) {
  if (bytes == 0 || rows.count == 0) return;
  check_owner("download", source);
  check_range("download", source, offset, bytes, rows.count, rows.source_pitch);
  const ActivitySpan span({"copy", "download", device_.id(), timeline_->id, bytes * rows.count});
  const Rectangle shape = rectangle(bytes, rows);
  auto* to = static_cast<std::byte*>(destination);
  if (is_immediate_ || meets(source, to, written_span(shape))) {
    const std::byte* from = map(source, false) + offset;
    if (!is_immediate_ || overlap(to, from, shape)) return copy_on_host(to, from, shape);
  } else if (try_on_host(source, false, [&](const std::byte* start) {
               copy_on_host(to, start + offset, shape);
             })) {
    return;
  }
  if (shape.rows == 1 && shape.row_bytes > Staging::chunk_bytes && device_.description().is_gpu &&
      !is_pinned(to, shape.row_bytes)) {
    return download_in_parts(source, offset, shape.row_bytes, [&](Bytes part, std::int64_t start) {
      std::memcpy(to + start, part.data(), part.size());
    });
  }
  const Location from{&source.block(), offset};
  const std::uint64_t previous = submit(std::array{BufferArgument{.buffer = &source}}, [&] {
    if (shape.rows == 1) return queue_.download(to, from, shape.row_bytes);
    queue_.download_rows(to, from, shape);
  });
  if (!is_immediate_) ordering_.complete_next(*timeline_, previous);
}

void Stream::copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
                  std::int64_t source_offset, std::int64_t bytes, Rows rows) {
  if (bytes == 0 || rows.count == 0) return;
  check_owner("copy", destination);
  check_owner("copy", source);
  check_range("copy", destination, destination_offset, bytes, rows.count, rows.destination_pitch);
  check_range("copy", source, source_offset, bytes, rows.count, rows.source_pitch);
  const ActivitySpan span({"copy", "copy", device_.id(), timeline_->id, bytes * rows.count});
  const Rectangle shape = rectangle(bytes, rows);
  if (&destination == &source && overlap(destination_offset, source_offset, shape)) {
    fail<ValueError>("copy: the {} bytes at offsets {} and {} of one buffer overlap", bytes,
                     destination_offset, source_offset);
  }
  const Location to{&destination.block(), destination_offset};
  const Location from{&source.block(), source_offset};
  const std::array buffers{BufferArgument{.buffer = &destination, .written = true},
                           BufferArgument{.buffer = &source}};
  submit(buffers, [&] {
    if (shape.rows == 1) return queue_.copy(to, from, shape.row_bytes);
    queue_.copy_rows(to, from, shape);
  });
  // The host will want its side back without waiting for the kernels that are queued next.
  const bool crosses = (destination.kind() == Memory::host) != (source.kind() == Memory::host);
  if (crosses && !is_immediate_) record();
}

bool Stream::fills_natively(Bytes pattern) const {
  const std::size_t size = period_of(pattern).size();
  return std::has_single_bit(size) && std::cmp_less_equal(size, device_.description().widest_fill);
}

void Stream::fill(Buffer& destination, std::int64_t offset, std::int64_t bytes, Bytes pattern) {
  if (bytes == 0) return;
  check_owner("fill", destination);
  check_range("fill", destination, offset, bytes);
  if (pattern.empty() || bytes % std::ssize(pattern) != 0) {
    fail<ValueError>("fill: a pattern of {} bytes does not divide {}", pattern.size(), bytes);
  }
  const ActivitySpan span({"copy", "fill", device_.id(), timeline_->id, bytes});
  const Bytes period = period_of(pattern);
  const std::int64_t size = std::ssize(period);
  if (fills_natively(period) && offset % size == 0 && destination.block().alignment() >= size) {
    submit(std::array{BufferArgument{.buffer = &destination, .written = true}},
           [&] { queue_.fill({&destination.block(), offset}, period, bytes); });
    return;
  }

  // Upload a run of the pattern, and double it on the device.
  std::int64_t done =
      std::min(bytes, std::max<std::int64_t>(Staging::small_bytes / size, 1) * size);
  std::vector<std::byte> run(done);
  for (std::int64_t at = 0; at < done; at += size) std::memcpy(&run[at], period.data(), size);
  upload(destination, offset, run.data(), done);
  for (; done < bytes; done *= 2) {
    copy(destination, offset + done, destination, offset, std::min(done, bytes - done));
  }
}

}  // namespace kiln::runtime
