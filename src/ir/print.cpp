// Lists a kernel as text.
#include <iterator>

#include "core/format.hpp"
#include "ir/kernel.hpp"

namespace kiln::ir {
namespace {

class Listing {
 public:
  std::string of(const Kernel& kernel) {
    const Signature& signature = kernel.signature;
    print("kernel, indexed by {}\n", signature.index_type);
    for (std::size_t i = 0; i < signature.buffers.size(); ++i) {
      const Buffer& buffer = signature.buffers[i];
      print("buffer @{}: {}", i, buffer.written ? "written" : "read");
      if (buffer.space == Space::local) print(", local, {} bytes", buffer.bytes);
      if (buffer.space == Space::item) print(", {} bytes for each item", buffer.bytes);
      print("\n");
    }
    print("scalars: {}\n", fmt::join(signature.scalars, ", "));
    declare(kernel.body.parameters);
    for (const Instruction& instruction : kernel.body.body) list(instruction, 0);
    use(kernel.body.yields);
    return fmt::to_string(text_);
  }

 private:
  template <class... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
  }

  void declare(const Values& values) {
    for (const Value value : values) {
      print("%{}:{}", value.id, value.type);
      if (value.lanes > 1) print("x{}", value.lanes);
      print(" ");
    }
  }

  void use(const Values& values) {
    for (const Value value : values) print(" %{}", value.id);
  }

  void list(const Instruction& instruction, int indent) {
    const Op op = instruction.op;
    print("{:{}}", "", indent);
    declare(instruction.results);
    print("{}{}", instruction.results.empty() ? "" : "= ", info(op).name);
    if (is_access(op)) {
      const Access& access = instruction.access;
      print(" @{}{}", access.buffer, access.streaming ? " streaming" : "");
      if (access.aligned) print(" aligned");
      if (access.lane_stride != 0) print(" stride {}", access.lane_stride);
    }
    if (instruction.immediate != 0 || op == Op::constant || op == Op::scalar) {
      print(" {:#x}", instruction.immediate);
    }
    use(instruction.operands);
    for (const Region& region : instruction.regions) list(region, indent);
    print("\n");
  }

  void list(const Region& region, int indent) {
    print(" {{ ");
    declare(region.parameters);
    print("\n");
    for (const Instruction& instruction : region.body) list(instruction, indent + 2);
    if (!region.yields.empty()) {
      print("{:{}}yield", "", indent + 2);
      use(region.yields);
      print("\n");
    }
    print("{:{}}}}", "", indent);
  }

  fmt::memory_buffer text_;
};

}  // namespace

std::string to_string(const Kernel& kernel) { return Listing().of(kernel); }

}  // namespace kiln::ir
