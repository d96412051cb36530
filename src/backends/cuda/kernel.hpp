// A compiled kernel, loaded into a context.
#pragma once

#include <memory>
#include <string>

#include "backends/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

class Kernel final : public backend::Kernel {
 public:
  /// Takes a cubin or PTX. Throws `DeviceError` if the driver refuses it.
  Kernel(const std::shared_ptr<Context>& context, const std::string& image, int group_size);
  /// Waits for queued work, which the driver does not promise to do before it unloads code.
  ~Kernel() override;

  CUfunction function() const { return function_; }
  unsigned group_size() const { return group_size_; }

 private:
  ModuleHandle module_;
  CUfunction function_ = nullptr;
  unsigned group_size_;
};

}  // namespace kiln::cuda
