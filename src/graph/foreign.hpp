// Storages that outside code knows: those over its memory, and those whose addresses it was given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "graph/graph.hpp"
#include "runtime/foreign.hpp"

namespace kiln::graph {

/// What `runtime::wrap` or `runtime::wrap_host` gave, and the terms on which it is used.
struct Foreign {
  runtime::Position start;  ///< Of the lowest element.
  Memory kind = Memory::device;
  Access access = Access::read_write;
  bool is_constant = false;  ///< Not even a copy may write it.
  bool has_deleter = false;
  const void* handle = nullptr;  ///< The `cl_mem`, if it has no address.
};

/// An array over foreign memory. The layout has elements, of which the lowest is at offset 0.
Handle adopt(Foreign memory, const Layout& layout);

/// Whether `adopt` made its storage.
bool is_foreign(const Handle& array) noexcept;

/// Whether it is foreign, or its address has been given out.
bool is_exposed(const Handle& array);

/// Ends the last handle to foreign memory. Then nothing is left to read it, and its
/// deleter has run.
void release_foreign(Node& storage) noexcept;

/// The start of the storage as kernels see it; null if it is empty. It is in memory, and the call
/// does not wait.
std::byte* expose(std::string_view operation, const Handle& array);

/// The start of the storage as the host sees it, after `synchronize`; null if it is empty.
std::byte* expose_to_host(std::string_view operation, const Handle& array);

/// To follow outside work that wrote the array. It waits only if another device wraps the same
/// bytes.
void await_other_devices(const Handle& array);

/// A power of two, up to 64, that divides the address from which the array's layout counts. Only
/// for foreign memory is it less than 64.
int start_alignment(const Handle& array);

struct StorageState {
  int handles = 0;
  std::int64_t bytes = 0;
  std::int64_t allocated_bytes = 0;
  bool is_borrowed = false;
  /// Whether it is in the pool's memory, and nothing but the one handle shows it.
  bool is_private = false;
  Access access = Access::read_write;
};

StorageState state_of(const Handle& array);

/// All of the storage that the array shows.
Handle storage_of(const Handle& array);

/// Whether copies may write the elements, which even a `read_only` storage allows.
bool accepts_copies(const Handle& array);

}  // namespace kiln::graph
