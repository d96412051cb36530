// Enqueues copies, fills and launches. Naming a `Place` takes its memory back from the host.
#include "backends/opencl/queue.hpp"

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include "backends/opencl/block.hpp"
#include "backends/opencl/kernel.hpp"
#include "backends/opencl/texture.hpp"

namespace kiln::opencl {
namespace {

using backend::Location;

/// Each pending command holds memory in the driver, so the host stays within two batches of the
/// device, which always has one left to run.
constexpr std::uint64_t batch_size = 256;

class Event final : public backend::Event {
 public:
  Event(EventHandle event, cl_context context) : event_(std::move(event)), context_(context) {}
  cl_event handle() const { return event_.get(); }
  cl_context context() const { return context_; }

  bool has_passed() const override {
    check_not_forked();
    cl_int state = CL_QUEUED;
    check(
        clGetEventInfo(handle(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, nullptr),
        "clGetEventInfo");
    if (state < 0) check(state, "a queued command");
    return state == CL_COMPLETE;
  }

  void synchronize() const override {
    check_not_forked();
    cl_event event = handle();
    check(clWaitForEvents(1, &event), "clWaitForEvents");
  }

 private:
  EventHandle event_;
  cl_context context_;
};

/// An event of `context` that passes with one of another, for which no queue could wait.
EventHandle relay(cl_event foreign, cl_context context) {
  cl_int status = CL_SUCCESS;
  EventHandle own(clCreateUserEvent(context, &status));
  check(status, "clCreateUserEvent");
  check(clRetainEvent(own.get()), "clRetainEvent");
  EventHandle for_callback(own.get());
  const auto pass = [](cl_event /*foreign*/, cl_int state, void* data) {
    const EventHandle event(static_cast<cl_event>(data));
    clSetUserEventStatus(event.get(), state < 0 ? state : CL_COMPLETE);
  };
  check(clSetEventCallback(foreign, CL_COMPLETE, pass, own.get()), "clSetEventCallback");
  std::ignore = for_callback.release();
  return own;
}

/// Three sizes, of which the first counts bytes.
std::array<std::size_t, 3> triple(std::int64_t x, std::int64_t y, std::int64_t z) {
  return {static_cast<std::size_t>(x), static_cast<std::size_t>(y), static_cast<std::size_t>(z)};
}

void copy_svm(cl_command_queue queue, cl_bool blocking, void* destination, const void* source,
              std::int64_t bytes) {
  check(clEnqueueSVMMemcpy(queue, blocking, destination, source, bytes, 0, nullptr, nullptr),
        "clEnqueueSVMMemcpy");
}

void write(cl_command_queue queue, cl_bool blocking, const Place& to, const void* source,
           std::int64_t bytes) {
  if (to.svm() != nullptr) return copy_svm(queue, blocking, to.svm(), source, bytes);
  check(clEnqueueWriteBuffer(queue, to.storage.buffer(), blocking, to.offset, bytes, source, 0,
                             nullptr, nullptr),
        "clEnqueueWriteBuffer");
}

void read(cl_command_queue queue, cl_bool blocking, void* destination, const Place& from,
          std::int64_t bytes) {
  if (from.svm() != nullptr) return copy_svm(queue, blocking, destination, from.svm(), bytes);
  check(clEnqueueReadBuffer(queue, from.storage.buffer(), blocking, from.offset, bytes, destination,
                            0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

}  // namespace

Queue::Queue(Context& context, QueueHandle queue)
    : context_(context), queue_(std::move(queue)), exit_guard_(queue_.get()) {}

cl_command_queue Queue::handle() const {
  check_not_forked();
  return queue_.get();
}

void Queue::upload(Location destination, const void* source, std::int64_t bytes) {
  write(handle(), CL_TRUE, Place(destination), source, bytes);
}

void Queue::download(void* destination, Location source, std::int64_t bytes) {
  read(handle(), CL_TRUE, destination, Place(source), bytes);
}

void Queue::copy(Location destination, Location source, std::int64_t bytes) {
  cl_command_queue queue = handle();
  const Place to(destination);
  const Place from(source);
  if (to.svm() != nullptr && from.svm() != nullptr) {
    copy_svm(queue, CL_FALSE, to.svm(), from.svm(), bytes);
  } else if (!from.has_buffer()) {
    write(queue, CL_FALSE, to, from.svm(), bytes);
  } else if (!to.has_buffer()) {
    read(queue, CL_FALSE, to.svm(), from, bytes);
  } else {
    check(clEnqueueCopyBuffer(queue, from.storage.buffer(), to.storage.buffer(), from.offset,
                              to.offset, bytes, 0, nullptr, nullptr),
          "clEnqueueCopyBuffer");
  }
  start_and_throttle();
}

void Queue::upload_rows(Location destination, const void* source, const backend::Rectangle& shape) {
  const Place to(destination);
  if (!to.has_buffer()) return backend::Queue::upload_rows(destination, source, shape);
  check(clEnqueueWriteBufferRect(
            handle(), to.storage.buffer(), CL_TRUE, triple(to.offset, 0, 0).data(),
            triple(0, 0, 0).data(), triple(shape.row_bytes, shape.rows, 1).data(),
            shape.destination_pitch, 0, shape.source_pitch, 0, source, 0, nullptr, nullptr),
        "clEnqueueWriteBufferRect");
}

void Queue::download_rows(void* destination, Location source, const backend::Rectangle& shape) {
  const Place from(source);
  if (!from.has_buffer()) return backend::Queue::download_rows(destination, source, shape);
  check(clEnqueueReadBufferRect(handle(), from.storage.buffer(), CL_TRUE,
                                triple(from.offset, 0, 0).data(), triple(0, 0, 0).data(),
                                triple(shape.row_bytes, shape.rows, 1).data(), shape.source_pitch,
                                0, shape.destination_pitch, 0, destination, 0, nullptr, nullptr),
        "clEnqueueReadBufferRect");
}

void Queue::copy_rows(Location destination, Location source, const backend::Rectangle& shape) {
  const Place to(destination);
  const Place from(source);
  // Within one buffer, a driver refuses unequal pitches and may take interleaved rows to overlap.
  if (!to.has_buffer() || !from.has_buffer() || &to.storage == &from.storage) {
    return backend::Queue::copy_rows(destination, source, shape);
  }
  check(clEnqueueCopyBufferRect(handle(), from.storage.buffer(), to.storage.buffer(),
                                triple(from.offset, 0, 0).data(), triple(to.offset, 0, 0).data(),
                                triple(shape.row_bytes, shape.rows, 1).data(), shape.source_pitch,
                                0, shape.destination_pitch, 0, 0, nullptr, nullptr),
        "clEnqueueCopyBufferRect");
  start_and_throttle();
}

void Queue::fill(Location destination, std::span<const std::byte> pattern, std::int64_t bytes) {
  const Place to(destination);
  if (to.svm() != nullptr) {
    check(clEnqueueSVMMemFill(handle(), to.svm(), pattern.data(), pattern.size(), bytes, 0, nullptr,
                              nullptr),
          "clEnqueueSVMMemFill");
  } else {
    check(clEnqueueFillBuffer(handle(), to.storage.buffer(), pattern.data(), pattern.size(),
                              to.offset, bytes, 0, nullptr, nullptr),
          "clEnqueueFillBuffer");
  }
  start_and_throttle();
}

void Queue::launch(const backend::Kernel& kernel, codegen::Grid grid,
                   std::span<const Location> buffers, std::span<const std::uint64_t> scalars) {
  static_cast<const Kernel&>(kernel).enqueue(handle(), grid.groups, buffers, scalars);
  start_and_throttle();
}

void Queue::launch_native(const backend::Kernel& kernel, const backend::Geometry& geometry,
                          std::span<const backend::Argument> arguments) {
  static_cast<const Kernel&>(kernel).enqueue_native(handle(), geometry, arguments);
  start_and_throttle();
}

std::unique_ptr<backend::Texture> Queue::create_texture(Location source,
                                                        const backend::TextureFormat& format) {
  auto texture = std::make_unique<Texture>(context_, handle(), source, format);
  start_and_throttle();
  return texture;
}

EventHandle Queue::mark() {
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
  EventHandle event(marker);
  // Another queue that waits for an event does not flush the event's own.
  check(clFlush(handle()), "clFlush");
  return event;
}

void Queue::start_and_throttle() try {
  check(clFlush(handle()), "clFlush");
  exit_guard_.note_work();
  if (++commands_ % batch_size != 0) return;
  EventHandle batch = mark();
  {
    const std::scoped_lock lock(batch_mutex_);
    std::swap(batch, previous_batch_);
  }
  if (cl_event older = batch.get()) check(clWaitForEvents(1, &older), "clWaitForEvents");
} catch (const OutOfMemory& error) {
  throw DeviceError(error.what());  // The command is queued, so it must not be tried again.
}

std::unique_ptr<backend::Event> Queue::record() {
  return std::make_unique<Event>(mark(), context_.handle());
}

void Queue::wait(const backend::Event& event) {
  cl_command_queue queue = handle();
  const auto& point = static_cast<const Event&>(event);
  cl_context context = context_.handle();
  // Oclgrind makes no callback for an event that has passed.
  if (point.context() != context && point.has_passed()) return;
  const EventHandle own = point.context() == context ? nullptr : relay(point.handle(), context);
  cl_event awaited = own ? own.get() : point.handle();
  check(clEnqueueBarrierWithWaitList(queue, 1, &awaited, nullptr), "clEnqueueBarrierWithWaitList");
}

void Queue::synchronize() { check(clFinish(handle()), "clFinish"); }

}  // namespace kiln::opencl
