// Creates a context and its queues, and looks addresses up.
#include "backends/opencl/context.hpp"

#include <array>

#include "core/format.hpp"

namespace kiln::opencl {

void Directory::add(const void* start, std::int64_t bytes,
                    const std::shared_ptr<Storage>& storage) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  const std::scoped_lock lock(mutex_);
  entries_[first] = {first + bytes, storage};
}

void Directory::remove(const void* start) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(reinterpret_cast<std::uintptr_t>(start));
  // Another thread may have put new storage there since this one began to die.
  if (found != entries_.end() && found->second.storage.expired()) entries_.erase(found);
}

std::shared_ptr<Storage> Directory::find(const void* start, std::int64_t bytes) const {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  const std::scoped_lock lock(mutex_);
  for (auto entry = entries_.lower_bound(first + bytes); entry != entries_.begin();) {
    --entry;
    if (entry->second.storage.expired()) continue;
    if (entry->second.end <= first) break;
    if (auto storage = entry->second.storage.lock()) return storage;
  }
  return nullptr;
}

cl_context Context::handle() {
  check_not_forked();
  const std::scoped_lock lock(context_mutex_);
  if (!context_) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(hardware_.platform), 0};
    cl_int status = CL_SUCCESS;
    context_.reset(
        clCreateContext(properties.data(), 1, &hardware_.device, nullptr, nullptr, &status));
    check(status, "clCreateContext");
  }
  return context_.get();
}

cl_command_queue Context::mapping_queue() {
  check_not_forked();
  const std::scoped_lock lock(objects_mutex_);
  if (!mapping_queue_) mapping_queue_ = create_queue();
  return mapping_queue_.get();
}

cl_sampler Context::sampler(cl_addressing_mode edge, cl_filter_mode filter) {
  cl_context own = handle();
  const std::scoped_lock lock(objects_mutex_);
  SamplerHandle& kept = samplers_[{edge, filter}];
  cl_int status = CL_SUCCESS;
  if (!kept) kept.reset(clCreateSampler(own, CL_TRUE, edge, filter, &status));
  check(status, "clCreateSampler");
  return kept.get();
}

QueueHandle Context::create_queue() {
  cl_int status = CL_SUCCESS;
  QueueHandle queue(clCreateCommandQueue(handle(), hardware_.device, 0, &status));
  check(status, "clCreateCommandQueue");
  return queue;
}

QueueHandle Context::retain_queue(cl_command_queue queue) {
  cl_context own = handle();
  if (queue == nullptr ||
      query_value<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != own) {
    fail<ValueError>(
        "borrow: the command queue is not in kiln's context for {}; create it in that context",
        hardware_.description.name);
  }
  const auto properties =
      query_value<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail<ValueError>("borrow: the command queue runs out of order; create one that runs in order");
  }
  check(clRetainCommandQueue(queue), "clRetainCommandQueue");
  return QueueHandle(queue);
}

}  // namespace kiln::opencl
