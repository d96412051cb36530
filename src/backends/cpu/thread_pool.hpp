// Spreads the groups of a launch over threads.
#pragma once

#include <cstdint>

namespace kiln::cpu {

struct Job {
  /// Runs the groups from `begin` to before `end`.
  void (*run)(const void* context, std::int64_t begin, std::int64_t end, void* local_memory);
  const void* context;
  std::int64_t groups;
  std::int64_t local_bytes;
};

/// Runs a job on the calling thread. Throws `OutOfMemory` if there is no room for its local memory.
void run_serially(const Job& job);

/// The same, with up to `threads - 1` of the process's workers; with none while they are busy with
/// another thread's job. They are started by the first call, and again after a fork.
void run_in_parallel(const Job& job, int threads);

}  // namespace kiln::cpu
