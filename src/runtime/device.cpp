// Joins a backend's device to its streams, pool and kernel cache.
#include "runtime/device.hpp"

#include <utility>

#include "runtime/kernel_cache.hpp"

namespace kiln::runtime {

Device::Device(std::string id, std::unique_ptr<backend::Device> driver, DiskCache disk)
    : id_(std::move(id)),
      driver_(std::move(driver)),
      description_(driver_->description()),
      kernels_(std::make_unique<KernelCache>(*driver_, std::move(disk))),
      pool_(*this, *driver_) {}

Device::~Device() = default;

Stream& Device::create_stream() {
  const std::scoped_lock lock(streams_mutex_);
  return *streams_.emplace_back(std::make_unique<Stream>(*this, driver_->create_queue()));
}

Stream& Device::create_default_stream() {
  const std::scoped_lock lock(streams_mutex_);
  if (default_stream_ == nullptr) {
    streams_.push_back(std::make_unique<Stream>(*this, driver_->create_queue()));
    default_stream_ = streams_.back().get();
  }
  return *default_stream_;
}

std::vector<Stream*> Device::streams() const {
  const std::scoped_lock lock(streams_mutex_);
  std::vector<Stream*> result;
  result.reserve(streams_.size());
  for (const auto& stream : streams_) result.push_back(stream.get());
  return result;
}

void Device::synchronize() {
  if (description_.is_immediate) return;
  for (Stream* stream : streams()) stream->synchronize();
}

std::shared_ptr<const Program> Device::program(const codegen::Source& source) {
  return kernels_->get(source);
}

void Device::count_cache_hits(std::int64_t count) { kernels_->count_hits(count); }

Stats Device::stats() const {
  const MemoryPool::Usage usage = pool_.usage();
  Stats result{.compilations = kernels_->compilations(),
               .cache_hits = kernels_->hits(),
               .allocations = usage.allocations,
               .allocated_bytes = usage.allocated_bytes};
  for (const Stream* stream : streams()) result.launches += stream->launches();
  return result;
}

}  // namespace kiln::runtime
