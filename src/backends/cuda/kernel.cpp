// Loads modules, and launches one kernel of each.
#include "backends/cuda/kernel.hpp"

#include <array>
#include <tuple>
#include <variant>

#include "backends/cuda/block.hpp"
#include "backends/cuda/texture.hpp"
#include "backends/launch_limits.hpp"
#include "core/format.hpp"

namespace kiln::cuda {
namespace {

/// What a driver that cannot be asked about parameters finds for an argument that is missing.
constexpr std::array<std::byte, 4096> zeros{};

}  // namespace

Kernel::Kernel(const std::shared_ptr<Context>& context, const std::string& image,
               const codegen::Source& source, const backend::Limits& limits)
    : module_(nullptr, {context}),
      name_(source.native_entry.empty() ? codegen::entry_point : source.native_entry),
      group_size_(static_cast<unsigned>(source.group_size)),
      limits_(limits) {
  const Driver& driver = context->driver();
  const Context::Scope scope(*context);
  CUmodule loaded = nullptr;
  context->call(driver.load_module, &loaded, image.c_str());
  module_.reset(loaded);
  const CUresult status = driver.find_function.call(&function_, loaded, name_.c_str());
  if (status == CUDA_ERROR_NOT_FOUND) {
    fail<DeviceError>(R"(compile: the source has no kernel "{}"; declare it extern "C" __global__)",
                      name_);
  }
  context->check(status, driver.find_function.name);

  limits_.group_size = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits_.local_bytes -= attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (source.native_entry.empty()) return;
  // Otherwise a launch gets no more than 48 KiB.
  context->call(driver.set_function_attribute, function_,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                static_cast<int>(limits_.local_bytes));
  parameter_sizes_ = query_parameter_sizes();
}

Kernel::~Kernel() {
  // Code that may still run is better leaked.
  if (!context().drain()) std::ignore = module_.release();
}

int Kernel::attribute(CUfunction_attribute name) const {
  int value = 0;
  context().call(context().driver().function_attribute, &value, name, function_);
  return value;
}

std::optional<std::vector<std::size_t>> Kernel::query_parameter_sizes() const {
  const auto& query = context().driver().parameter;
  if (query.call == nullptr) return std::nullopt;
  std::vector<std::size_t> sizes;
  while (true) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult status = query.call(function_, sizes.size(), &offset, &size);
    // The driver has no other way to say how many there are.
    if (status == CUDA_ERROR_INVALID_VALUE) return sizes;
    context().check(status, query.name);
    sizes.push_back(size);
  }
}

void Kernel::launch(CUstream stream, std::int64_t groups,
                    std::span<const backend::Location> buffers,
                    std::span<const std::uint64_t> scalars) const {
  if (groups > limits_.groups[0]) {
    fail<DeviceError>("launch: {} groups are too many; CUDA allows {}", groups, limits_.groups[0]);
  }
  if (group_size_ > limits_.group_size) {
    fail<DeviceError>("launch: a group has {} items, and the device allows {} for this kernel",
                      group_size_, limits_.group_size);
  }
  // The driver copies from each slot as many low bytes as the kernel's parameter has.
  std::array<std::uint64_t, backend::max_arguments> slots;
  std::array<void*, backend::max_arguments> arguments;
  std::size_t count = 0;
  const auto add = [&](std::uint64_t value) {
    slots[count] = value;
    arguments[count] = &slots[count];
    ++count;
  };
  for (const backend::Location& buffer : buffers) add(address_of(buffer));
  for (const std::uint64_t scalar : scalars) add(scalar);

  const Context::Scope scope(context());
  context().call(context().driver().launch, function_, static_cast<unsigned>(groups), 1U, 1U,
                 group_size_, 1U, 1U, 0U, stream, count == 0 ? nullptr : arguments.data(), nullptr);
}

void Kernel::check_arguments(std::span<const std::size_t> sizes) const {
  if (!parameter_sizes_) return;
  if (sizes.size() != parameter_sizes_->size()) {
    fail<ValueError>("launch: {} takes {} arguments, not {}", name_, parameter_sizes_->size(),
                     sizes.size());
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == (*parameter_sizes_)[i]) continue;
    fail<ValueError>("launch: parameter {} of {} has {} bytes, and its argument has {}", i, name_,
                     (*parameter_sizes_)[i], sizes[i]);
  }
}

void Kernel::launch_native(CUstream stream, const backend::Geometry& geometry,
                           std::span<const backend::Argument> arguments) const {
  backend::check_geometry(name_, limits_, geometry);
  const std::int64_t local_bytes = backend::checked_local_bytes(name_, limits_, arguments);

  std::vector<std::uint64_t> words(arguments.size());
  std::vector<void*> pointers;
  std::vector<std::size_t> sizes;
  const auto add = [&](std::span<const std::byte> bytes) {
    pointers.push_back(const_cast<std::byte*>(bytes.data()));
    sizes.push_back(bytes.size());
  };
  const auto add_word = [&](std::uint64_t word) {
    add(std::as_bytes(std::span(&(words[sizes.size()] = word), 1)));
  };
  for (const backend::Argument& argument : arguments) {
    if (const auto* location = std::get_if<backend::Location>(&argument)) {
      add_word(location->block == nullptr ? 0 : address_of(*location));
    } else if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument)) {
      add(*bytes);
    } else if (const auto* texture = std::get_if<const backend::Texture*>(&argument)) {
      add_word(static_cast<const Texture*>(*texture)->handle());
    }
  }
  check_arguments(sizes);
  if (!parameter_sizes_) {
    pointers.resize(pointers.size() + backend::max_arguments, const_cast<std::byte*>(zeros.data()));
  }

  const auto& [axes, groups, group] = geometry;
  const Context::Scope scope(context());
  context().call(context().driver().launch, function_, groups[0], groups[1], groups[2], group[0],
                 group[1], group[2], local_bytes, stream,
                 pointers.empty() ? nullptr : pointers.data(), nullptr);
}

}  // namespace kiln::cuda
