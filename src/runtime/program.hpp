// A kernel that is loaded on a device.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "codegen/source.hpp"
#include "core/gate.hpp"
#include "runtime/backend.hpp"

namespace kiln::runtime {

/// It may be dropped while launches of it are still queued.
class Program {
 public:
  Program(const backend::Device& driver, const codegen::Source& source,
          std::unique_ptr<backend::Kernel> kernel, std::string name)
      : driver_(&driver),
        kernel_(std::move(kernel)),
        name_(std::move(name)),
        buffer_count_(static_cast<std::size_t>(source.buffer_count)),
        scalar_count_(source.scalar_bytes.size()) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    const gate::Inside inside;
    kernel_.reset();
  }

  const backend::Device& driver() const { return *driver_; }
  const backend::Kernel& kernel() const { return *kernel_; }
  const std::string& name() const { return name_; }
  std::size_t buffer_count() const { return buffer_count_; }
  std::size_t scalar_count() const { return scalar_count_; }

 private:
  const backend::Device* driver_;
  std::unique_ptr<backend::Kernel> kernel_;
  std::string name_;
  std::size_t buffer_count_;
  std::size_t scalar_count_;
};

}  // namespace kiln::runtime
