// Takes a grid's blocks last to first, and checks each access against the allocations.
#include "execution/grid.hpp"

#include "common/failure.hpp"

namespace kiln::simulator {
namespace {

Extent position_in(Extent extent, std::uint64_t index) {
  if (index < extent.x) return {static_cast<unsigned>(index), 0, 0};
  return {static_cast<unsigned>(index % extent.x),
          static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

}  // namespace

void execute(Launch& launch) {
  std::vector<void*> arguments;
  arguments.reserve(launch.arguments.size());
  for (std::string& bytes : launch.arguments) arguments.push_back(bytes.data());
  Grid(launch, arguments.data()).run();
}

Grid::Grid(const Launch& launch, void* const* arguments)
    : launch_(launch),
      block_(*launch.kernel, arguments, static_cast<unsigned>(launch.block.count()),
             launch.dynamic_shared_bytes) {}

void Grid::run() {
  running_grid = this;
  for (std::uint64_t index = launch_.grid.count(); index-- > 0;) {
    block_index_ = position_in(launch_.grid, index);
    try {
      block_.run(index % 2 == 0);
    } catch (const Failure& fault) {
      fail(fault.error, "in block {}, thread {}: {}", index, block_.thread(), fault.what());
    }
  }
}

Extent Grid::coordinates(int which) const {
  switch (which) {
    case 0: return position_in(launch_.block, block_.thread());
    case 1: return block_index_;
    case 2: return launch_.block;
    default: return launch_.grid;
  }
}

void Grid::check(Access access, const void* pointer, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (block_.is_on_stack(address) || block_.access_shared(access, address, bytes)) return;
  check_global(access, address, bytes);
}

void Grid::check_global(Access access, std::uintptr_t address, std::size_t bytes) {
  const Allocation*& allowed = allowed_[(address >> 12U) % allowed_.size()];
  if (allowed != nullptr && allowed->covers(address, bytes)) return;
  Allocation* allocation = allocation_near(address);
  if (allocation == nullptr) {
    // The first page is nobody's.
    if (launch_.reaches_pageable_memory && address >= 4096) return;
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "{:#x} is neither in an allocation nor in shared memory",
         address);
  }
  if (allocation->kind == Allocation::Kind::registered) {
    if (launch_.reaches_pageable_memory) return;
    require(access == Access::read || !allocation->is_read_only, "the memory is read-only",
            CUDA_ERROR_ILLEGAL_ADDRESS);
    // Neighbouring ranges are one to a kernel.
    const std::size_t inside = allocation->address + allocation->bytes - address;
    if (bytes > inside) check_global(access, address + inside, bytes - inside);
    if (!allocation->is_read_only) allowed = allocation;
    return;
  }
  window_.open(*allocation, address, bytes);
  if (allocation->kind == Allocation::Kind::device &&
      (*allocation->users >> launch_.device & 1U) == 0) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "device {} has no access to this memory of device {}",
         launch_.device, allocation->device);
  }
  allowed = allocation;
}

}  // namespace kiln::simulator
