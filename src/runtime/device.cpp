// Joins a backend's device to its streams, pool and kernel cache.
#include "runtime/device.hpp"

#include <utility>

#include "core/format.hpp"
#include "kiln/stream.hpp"
#include "runtime/activity.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/room.hpp"

namespace kiln::runtime {
namespace {

constinit thread_local StreamScope* innermost_scope = nullptr;

}  // namespace

Device::Device(std::string id, std::unique_ptr<backend::Device> driver, DiskCache disk)
    : id_(std::move(id)),
      driver_(std::move(driver)),
      description_(driver_->description()),
      kernels_(std::make_unique<KernelCache>(*driver_, std::move(disk))),
      ordering_(description_.target.dialect),
      staging_(*driver_),
      pool_(*this) {}

Device::~Device() = default;

void Device::refuse(std::string_view operation, Memory kind) const {
  fail<DeviceError>("{}: {} has no {} memory; use Memory::host or Memory::device", operation, id_,
                    name(kind));
}

Stream& Device::current_stream() {
  for (const StreamScope* scope = innermost_scope; scope != nullptr; scope = scope->outer_) {
    Stream& stream = *scope->stream_.internal();
    if (&stream.device() == this) return stream;
  }
  Stream* stream = default_stream_.load(std::memory_order_acquire);
  return stream != nullptr ? *stream : create_default_stream();
}

Stream& Device::create_default_stream() {
  const std::scoped_lock lock(stream_mutex_);
  if (!own_stream_) own_stream_ = std::make_shared<Stream>(*this);
  default_stream_ = own_stream_.get();
  return *own_stream_;
}

void Device::synchronize() {
  if (description_.is_immediate) return;
  const ActivitySpan span({"wait", "device", id_});
  ordering_.synchronize_all();
}

std::shared_ptr<const Program> Device::program(const codegen::Source& source) {
  const gate::Inside inside;
  return with_room(pool_, [&] { return kernels_->get(source); });
}

void Device::count_cache_hits(std::int64_t count) { kernels_->count_hits(count); }

Stats Device::stats() const {
  const MemoryPool::Usage usage = pool_.usage();
  return {.launches = launches_.load(std::memory_order_relaxed),
          .compilations = kernels_->compilations(),
          .cache_hits = kernels_->hits(),
          .allocations = usage.allocations,
          .allocated_bytes = usage.allocated_bytes};
}

}  // namespace kiln::runtime

namespace kiln {

StreamScope::StreamScope(Stream stream)
    : stream_(std::move(stream)), outer_(std::exchange(runtime::innermost_scope, this)) {}

// Scopes that are members, or optional, need not end in order.
StreamScope::~StreamScope() {
  StreamScope** link = &runtime::innermost_scope;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

}  // namespace kiln
