// Shares out a few long jobs, such as compilations, among threads that last only as long.
#pragma once

#include <cstddef>
#include <functional>

namespace kiln {

/// Calls `job` once with each number below `count`, on up to `threads` threads, of which the caller
/// is one. No job starts after one has thrown, and the lowest number's exception is thrown again.
void run_side_by_side(std::size_t count, int threads, const std::function<void(std::size_t)>& job);

}  // namespace kiln
