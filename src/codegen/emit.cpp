// Runs the passes between a mapped kernel and its text, and checks it against the target.
#include "codegen/emit.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "codegen/c_printer.hpp"
#include "codegen/gpu_atomics.hpp"
#include "codegen/group_ops.hpp"
#include "codegen/item_loops.hpp"
#include "codegen/item_rows.hpp"
#include "codegen/kernel_name.hpp"
#include "codegen/llvm_printer.hpp"
#include "codegen/merge_neighbours.hpp"
#include "codegen/regular_rows.hpp"
#include "codegen/uniformity.hpp"
#include "codegen/unroll.hpp"
#include "codegen/vectorise.hpp"
#include "codegen/work.hpp"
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
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (!target.has_float64 &&
        std::ranges::count(instruction.results, DType::float64, &ir::Value::type) > 0) {
      fail<DeviceError>(
          "kernel: this device has no float64 or complex128; convert with astype, or use another "
          "device");
    }
    if (!target.has_wide_atomics && instruction.op == ir::Op::atomic &&
        itemsize(instruction.results.front().type) == 8) {
      fail<DeviceError>(
          "kernel: this device has no atomics on {}; use a 32-bit type, or another device",
          instruction.results.front().type);
    }
  });
}

void check_barriers(const ir::Kernel& kernel) {
  std::optional<Uniformity> uniformity;
  ir::walk(kernel.body, [&](const ir::Instruction& control) {
    if (control.regions.empty() || !synchronises(control)) return;
    if (!uniformity) uniformity.emplace(kernel, Among::items);
    if (!uniformity->diverges(control)) return;
    const bool has_barrier = contains(control, ir::Op::barrier);
    fail<ValueError>(
        "kernel: {} lies in {} whose condition may differ between items; every item of a group "
        "must reach every {}",
        has_barrier ? "a barrier" : "a group operation",
        control.op == ir::Op::if_ ? "a branch" : "a loop",
        has_barrier ? "barrier" : "group operation");
  });
}

bool has_group_ops(const ir::Kernel& kernel) {
  return any_instruction(kernel.body,
                         [](const ir::Instruction& each) { return is_group_op(each.op); });
}

ir::Kernel legal(const ir::Kernel& mapped, const Target& target) {
  ir::Kernel kernel =
      ir::legalise(mapped, {.inline_math = target.is_cpu() && target.has_fma,
                            .has_fma = !target.is_cpu() || target.has_fma,
                            .converts_float16 = target.is_cpu() && target.vector_bytes >= 32});
  check_types(kernel, target);
  return kernel;
}

ir::Kernel lowered_for_cpu(const ir::Kernel& mapped, GroupShape shape, const Target& target) {
  if (shape.items == 0) {
    ir::Kernel kernel = vectorise(legal(mapped, target), shape.lanes);
    std::optional<ir::Kernel> merged = merge_neighbours(kernel);
    return std::move(merged ? *merged : kernel);
  }
  const int lanes = lanes_for_items(mapped, shape.items, target);
  ir::Kernel kernel = expose_rows(mapped, lanes);
  if (contains(kernel.body, ir::Op::loop)) kernel = unroll_short_loops(kernel);
  if (has_group_ops(kernel)) kernel = lower_group_ops(kernel, shape.items, target);
  if (std::ranges::count(kernel.signature.buffers, ir::Space::item, &ir::Buffer::space) > 0) {
    kernel = interleave_item_memory(kernel, shape.items);
  }
  kernel = specialise_rows(loop_over_items(kernel, shape.items, lanes), lanes);
  return vectorise(legal(kernel, target), lanes);
}

ir::Kernel lowered_for_gpu(const ir::Kernel& mapped, GroupShape shape, const Target& target) {
  ir::Kernel kernel = legal(mapped, target);
  if (has_group_ops(kernel)) kernel = lower_group_ops(kernel, shape.items, target);
  if (contains(kernel.body, ir::Op::atomic))
    kernel = lower_atomics(kernel, c_dialect(target.dialect));
  return kernel;
}

/// A source that lacks only its text.
Source describe(const ir::Signature& signature, const Target& target) {
  Source source;
  for (const ir::Buffer& buffer : signature.buffers) {
    if (buffer.space == ir::Space::global) {
      ++source.buffer_count;
    } else if (buffer.space == ir::Space::local) {
      source.local_bytes = round_up(source.local_bytes, local_alignment) + buffer.bytes;
    }
  }
  if (target.is_cpu()) source.local_bytes = round_up(source.local_bytes, local_alignment);
  for (const DType type : signature.scalars) {
    source.scalar_bytes.push_back(static_cast<std::uint8_t>(itemsize(type)));
  }
  return source;
}

}  // namespace

Source emit(const ir::Kernel& mapped, GroupShape shape, const Target& target) {
  check_shape(shape, target);
  check_barriers(mapped);
  const ir::Kernel kernel = target.is_cpu() ? lowered_for_cpu(mapped, shape, target)
                                            : lowered_for_gpu(mapped, shape, target);
  ir::verify(kernel);

  Source source = describe(kernel.signature, target);
  source.name = name_of(mapped);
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

double work_per_group(const ir::Kernel& mapped, GroupShape shape) {
  return WorkEstimate(mapped).of(mapped.body) * shape.items;
}

}  // namespace kiln::codegen
