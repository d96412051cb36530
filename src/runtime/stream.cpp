// Queues launches and waits on a device, after the work on other streams that they conflict with.
#include "runtime/stream.hpp"

#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "runtime/activity.hpp"
#include "runtime/device.hpp"
#include "runtime/program.hpp"
#include "runtime/room.hpp"

namespace kiln::runtime {
namespace {

std::unique_ptr<backend::Queue> borrow_queue(Device& device, void* handle) {
  if (device.description().is_immediate) {
    if (handle == nullptr) return device.driver().create_queue();
    fail<ValueError>("Stream::borrow: {} has no native streams, so the handle must be null, not {}",
                     device.id(), handle);
  }
  return device.driver().borrow_queue(handle);
}

}  // namespace

Stream::Stream(Device& device, std::unique_ptr<backend::Queue> queue, bool is_borrowed)
    : device_(device),
      ordering_(device.ordering()),
      queue_(*queue),
      timeline_(ordering_.open(std::move(queue), is_borrowed)),
      is_immediate_(device.description().is_immediate) {}

Stream::Stream(Device& device) : Stream(device, device.driver().create_queue(), false) {}

Stream::Stream(Device& device, void* handle)
    : Stream(device, borrow_queue(device, handle), !device.description().is_immediate) {}

Stream::~Stream() { ordering_.close(timeline_); }

BufferPtr Stream::allocate(std::int64_t bytes, Memory kind) {
  const ActivitySpan span({"memory", "allocate", device_.id(), timeline_->id, bytes});
  return device_.pool().allocate(bytes, kind, is_immediate_ ? 0 : timeline_->id);
}

void Stream::check_owner(const char* operation, const Buffer& buffer) const {
  if (&buffer.device() != &device_) {
    fail<DeviceError>("{}: a buffer is on {}, and the stream on {}", operation,
                      buffer.device().id(), device_.id());
  }
}

void Stream::check_program(const Program& program) const {
  if (&program.driver() != &device_.driver()) {
    fail<DeviceError>("launch: the kernel is not loaded on the stream's device, {}", device_.id());
  }
}

void Stream::launch(const Program& program, codegen::Grid grid,
                    std::span<const BufferArgument> buffers,
                    std::span<const std::uint64_t> scalars) {
  check_program(program);
  if (buffers.size() != program.buffer_count() || scalars.size() != program.scalar_count()) {
    fail<ValueError>("launch: the kernel takes {} buffers and {} scalars, not {} and {}",
                     program.buffer_count(), program.scalar_count(), buffers.size(),
                     scalars.size());
  }
  if (grid.groups <= 0) return;
  const ActivitySpan span({"launch", program.name(), device_.id(), timeline_->id, -1, grid.groups});

  std::array<backend::Location, backend::max_arguments> locations;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    check_owner("launch", *buffers[i].buffer);
    locations[i] = {&buffers[i].buffer->block(), buffers[i].offset};
  }
  const auto work = [&] {
    queue_.launch(program.kernel(), grid, {locations.data(), buffers.size()}, scalars);
  };
  // The CPU's kernels may have run in part when they fail.
  if (is_immediate_) {
    work();
  } else {
    with_room(device_.pool(), [&] { submit(buffers, work); });
  }
  device_.count_launch();
}

void Stream::launch_native(const Program& program, const backend::Geometry& geometry,
                           std::span<const NativeArgument> arguments) {
  check_program(program);
  if (arguments.size() > backend::max_arguments) {
    fail<ValueError>("launch: {} arguments are too many; the limit is {}", arguments.size(),
                     backend::max_arguments);
  }
  for (const std::int64_t groups : geometry.groups) {
    if (groups == 0) return;
  }
  const ActivitySpan span({"launch", program.name(), device_.id(), timeline_->id});

  std::vector<BufferArgument> buffers;
  std::vector<backend::Argument> lowered;
  lowered.reserve(arguments.size());
  const auto lower = [&]<class Value>(const Value& value) -> backend::Argument {
    if constexpr (std::is_same_v<Value, BufferArgument>) {
      if (value.buffer == nullptr) return backend::Location{nullptr, 0};
      buffers.push_back(value);
      return backend::Location{&value.buffer->block(), value.offset};
    } else {
      return value;
    }
  };
  for (const NativeArgument& argument : arguments) lowered.push_back(std::visit(lower, argument));
  for (const BufferArgument& argument : buffers) check_owner("launch", *argument.buffer);
  const auto work = [&] { queue_.launch_native(program.kernel(), geometry, lowered); };
  with_room(device_.pool(), [&] { submit(buffers, work); });
  device_.count_launch();
}

void Stream::enqueue(std::span<const BufferArgument> buffers,
                     const std::function<void(backend::Queue&)>& work) {
  for (const BufferArgument& argument : buffers) check_owner("enqueue", *argument.buffer);
  submit(buffers, [&] { work(queue_); });
}

MarkPtr Stream::record() { return is_immediate_ ? nullptr : ordering_.mark(*timeline_); }

void Stream::wait(const MarkPtr& mark) {
  if (!mark) return;
  if (is_immediate_ || mark->dialect != device_.target().dialect) {
    mark->event->synchronize();
  } else {
    ordering_.wait(*timeline_, *mark);
  }
}

void Stream::synchronize() {
  if (is_immediate_) return;
  const ActivitySpan span({"wait", "stream", device_.id(), timeline_->id});
  ordering_.synchronize(*timeline_);
}

bool Stream::has_finished() { return is_immediate_ || ordering_.has_finished(*timeline_); }

void* Stream::native() {
  if (!is_immediate_) ordering_.share(*timeline_);
  return queue_.native();
}

bool Stream::is_shared() const { return !is_immediate_ && ordering_.is_shared(*timeline_); }

}  // namespace kiln::runtime
