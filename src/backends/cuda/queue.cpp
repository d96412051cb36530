// Queues copies and launches. Every copy names the stream, as no other is ordered with it.
#include "backends/cuda/queue.hpp"

#include <array>
#include <cstddef>
#include <limits>
#include <utility>

#include "backends/cuda/kernel.hpp"
#include "core/format.hpp"

namespace kiln::cuda {
namespace {

using backend::Location;

constexpr std::int64_t max_groups = std::numeric_limits<std::int32_t>::max();

class Event final : public backend::Event {
 public:
  explicit Event(EventHandle event) : event_(std::move(event)) {}
  CUevent handle() const { return event_.get(); }

 private:
  EventHandle event_;
};

CUdeviceptr address_of(Location location) {
  return reinterpret_cast<CUdeviceptr>(location.memory) + location.offset;
}

}  // namespace

Queue::Queue(const std::shared_ptr<Context>& context)
    : context_(context), driver_(context->driver()), stream_(nullptr, {context}) {
  const Context::Scope scope(*context_);
  CUstream created = nullptr;
  context_->call(driver_.create_stream, &created, CU_STREAM_NON_BLOCKING);
  stream_.reset(created);
  context_->add_stream(created);
}

Queue::~Queue() { context_->remove_stream(stream_.get()); }

void Queue::upload(Location destination, const void* source, std::int64_t bytes) {
  const Context::Scope scope(*context_);
  context_->call(driver_.upload, address_of(destination), source, bytes, stream_.get());
  finish_host_copy();
}

void Queue::download(void* destination, Location source, std::int64_t bytes) {
  const Context::Scope scope(*context_);
  context_->call(driver_.download, destination, address_of(source), bytes, stream_.get());
  finish_host_copy();
}

// A copy of pageable memory might be done when it has been queued, but need not be.
void Queue::finish_host_copy() {
  const CUresult status = driver_.synchronize_stream.call(stream_.get());
  // The exception may free the memory, so a wait that failed on a live device is tried again.
  if (status != CUDA_SUCCESS && !is_sticky(status)) context_->drain();
  context_->check(status, driver_.synchronize_stream.name);
}

void Queue::copy(Location destination, Location source, std::int64_t bytes) {
  const Context::Scope scope(*context_);
  context_->call(driver_.copy, address_of(destination), address_of(source), bytes, stream_.get());
}

void Queue::launch(const backend::Kernel& kernel, codegen::Grid grid,
                   std::span<const Location> buffers, std::span<const std::uint64_t> scalars) {
  if (grid.groups > max_groups) {
    fail<DeviceError>("launch: {} groups are too many; CUDA allows {}", grid.groups, max_groups);
  }
  // The driver copies from each slot as many low bytes as the kernel's parameter has.
  std::array<std::uint64_t, backend::max_arguments> slots;
  std::array<void*, backend::max_arguments> arguments;
  std::size_t count = 0;
  const auto add = [&](std::uint64_t value) {
    slots[count] = value;
    arguments[count] = &slots[count];
    ++count;
  };
  for (const Location& buffer : buffers) add(address_of(buffer));
  for (const std::uint64_t scalar : scalars) add(scalar);

  const auto& code = static_cast<const Kernel&>(kernel);
  const Context::Scope scope(*context_);
  context_->call(driver_.launch, code.function(), static_cast<unsigned>(grid.groups), 1U, 1U,
                 code.group_size(), 1U, 1U, 0U, stream_.get(),
                 count == 0 ? nullptr : arguments.data(), nullptr);
}

std::unique_ptr<backend::Event> Queue::record() {
  const Context::Scope scope(*context_);
  CUevent created = nullptr;
  context_->call(driver_.create_event, &created, CU_EVENT_DISABLE_TIMING);
  EventHandle event(created, {context_});
  context_->call(driver_.record_event, created, stream_.get());
  return std::make_unique<Event>(std::move(event));
}

void Queue::wait(const backend::Event& event) {
  const Context::Scope scope(*context_);
  context_->call(driver_.wait_for_event, stream_.get(), static_cast<const Event&>(event).handle(),
                 CU_EVENT_WAIT_DEFAULT);
}

void Queue::synchronize() {
  const Context::Scope scope(*context_);
  context_->call(driver_.synchronize_stream, stream_.get());
}

}  // namespace kiln::cuda
