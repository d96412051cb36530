// Holds a use of some buffers open while others queue work on them.
#include "runtime/outside_work.hpp"

#include "runtime/activity.hpp"
#include "runtime/device.hpp"

namespace kiln::runtime {

OutsideWork::OutsideWork(Stream& stream, std::span<const BufferArgument> buffers)
    : stream_(stream), buffers_(buffers.begin(), buffers.end()) {
  for (const BufferArgument& argument : buffers) stream.check_owner("lock", *argument.buffer);
  if (stream.is_immediate_) return;
  for (const BufferArgument& argument : buffers) argument.buffer->block().unmap();
  stream.ordering_.wait_for_conflicts(*stream.timeline_, buffers);
  stream.ordering_.record_uses(stream.timeline_, buffers, 1);
}

OutsideWork::~OutsideWork() {
  if (!stream_.is_immediate_) stream_.ordering_.record_uses(stream_.timeline_, buffers_, -1);
}

void* OutsideWork::address(std::size_t index) const {
  std::byte* start = buffers_[index].buffer->block().address();
  return start == nullptr ? nullptr : start + buffers_[index].offset;
}

backend::NativeBuffer OutsideWork::native_buffer(std::size_t index) const {
  backend::NativeBuffer result = buffers_[index].buffer->block().native_buffer();
  result.offset += buffers_[index].offset;
  return result;
}

void* OutsideWork::queue() const { return stream_.queue_.native(); }

void* OutsideWork::context() const { return stream_.device().native().context; }

void with_outside_work(Stream& stream, std::span<const BufferArgument> buffers,
                       const std::function<void(const OutsideWork&)>& work) {
  const ActivitySpan span({"launch", "library call", stream.device().id()});
  const OutsideWork outside(stream, buffers);
  stream.device().driver().with_context([&] { work(outside); });
}

}  // namespace kiln::runtime
