// Checks a launch of native source, and orders it among the graph's reads and writes.
#include "kiln/native_kernel.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "core/format.hpp"
#include "core/gate.hpp"
#include "ops/checks.hpp"
#include "ops/write.hpp"

namespace kiln {
namespace {

using detail::NativeArgument;

backend::Geometry geometry_of(std::string_view name, const Launch& launch) {
  const Shape& groups = launch.groups.counts();
  const Shape& size = launch.group_size.counts();
  if (groups.empty() || groups.size() > 3 || groups.size() != size.size() ||
      std::ranges::min(groups) < 0 || std::ranges::min(size) < 1) {
    fail<ValueError>("{}: {} groups of {} items is no grid; give both for one to three axes", name,
                     groups, size);
  }
  if (launch.checked) fail<ValueError>("{}: the indices of native source cannot be checked", name);
  backend::Geometry geometry{.axes = static_cast<int>(groups.size())};
  std::ranges::reverse_copy(groups, geometry.groups.begin());
  std::ranges::reverse_copy(size, geometry.group_size.begin());
  return geometry;
}

std::vector<graph::Use> uses_of(std::string_view name, std::span<const NativeArgument> arguments) {
  std::vector<graph::Use> uses;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const NativeArgument& argument = arguments[position];
    if (argument.local != nullptr && argument.local->count <= 0)
      fail<ValueError>("{}: argument {} is {} bytes of local memory", name, position,
                       argument.local->count);
    if (argument.array == nullptr) continue;
    const detail::Handle& array = ops::checked(name, *argument.array);
    if (const Layout layout = graph::layout_of(array); !is_row_major(layout)) {
      fail<ValueError>(
          "{}: argument {}, of shape {} and strides {}, is not contiguous; pass a copy()", name,
          position, layout.shape, layout.strides);
    }
    if (argument.is_written) ops::check_writable(name, array);
    uses.push_back({&array, argument.is_written});
    ops::check_same_device(name, graph::device_of(*uses.front().array), graph::device_of(array));
  }
  if (uses.empty()) fail<ValueError>("{}: a launch needs an array, which says where it runs", name);
  return uses;
}

}  // namespace

struct NativeKernel::State {
  explicit State(NativeSource given) : source(std::move(given)) {}

  std::shared_ptr<const runtime::Program> program_for(runtime::Device& device) {
    const std::lock_guard lock(mutex);
    std::shared_ptr<const runtime::Program>& program = programs[&device];
    if (program) return program;
    if (device.target().is_cpu())
      fail<DeviceError>("{}: the CPU compiles no native source; use kernel, or opencl",
                        source.entry);
    const bool is_cuda = device.target().dialect == codegen::Dialect::cuda;
    const std::string& text = is_cuda ? source.cuda : source.opencl;
    if (text.empty()) {
      fail<DeviceError>("{}: the arrays are on {}, and the source has no {}", source.entry,
                        device.id(), is_cuda ? "CUDA C" : "OpenCL C");
    }
    return program = device.program({.text = text, .native_entry = source.entry});
  }

  const NativeSource source;
  gate::Mutex mutex;
  std::map<const runtime::Device*, std::shared_ptr<const runtime::Program>> programs;
};

NativeKernel::NativeKernel(NativeSource source) {
  if (source.entry.empty()) fail<ValueError>("NativeKernel: the source must name its entry");
  state_ = std::make_shared<State>(std::move(source));
}

void NativeKernel::run(const Launch& launch, std::span<const NativeArgument> arguments) const {
  if (!state_) fail<ValueError>("NativeKernel: it has been moved from");
  const std::string& name = state_->source.entry;
  const backend::Geometry geometry = geometry_of(name, launch);
  const std::vector<graph::Use> uses = uses_of(name, arguments);
  const auto program = state_->program_for(graph::device_of(*uses.front().array));
  if (std::ranges::min(geometry.groups) == 0) return;

  graph::access(uses,
                [&](runtime::Stream& stream, std::span<const runtime::BufferArgument> buffers) {
                  std::vector<runtime::NativeArgument> passed;
                  passed.reserve(arguments.size());
                  auto buffer = buffers.begin();
                  for (const NativeArgument& argument : arguments) {
                    if (argument.array != nullptr) {
                      const bool is_empty = element_count(graph::shape_of(*argument.array)) == 0;
                      passed.emplace_back(is_empty ? runtime::BufferArgument{} : *buffer);
                      ++buffer;
                    } else if (argument.local != nullptr) {
                      passed.emplace_back(backend::LocalMemory{argument.local->count});
                    } else {
                      passed.emplace_back(argument.value);
                    }
                  }
                  stream.launch_native(*program, geometry, passed);
                });
}

}  // namespace kiln
