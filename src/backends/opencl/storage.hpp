// One piece of a driver's memory, which the host and the device take turns with.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <shared_mutex>

#include "backends/opencl/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

/// Shared virtual memory or a buffer. Safe from any thread.
class Storage {
 public:
  enum class Form : std::uint8_t {
    coarse_svm,
    fine_svm,
    system_svm,  ///< The host's own memory, which has no buffer.
    buffer,
  };

  Storage(Context& context, backend::Kind kind, std::int64_t bytes, Form form, void* svm,
          bool is_owned);
  /// `host` is the memory that the buffer stands on, if kiln must keep that up to date.
  Storage(Context& context, backend::Kind kind, std::int64_t bytes, BufferHandle buffer,
          void* host = nullptr, bool is_writable = true);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  backend::Kind kind() const { return kind_; }
  Form form() const { return form_; }
  std::int64_t bytes() const { return bytes_; }
  bool is_writable() const { return is_writable_; }
  /// Null for a buffer.
  std::byte* svm() const { return svm_; }
  std::byte* host() const { return host_; }
  /// For SVM, a buffer over the same bytes. Throws `ValueError` for the system's.
  cl_mem buffer();

  bool needs_map() const;
  /// Null for `device` memory.
  std::byte* map();
  /// As `backend::Block` says.
  bool try_on_host(const std::function<void(std::byte*)>& work);
  /// Has finished when it returns, so that any queue may use the memory next.
  void unmap();

 private:
  Context& context_;
  backend::Kind kind_;
  Form form_;
  bool owns_svm_ = false;
  bool is_writable_ = true;
  std::int64_t bytes_;
  std::byte* svm_ = nullptr;
  std::byte* host_ = nullptr;
  std::shared_mutex mutex_;
  BufferHandle buffer_;
  std::atomic<std::byte*> mapped_ = nullptr;
};

}  // namespace kiln::opencl
