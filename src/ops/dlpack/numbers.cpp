// Translates between kiln's element types and devices and DLPack's numbers for them.
#include <string>

#include "core/format.hpp"
#include "ops/dlpack/abi.hpp"
#include "runtime/registry.hpp"

namespace kiln {
namespace {

std::uint8_t code_of(DType type) {
  if (is_signed_integer(type)) return 0;
  if (is_unsigned_integer(type)) return 1;
  if (type == DType::bfloat16) return 4;
  if (is_complex(type)) return 5;
  return is_bool(type) ? 6 : 2;
}

bool is_cuda(const runtime::Device& device) { return device.id().starts_with("cuda"); }

Device find(const std::string& id) {
  return Device(runtime::Registry::instance().find(id, "from_dlpack"));
}

/// kiln leaves out the GPUs that are too old for its compiler, so its numbers may be lower than the
/// driver's. Asking a GPU for its own starts it, so the search begins at the likeliest.
Device find_gpu(std::int32_t ordinal) {
  const std::vector<runtime::Device*> all = runtime::Registry::instance().devices();
  std::vector<runtime::Device*> candidates;
  for (runtime::Device* device : all) {
    if (is_cuda(*device) && std::ssize(candidates) <= ordinal) candidates.push_back(device);
  }
  if (candidates.empty()) return find(fmt::format("cuda:{}", ordinal));  // It says why not.
  for (; !candidates.empty(); candidates.pop_back()) {
    if (candidates.back()->native().device == ordinal) return Device(*candidates.back());
  }
  fail<DeviceError>("from_dlpack: kiln cannot use CUDA's device {}; `kiln info` lists those it can",
                    ordinal);
}

}  // namespace

dlpack::ElementType dlpack::encode(DType type) {
  return {code_of(type), static_cast<std::uint8_t>(8 * itemsize(type))};
}

std::optional<DType> dlpack::decode(ElementType type) {
  for (int position = 0; position < detail::dtype_count; ++position) {
    const auto candidate = static_cast<DType>(position);
    if (encode(candidate) == type) return candidate;
  }
  return std::nullopt;
}

DlpackDevice dlpack_device(const Placement& placement) {
  const Device device = placement.device ? *placement.device : default_device();
  const std::string& id = device.id();
  if (id == "cpu") return {dlpack::cpu, 0};
  if (!is_cuda(device.internal())) return {dlpack::opencl, std::stoi(id.substr(id.find(':') + 1))};
  switch (placement.memory ? *placement.memory : default_memory()) {
    case Memory::unified: return {dlpack::cuda_managed, 0};
    case Memory::host: return {dlpack::cuda_pinned, 0};
    default: return {dlpack::cuda, device.native<std::int32_t>()};
  }
}

Placement dlpack_placement(DlpackDevice device) {
  switch (device.type) {
    case dlpack::cpu: return {find("cpu"), Memory::device};
    case dlpack::cuda: return {find_gpu(device.id), Memory::device};
    case dlpack::cuda_pinned: return {find("cuda:0"), Memory::host};
    case dlpack::cuda_managed: return {find("cuda:0"), Memory::unified};
    case dlpack::opencl: return {find(fmt::format("opencl:{}", device.id)), Memory::device};
    default:
      fail<DeviceError>(
          "from_dlpack: DLPack's device type {} is not the CPU, CUDA or OpenCL; have the tensor's "
          "library copy it to the CPU",
          device.type);
  }
}

}  // namespace kiln
