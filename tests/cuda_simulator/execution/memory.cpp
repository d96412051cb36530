// Gives each allocation pages of its own, between guards.
#include "execution/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <iterator>
#include <map>
#include <utility>

#include "common/failure.hpp"

namespace kiln::simulator {
namespace {

constexpr std::size_t device_alignment = 256;
constexpr int mapping_flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

std::span<std::byte> pages_of(const Allocation& allocation) {
  const std::size_t page = page_size();
  const std::uintptr_t first = allocation.address / page * page;
  const std::uintptr_t last = (allocation.address + allocation.bytes + page - 1) / page * page;
  return {reinterpret_cast<std::byte*>(first), last - first};
}

bool protect(const Allocation& allocation, int protection) {
  const std::span pages = pages_of(allocation);
  return mprotect(pages.data(), pages.size(), protection) == 0;
}

/// Garbage is written at first use, so that memory that is only reserved costs nothing.
void expose(Allocation& allocation) {
  require(protect(allocation, PROT_READ | PROT_WRITE), "mprotect failed", CUDA_ERROR_OUT_OF_MEMORY);
  if (!std::exchange(allocation.has_contents, true)) fill_with_garbage(pages_of(allocation));
}

/// By the end of the guard that follows each.
std::map<std::uintptr_t, Allocation>& allocations() {
  static auto* const all = new std::map<std::uintptr_t, Allocation>;
  return *all;
}

struct Registrations {
  std::deque<Allocation> records;
  std::map<std::uintptr_t, Allocation*> live;
};

Registrations& registrations() {
  static auto* const all = new Registrations;
  return *all;
}

}  // namespace

Allocation& map_allocation(Allocation wanted) {
  if (wanted.kind == Allocation::Kind::registered) {
    wanted.is_exposed = true;
    return *(registrations().live[wanted.address] = &registrations().records.emplace_back(wanted));
  }
  const std::size_t page = page_size();
  const std::size_t offset = page + (wanted.is_on_host() ? 0 : device_alignment);
  const std::size_t span = ((offset + wanted.bytes + page - 1) / page * page) + page;
  void* mapping =
      span < wanted.bytes ? MAP_FAILED : mmap({}, span, PROT_NONE, mapping_flags, -1, 0);
  require(mapping != MAP_FAILED, "the host has no room", CUDA_ERROR_OUT_OF_MEMORY);
  const auto start = reinterpret_cast<std::uintptr_t>(mapping);
  wanted.address = start + offset;
  if (wanted.kind != Allocation::Kind::device) set_exposed(wanted, true);
  return allocations()[start + span] = wanted;
}

void unmap_allocation(Allocation& allocation) {
  allocation.state = Allocation::State::freed;
  if (allocation.kind == Allocation::Kind::registered) {
    registrations().live.erase(allocation.address);
    return;
  }
  const std::span pages = pages_of(allocation);
  require(
      mmap(pages.data(), pages.size(), PROT_NONE, mapping_flags | MAP_FIXED, -1, 0) != MAP_FAILED,
      "mmap failed", CUDA_ERROR_OPERATING_SYSTEM);
}

void set_exposed(Allocation& allocation, bool is_exposed) {
  allocation.is_exposed = is_exposed;
  if (is_exposed) {
    expose(allocation);
  } else {
    protect(allocation, PROT_NONE);
  }
}

Allocation* registration_in(std::uintptr_t address, std::size_t bytes) {
  const auto next = registrations().live.lower_bound(address + bytes);
  if (next == registrations().live.begin()) return nullptr;
  Allocation* last = std::prev(next)->second;
  return last->address + last->bytes > address ? last : nullptr;
}

Allocation* allocation_near(std::uintptr_t address) {
  if (Allocation* registered = registration_in(address, 1)) return registered;
  const auto next = allocations().upper_bound(address);
  if (next == allocations().end()) return nullptr;
  const auto start = reinterpret_cast<std::uintptr_t>(pages_of(next->second).data()) - page_size();
  return address >= start ? &next->second : nullptr;
}

void fill_with_garbage(std::span<std::byte> bytes) {
  static const auto garbage = [] {
    std::array<std::uint32_t, 1024> words{};
    words.fill(0x7FF7A5A5);
    return words;
  }();
  for (std::size_t done = 0; done < bytes.size(); done += sizeof garbage) {
    std::memcpy(&bytes[done], garbage.data(), std::min(sizeof garbage, bytes.size() - done));
  }
}

MemoryWindow::~MemoryWindow() {
  for (const Allocation* allocation : opened_) protect(*allocation, PROT_NONE);
}

void MemoryWindow::open(Allocation& allocation, std::uintptr_t address, std::size_t bytes) {
  require(allocation.state != Allocation::State::freed, "memory is used after it was freed",
          CUDA_ERROR_ILLEGAL_ADDRESS);
  require(allocation.state != Allocation::State::promised,
          "memory is used before its stream has allocated it", CUDA_ERROR_ILLEGAL_ADDRESS);
  if (!allocation.covers(address, bytes)) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "{} bytes at offset {} are outside an allocation of {}", bytes,
         static_cast<std::intptr_t>(address - allocation.address), allocation.bytes);
  }
  if (allocation.is_exposed || std::ranges::count(opened_, &allocation) != 0) return;
  expose(allocation);
  opened_.push_back(&allocation);
}

}  // namespace kiln::simulator
