// The calls on streams and events.
#include <chrono>

#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

double milliseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

/// The legacy stream's end lies after the blocking streams' work too.
Point end_of(CUstream handle) {
  const auto stream = stream_of(handle);
  return stream == stream->device->legacy_stream ? stream->enqueue(nullptr) : stream->end();
}

std::shared_ptr<Stream> stream_of_thread(Device& device) {
  static std::uint64_t threads = 0;
  thread_local const std::uint64_t number = ++threads;
  std::shared_ptr<Stream>& stream = device.thread_streams[number];
  if (!stream) {
    stream = device.streams.emplace_back(std::make_shared<Stream>(&device, Stream::Kind::blocking));
  }
  return stream;
}

}  // namespace

std::shared_ptr<Stream> stream_of(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return current_device().legacy_stream;
  if (handle == CU_STREAM_PER_THREAD) return stream_of_thread(current_device());
  const auto& stream = machine().streams.at(handle);
  require_current(stream->device);
  return stream;
}

}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuStreamCreate(CUstream* handle, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags <= CU_STREAM_NON_BLOCKING, "the flags are unknown");
    Device& device = current_device();
    std::erase_if(device.streams,
                  [](const auto& old) { return old.use_count() == 1 && old->queued() == 0; });
    CUstream& result = output(handle);
    result = machine().streams.add(
        {&device, flags == 0 ? Stream::Kind::blocking : Stream::Kind::non_blocking});
    device.streams.push_back(machine().streams.at(result));
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return call(__func__, Needs::context, [&] {
    require_current(machine().streams.at(handle)->device);
    machine().streams.erase(handle);
  });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return call(__func__, Needs::context, [&] {
    const bool is_special =
        handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    output(context) =
        (is_special ? stream_of(handle) : machine().streams.at(handle))->device->context();
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return call(__func__, Needs::context, [&] { end_of(handle).reach(); });
}

CUresult cuStreamQuery(CUstream handle) {
  return call(__func__, Needs::context, [&] { stream_of(handle)->end().query(); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags == 0, "the flags must be 0 outside a capture");
    stream_of(stream)->enqueue(nullptr, machine().events.at(event)->recorded);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call(__func__, Needs::context, [&] {
    require(function != nullptr, "the function is null");
    stream_of(stream)->enqueue([=] { function(data); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING), "the flags are unknown");
    CUevent& result = output(event);
    result = machine().events.add({&current_device(), (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call(__func__, Needs::context, [&] {
    require_current(machine().events.at(event)->device);
    machine().events.erase(event);
  });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  return call(__func__, Needs::context, [&] {
    Event& event = *machine().events.at(handle);
    require(event.device == stream_of(stream)->device,
            "the event and the stream belong to different contexts", CUDA_ERROR_INVALID_HANDLE);
    event.time = std::make_shared<double>();
    event.recorded = stream_of(stream)->enqueue([time = event.time] { *time = milliseconds(); });
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call(__func__, Needs::context, [&] { machine().events.at(event)->recorded.reach(); });
}

CUresult cuEventQuery(CUevent event) {
  return call(__func__, Needs::context, [&] { machine().events.at(event)->recorded.query(); });
}

CUresult cuEventElapsedTime(float* elapsed, CUevent first, CUevent second) {
  return call(__func__, Needs::context, [&] {
    const Event& start = *machine().events.at(first);
    const Event& stop = *machine().events.at(second);
    require(start.is_timed && stop.is_timed && start.time && stop.time,
            "an event is untimed or unrecorded", CUDA_ERROR_INVALID_HANDLE);
    require(start.recorded.is_reached() && stop.recorded.is_reached(), "an event has not passed",
            CUDA_ERROR_NOT_READY);
    output(elapsed) = static_cast<float>(*stop.time - *start.time);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
