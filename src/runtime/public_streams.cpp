// The public face of streams and events.
#include "kiln/stream.hpp"
#include "runtime/device.hpp"

namespace kiln {

bool Event::query() const { return !mark_ || mark_->event->has_passed(); }

void Event::synchronize() const {
  if (mark_) mark_->event->synchronize();
}

Stream::Stream(Device device) : stream_(std::make_shared<runtime::Stream>(device.internal())) {}

Stream Stream::borrow(Device device, void* handle) {
  return Stream(std::make_shared<runtime::Stream>(device.internal(), handle));
}

Stream Stream::current(Device device) {
  return Stream(device.internal().current_stream().shared_from_this());
}

Device Stream::device() const { return Device(stream_->device()); }

void* Stream::native_handle() const { return stream_->native(); }

Event Stream::record() const {
  Event event;
  event.mark_ = stream_->record();
  return event;
}

void Stream::wait(const Event& event) const { stream_->wait(event.mark_); }

// A stream with no work left does not ask the driver, and would hide that the device has failed.
void Stream::synchronize() const {
  stream_->device().driver().check_usable();
  stream_->synchronize();
}

bool Stream::query() const {
  stream_->device().driver().check_usable();
  return stream_->has_finished();
}

}  // namespace kiln
