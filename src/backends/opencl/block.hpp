// Blocks of each kind of memory, allocated or borrowed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "backends/opencl/context.hpp"
#include "backends/opencl/storage.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

/// A part of some storage, which borrowed blocks may share.
class Block final : public backend::Block {
 public:
  /// `skew` has the low bits of any address at which the device may see the storage.
  Block(std::shared_ptr<Storage> storage, std::int64_t offset, std::uintptr_t skew);
  ~Block() override;

  std::byte* map() override;
  bool try_on_host(const std::function<void(std::byte*)>& work) override {
    return storage_->try_on_host([&](std::byte* start) { work(start + offset_); });
  }
  void unmap() override { storage_->unmap(); }
  backend::NativeBuffer native_buffer() override;

  Storage& storage() const { return *storage_; }
  std::int64_t offset() const { return offset_; }

 private:
  std::shared_ptr<Storage> storage_;
  std::int64_t offset_;
};

/// A location as the driver knows it, made ready for a command.
struct Place {
  explicit Place(backend::Location location);

  /// Null for a buffer.
  std::byte* svm() const { return storage.svm() == nullptr ? nullptr : storage.svm() + offset; }
  bool has_buffer() const { return storage.form() != Storage::Form::system_svm; }

  Storage& storage;
  std::int64_t offset;
};

// These do what `backend::Device` says.
std::unique_ptr<Block> allocate_block(Context& context, std::int64_t bytes, backend::Kind kind);
std::unique_ptr<Block> adopt_address(Context& context, void* address, std::int64_t bytes);
std::unique_ptr<Block> adopt_buffer(Context& context, cl_mem buffer, std::int64_t bytes);
std::unique_ptr<Block> share_host_memory(Context& context, void* host, std::int64_t bytes,
                                         bool is_writable);

}  // namespace kiln::opencl
