// Chooses the shortest route between two buffers.
#include "runtime/transfer.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/activity.hpp"
#include "runtime/device.hpp"
#include "runtime/outside_work.hpp"

namespace kiln::runtime {
namespace {

struct Transfer {
  Buffer& destination;
  std::int64_t destination_offset;
  Buffer& source;
  std::int64_t source_offset;
  std::int64_t bytes;
  Rows rows;
  Stream& writer = destination.device().current_stream();
  Stream& reader = source.device().current_stream();

  bool may_overlap() const {
    const bool has_addresses = destination.address() != 0 && source.address() != 0;
    if (!has_addresses && &destination != &source) {
      return destination.device().ordering().are_aliases(destination, source);
    }
    const std::uintptr_t to = destination.address() + destination_offset;
    const std::uintptr_t from = source.address() + source_offset;
    return to < from + span_of(bytes, rows.count, rows.source_pitch) &&
           from < to + span_of(bytes, rows.count, rows.destination_pitch);
  }

  void within_device() const {
    if (!may_overlap()) {
      return writer.copy(destination, destination_offset, source, source_offset, bytes, rows);
    }
    const BufferPtr dense = writer.allocate(bytes * rows.count);
    writer.copy(*dense, 0, source, source_offset, bytes, {rows.count, bytes, rows.source_pitch});
    writer.copy(destination, destination_offset, *dense, 0, bytes,
                {rows.count, rows.destination_pitch, bytes});
  }

  bool try_upload() const {
    return try_on_host(source, false, [this](const std::byte* start) {
      writer.upload(destination, destination_offset, start + source_offset, bytes, rows);
    });
  }

  bool try_download() const {
    return try_on_host(destination, true, [this](std::byte* start) {
      reader.download(start + destination_offset, source, source_offset, bytes, rows);
    });
  }

  // Each device orders only its own buffers, so the source's stream stands in for the copy: it
  // lets the copy start, and then waits for it.
  void between_peers() const {
    const ActivitySpan span(
        {"copy", "copy from peer", destination.device().id(), 0, bytes * rows.count});
    const OutsideWork reading(reader, std::array{BufferArgument{.buffer = &source}});
    writer.wait(reader.record());
    const backend::Location to{&destination.block(), destination_offset};
    const backend::Location from{&source.block(), source_offset};
    const std::array written{BufferArgument{.buffer = &destination, .written = true}};
    writer.enqueue(written, [&](backend::Queue& queue) {
      if (rows.count == 1) return queue.copy(to, from, bytes);
      queue.copy_rows(to, from, {bytes, rows.count, rows.destination_pitch, rows.source_pitch});
    });
    reader.wait(writer.record());
  }

  void through_host() const {
    if (rows.count == 1 || bytes >= Staging::chunk_bytes) {
      for (std::int64_t row = 0; row < rows.count; ++row) stage_row(row);
      return;
    }
    const std::int64_t batch = std::min(rows.count, Staging::chunk_bytes / bytes);
    std::vector<std::byte> dense(batch * bytes);
    for (std::int64_t row = 0; row < rows.count; row += batch) {
      const std::int64_t count = std::min(batch, rows.count - row);
      reader.download(dense.data(), source, source_offset + (row * rows.source_pitch), bytes,
                      {count, bytes, rows.source_pitch});
      writer.upload(destination, destination_offset + (row * rows.destination_pitch), dense.data(),
                    bytes, {count, rows.destination_pitch, bytes});
    }
  }

  void stage_row(std::int64_t row) const {
    const std::int64_t to = destination_offset + (row * rows.destination_pitch);
    reader.download_in_parts(source, source_offset + (row * rows.source_pitch), bytes,
                             [&](std::span<const std::byte> part, std::int64_t start) {
                               writer.upload(destination, to + start, part.data(),
                                             std::ssize(part));
                             });
  }
};

}  // namespace

void copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
          std::int64_t source_offset, std::int64_t bytes, Rows rows) {
  if (bytes == 0 || rows.count == 0) return;
  check_range("copy", destination, destination_offset, bytes, rows.count, rows.destination_pitch);
  check_range("copy", source, source_offset, bytes, rows.count, rows.source_pitch);
  if (rows.destination_pitch == bytes && rows.source_pitch == bytes) {
    bytes *= rows.count;
    rows = {};
  }
  const Transfer transfer{destination, destination_offset, source, source_offset, bytes, rows};
  if (&destination.device() == &source.device()) return transfer.within_device();
  if (transfer.try_upload() || transfer.try_download()) return;
  if (destination.device().driver().connect(source.device().driver())) {
    transfer.between_peers();
  } else {
    transfer.through_host();
  }
}

bool try_on_host(Buffer& buffer, bool will_write, const std::function<void(std::byte*)>& work) {
  if (!buffer.is_host_visible()) return false;
  Device& device = buffer.device();
  if (!device.description().is_immediate) device.ordering().synchronize(buffer, will_write);
  return buffer.block().try_on_host(work);
}

}  // namespace kiln::runtime
