// Enqueues copies and launches. The host reaches SVM only by copies, so nothing is ever mapped.
#include "backends/opencl/queue.hpp"

#include <cstddef>
#include <utility>

#include "backends/opencl/kernel.hpp"

namespace kiln::opencl {
namespace {

using backend::Location;

/// Each pending command holds memory in the driver, so the host stays within two batches of the
/// device, which always has one left to run.
constexpr std::uint64_t batch_size = 256;

class Event final : public backend::Event {
 public:
  explicit Event(EventHandle event) : event_(std::move(event)) {}
  cl_event handle() const { return event_.get(); }

 private:
  EventHandle event_;
};

std::byte* svm_address(Location location) {
  return static_cast<std::byte*>(location.memory) + location.offset;
}

cl_mem buffer_of(Location location) { return static_cast<cl_mem>(location.memory); }

QueueHandle create_queue(cl_context context, cl_device_id device) {
  cl_int status = CL_SUCCESS;
  QueueHandle queue(clCreateCommandQueue(context, device, 0, &status));
  check(status, "clCreateCommandQueue");
  return queue;
}

void copy_svm(cl_command_queue queue, cl_bool blocking, void* destination, const void* source,
              std::int64_t bytes) {
  check(clEnqueueSVMMemcpy(queue, blocking, destination, source, bytes, 0, nullptr, nullptr),
        "clEnqueueSVMMemcpy");
}

}  // namespace

Queue::Queue(const Hardware& hardware, cl_context context)
    : queue_(create_queue(context, hardware.device)),
      exit_guard_(queue_.get()),
      uses_svm_(hardware.uses_svm) {}

cl_command_queue Queue::handle() const {
  check_not_forked();
  return queue_.get();
}

void Queue::upload(Location destination, const void* source, std::int64_t bytes) {
  if (uses_svm_) {
    copy_svm(handle(), CL_TRUE, svm_address(destination), source, bytes);
  } else {
    check(clEnqueueWriteBuffer(handle(), buffer_of(destination), CL_TRUE, destination.offset, bytes,
                               source, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
}

void Queue::download(void* destination, Location source, std::int64_t bytes) {
  if (uses_svm_) {
    copy_svm(handle(), CL_TRUE, destination, svm_address(source), bytes);
  } else {
    check(clEnqueueReadBuffer(handle(), buffer_of(source), CL_TRUE, source.offset, bytes,
                              destination, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }
}

void Queue::copy(Location destination, Location source, std::int64_t bytes) {
  if (uses_svm_) {
    copy_svm(handle(), CL_FALSE, svm_address(destination), svm_address(source), bytes);
  } else {
    check(clEnqueueCopyBuffer(handle(), buffer_of(source), buffer_of(destination), source.offset,
                              destination.offset, bytes, 0, nullptr, nullptr),
          "clEnqueueCopyBuffer");
  }
  start_and_throttle();
}

void Queue::launch(const backend::Kernel& kernel, codegen::Grid grid,
                   std::span<const Location> buffers, std::span<const std::uint64_t> scalars) {
  static_cast<const Kernel&>(kernel).enqueue(handle(), grid.groups, buffers, scalars);
  start_and_throttle();
}

EventHandle Queue::mark() {
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
  EventHandle event(marker);
  // Another queue that waits for an event does not flush the event's own.
  check(clFlush(handle()), "clFlush");
  return event;
}

void Queue::start_and_throttle() {
  check(clFlush(handle()), "clFlush");
  exit_guard_.note_work();
  if (++commands_ % batch_size != 0) return;
  EventHandle batch = mark();
  {
    const std::scoped_lock lock(batch_mutex_);
    std::swap(batch, previous_batch_);
  }
  if (cl_event older = batch.get()) check(clWaitForEvents(1, &older), "clWaitForEvents");
}

std::unique_ptr<backend::Event> Queue::record() { return std::make_unique<Event>(mark()); }

void Queue::wait(const backend::Event& event) {
  cl_event awaited = static_cast<const Event&>(event).handle();
  check(clEnqueueBarrierWithWaitList(handle(), 1, &awaited, nullptr),
        "clEnqueueBarrierWithWaitList");
}

void Queue::synchronize() { check(clFinish(handle()), "clFinish"); }

}  // namespace kiln::opencl
