// Runs the passes between a mapped kernel and its text, and checks it against the target.
#include "codegen/emit.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "codegen/c_printer.hpp"
#include "codegen/item_loops.hpp"
#include "codegen/llvm_printer.hpp"
#include "codegen/uniformity.hpp"
#include "codegen/vectorise.hpp"
#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "ir/legalise.hpp"

namespace kiln::codegen {
namespace {

void check_shape(GroupShape shape, const Target& target) {
  if (shape.items < 0 || shape.lanes < 0 || (shape.items == 0) == (shape.lanes == 0)) {
    fail<std::logic_error>("emit: a group has items or lanes, not {} items and {} lanes",
                           shape.items, shape.lanes);
  }
  if (shape.lanes > 0 && !target.is_cpu()) {
    fail<DeviceError>("kernel: only a CPU runs a kernel that is written for lanes");
  }
}

void check_types(const ir::Kernel& kernel, const Target& target) {
  if (target.has_float64) return;
  ir::walk(kernel.body, [](const ir::Instruction& instruction) {
    if (std::ranges::count(instruction.results, DType::float64, &ir::Value::type) > 0) {
      fail<DeviceError>(
          "kernel: this device has no float64 or complex128; convert with astype, or use another "
          "device");
    }
  });
}

void check_barriers(const ir::Kernel& kernel) {
  std::optional<Uniformity> uniformity;
  ir::walk(kernel.body, [&](const ir::Instruction& control) {
    if (control.regions.empty() || !contains(control, ir::Op::barrier)) return;
    if (!uniformity) uniformity.emplace(kernel);
    if (!uniformity->diverges(control)) return;
    fail<ValueError>(
        "kernel: a barrier lies in {} whose condition may differ between items; every item of a "
        "group must reach every barrier",
        control.op == ir::Op::if_ ? "a branch" : "a loop");
  });
}

ir::Kernel vectorised(const ir::Kernel& kernel, GroupShape shape, const Target& target) {
  if (shape.items == 0) return vectorise(kernel, shape.lanes);
  // Two registers of 32-bit values hide some latency; more would waste work where items diverge.
  const int lanes = std::min(shape.items, target.vector_bytes / 2);
  return vectorise(loop_over_items(kernel, shape.items, lanes), lanes);
}

/// A source that lacks only its text.
Source describe(const ir::Signature& signature, const Target& target) {
  Source source;
  for (const ir::Buffer& buffer : signature.buffers) {
    if (buffer.space == ir::Space::global) {
      ++source.buffer_count;
    } else {
      source.local_bytes +=
          target.is_cpu() ? round_up(buffer.bytes, local_alignment) : buffer.bytes;
    }
  }
  for (const DType type : signature.scalars) {
    source.scalar_bytes.push_back(static_cast<std::uint8_t>(itemsize(type)));
  }
  return source;
}

}  // namespace

Source emit(const ir::Kernel& mapped, GroupShape shape, const Target& target) {
  check_shape(shape, target);
  ir::Kernel kernel = ir::legalise(mapped, {.inline_math = target.is_cpu() && target.has_fma});
  check_types(kernel, target);
  check_barriers(kernel);
  if (target.is_cpu()) kernel = vectorised(kernel, shape, target);
  ir::verify(kernel);

  Source source = describe(kernel.signature, target);
  if (target.is_cpu()) {
    source.text = print_llvm(kernel, target);
    return source;
  }
  if (source.local_bytes > target.local_bytes) {
    fail<DeviceError>("kernel: a group needs {} bytes of local memory, and this device has {}",
                      source.local_bytes, target.local_bytes);
  }
  source.group_size = shape.items;
  source.text = print_c(kernel, target, shape.items);
  return source;
}

}  // namespace kiln::codegen
