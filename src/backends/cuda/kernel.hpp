// A compiled kernel, loaded into a context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

class Kernel final : public backend::Kernel {
 public:
  /// Takes a cubin or PTX, and the device's limits. Throws `DeviceError` if the driver refuses it.
  Kernel(const std::shared_ptr<Context>& context, const std::string& image,
         const codegen::Source& source, const backend::Limits& limits);
  /// Waits for queued work, which the driver does not promise to do before it unloads code.
  ~Kernel() override;

  backend::Limits limits() const override { return limits_; }

  void launch(CUstream stream, std::int64_t groups, std::span<const backend::Location> buffers,
              std::span<const std::uint64_t> scalars) const;
  void launch_native(CUstream stream, const backend::Geometry& geometry,
                     std::span<const backend::Argument> arguments) const;

 private:
  Context& context() const { return *module_.get_deleter().context; }
  int attribute(CUfunction_attribute name) const;
  std::optional<std::vector<std::size_t>> query_parameter_sizes() const;
  void check_arguments(std::span<const std::size_t> sizes) const;

  ModuleHandle module_;
  CUfunction function_ = nullptr;
  std::string name_;
  unsigned group_size_;
  backend::Limits limits_;
  /// Of a native kernel, if the driver tells.
  std::optional<std::vector<std::size_t>> parameter_sizes_;
};

}  // namespace kiln::cuda
