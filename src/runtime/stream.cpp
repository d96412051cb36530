// Queues work on a device, after the work on other streams that it conflicts with.
#include "runtime/stream.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "runtime/device.hpp"
#include "runtime/program.hpp"

namespace kiln::runtime {

Stream::Stream(Device& device, std::unique_ptr<backend::Queue> queue)
    : device_(device), queue_(std::move(queue)), is_immediate_(device.description().is_immediate) {}

BufferPtr Stream::allocate(std::int64_t bytes) { return device_.pool().allocate(bytes); }

// The lock is not held while the backend works, since copies and full queues block. An operation
// gets its number only once it is queued, so an event recorded later always covers it.
template <class Enqueue>
void Stream::submit(std::span<const BufferArgument> buffers, const Enqueue& enqueue) {
  if (is_immediate_) {
    enqueue();
    return;
  }
  wait_for_conflicts(buffers);
  try {
    enqueue();
  } catch (...) {
    record_uses(buffers);  // The work may have been queued before the failure.
    throw;
  }
  record_uses(buffers);
}

void Stream::wait_for_conflicts(std::span<const BufferArgument> buffers) {
  const std::scoped_lock lock(device_.ordering_mutex_);
  for (const BufferArgument& argument : buffers) {
    bool known = false;
    for (const Buffer::Use& use : argument.buffer->uses_) {
      if (use.stream == this) {
        known = true;
      } else {
        wait_for(*use.stream, argument.written ? use.last_access : use.last_write);
      }
    }
    if (!known) argument.buffer->uses_.push_back({.stream = this});
  }
}

// Events are recorded on demand, so work that stays on one stream needs none.
void Stream::wait_for(Stream& other, std::uint64_t position) {
  std::uint64_t& awaited = awaited_[&other];
  if (position <= std::max(awaited, other.completed_)) return;
  queue_->wait(*other.queue_->record());
  awaited = other.submitted_;
}

void Stream::record_uses(std::span<const BufferArgument> buffers) noexcept {
  const std::scoped_lock lock(device_.ordering_mutex_);
  ++submitted_;
  for (const BufferArgument& argument : buffers) {
    Buffer::Use& use = *std::ranges::find(argument.buffer->uses_, this, &Buffer::Use::stream);
    use.last_access = submitted_;
    if (argument.written) use.last_write = submitted_;
  }
}

void Stream::check_owner(const char* operation, const Buffer& buffer) const {
  if (buffer.pool_ != &device_.pool()) {
    fail<DeviceError>("{}: a buffer is not on the stream's device, {}", operation, device_.id());
  }
}

backend::Location Stream::locate(const char* operation, const Buffer& buffer, std::int64_t offset,
                                 std::int64_t bytes) const {
  check_owner(operation, buffer);
  if (offset < 0 || bytes < 0 || bytes > buffer.size() - offset) {
    fail<ValueError>("{}: {} bytes at offset {} do not lie in a buffer of {} bytes", operation,
                     bytes, offset, buffer.size());
  }
  return {buffer.memory(), offset};
}

void Stream::upload(Buffer& destination, std::int64_t offset, const void* source,
                    std::int64_t bytes) {
  if (bytes == 0) return;
  const backend::Location to = locate("upload", destination, offset, bytes);
  const std::array buffers{BufferArgument{.buffer = &destination, .written = true}};
  submit(buffers, [&] { queue_->upload(to, source, bytes); });
}

void Stream::download(void* destination, Buffer& source, std::int64_t offset, std::int64_t bytes) {
  if (bytes == 0) return;
  const backend::Location from = locate("download", source, offset, bytes);
  const std::array buffers{BufferArgument{.buffer = &source}};
  submit(buffers, [&] { queue_->download(destination, from, bytes); });
}

void Stream::copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
                  std::int64_t source_offset, std::int64_t bytes) {
  if (bytes == 0) return;
  const backend::Location to = locate("copy", destination, destination_offset, bytes);
  const backend::Location from = locate("copy", source, source_offset, bytes);
  if (&destination == &source && to.offset < from.offset + bytes &&
      from.offset < to.offset + bytes) {
    fail<ValueError>("copy: the {} bytes at offsets {} and {} of one buffer overlap", bytes,
                     to.offset, from.offset);
  }
  const std::array buffers{BufferArgument{.buffer = &destination, .written = true},
                           BufferArgument{.buffer = &source}};
  submit(buffers, [&] { queue_->copy(to, from, bytes); });
}

void Stream::launch(const Program& program, codegen::Grid grid,
                    std::span<const BufferArgument> buffers,
                    std::span<const std::uint64_t> scalars) {
  if (&program.driver() != device_.driver_.get()) {
    fail<DeviceError>("launch: the kernel is not loaded on the stream's device, {}", device_.id());
  }
  if (buffers.size() != program.buffer_count() || scalars.size() != program.scalar_count()) {
    fail<ValueError>("launch: the kernel takes {} buffers and {} scalars, not {} and {}",
                     program.buffer_count(), program.scalar_count(), buffers.size(),
                     scalars.size());
  }
  if (grid.groups <= 0) return;

  std::array<backend::Location, backend::max_arguments> locations;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    check_owner("launch", *buffers[i].buffer);
    locations[i] = {buffers[i].buffer->memory(), buffers[i].offset};
  }
  submit(buffers, [&] {
    queue_->launch(program.kernel(), grid, {locations.data(), buffers.size()}, scalars);
  });
  launches_.fetch_add(1, std::memory_order_relaxed);
}

void Stream::synchronize() {
  if (is_immediate_) return;
  std::unique_lock lock(device_.ordering_mutex_);
  const std::uint64_t position = submitted_;
  if (position == completed_) return;
  lock.unlock();
  queue_->synchronize();
  lock.lock();
  completed_ = std::max(completed_, position);
}

void synchronize(Buffer& buffer) {
  Device& device = buffer.pool_->device();
  if (device.description().is_immediate) return;
  std::vector<Stream*> busy;
  {
    const std::scoped_lock lock(device.ordering_mutex_);
    for (const Buffer::Use& use : buffer.uses_) {
      if (use.last_access > use.stream->completed_) busy.push_back(use.stream);
    }
  }
  for (Stream* stream : busy) stream->synchronize();
}

}  // namespace kiln::runtime
