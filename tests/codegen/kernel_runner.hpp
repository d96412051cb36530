// Emits hand-built mapped kernels and runs them on a device, over the host's vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "codegen/emit.hpp"
#include "ir/term.hpp"

namespace kiln::codegen {

/// A builder whose values are terms, and whose offsets count elements.
class KernelWriter : public ir::Builder {
 public:
  using Builder::Builder;

  ir::Term term(ir::Value value) { return {*this, value}; }
  ir::Term number(std::int64_t value) { return term(index(value)); }
  ir::Term argument(DType type = DType::int64) { return term(add_scalar(type)); }

  std::uint32_t input() { return add_buffer({}); }
  std::uint32_t output() { return add_buffer({.written = true}); }
  std::uint32_t local(std::int64_t bytes) { return add_buffer({ir::Space::local, true, bytes}); }

  ir::Term get(std::uint32_t buffer, DType type, ir::Value position) {
    return term(load(buffer, type, term(position) * itemsize(type)));
  }
  void set(std::uint32_t buffer, ir::Value position, ir::Value value) {
    store(buffer, term(position) * itemsize(value.type), value);
  }

  /// `if (condition) action()`.
  void when(ir::Value condition, const std::function<void()>& action);
  /// Calls the body for each position below `count`, in whole rows of lanes and then a masked one.
  ir::Values for_each(ir::Term count, int lanes, const ir::Values& initial,
                      const std::function<ir::Values(ir::Term, const ir::Values&)>& body);
  void for_each(ir::Term count, int lanes, const std::function<void(ir::Term)>& body);
};

struct HostMemory {
  template <class T>
  HostMemory(std::vector<T>& elements) : bytes(std::as_writable_bytes(std::span(elements))) {}

  std::span<std::byte> bytes;
};

struct KernelRun {
  GroupShape shape;
  std::vector<HostMemory> buffers;  ///< Copied to the device, and back after the launch.
  std::vector<std::int64_t> scalars;
  std::int64_t groups = 1;
  std::string_view device = "cpu";
};

Target target_of(std::string_view device);

void run_kernel(const ir::Kernel& kernel, const KernelRun& run);
/// For a kernel that is emitted once and run many times. Ignores the shape.
void run_kernel(const Source& source, const KernelRun& run);

}  // namespace kiln::codegen
