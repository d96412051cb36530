// Finds a device's kernels in memory or on disk, and compiles each missing one once.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>

#include "codegen/source.hpp"
#include "core/lru_cache.hpp"
#include "runtime/backend.hpp"
#include "runtime/digest.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/program.hpp"

namespace kiln::runtime {

/// Safe from any thread. Different kernels compile in parallel.
class KernelCache {
 public:
  static constexpr std::size_t default_capacity = 1024;

  /// Holds on to the `capacity` programs that were asked for most recently.
  KernelCache(backend::Device& driver, DiskCache disk, std::size_t capacity = default_capacity);

  std::shared_ptr<const Program> get(const codegen::Source& source);

  void count_hits(std::int64_t count) { hits_.fetch_add(count, std::memory_order_relaxed); }
  std::int64_t hits() const { return hits_.load(std::memory_order_relaxed); }
  std::int64_t compilations() const { return compilations_.load(std::memory_order_relaxed); }

 private:
  struct DigestHash {
    std::size_t operator()(Digest digest) const { return digest.low; }
  };
  class Claim;

  std::unique_ptr<backend::Kernel> load(Digest key, const codegen::Source& source);
  std::unique_ptr<backend::Kernel> compile(Digest key, const codegen::Source& source);
  void insert(Digest key, std::shared_ptr<const Program> program);

  backend::Device& driver_;
  DiskCache disk_;
  std::atomic<std::int64_t> hits_ = 0;
  std::atomic<std::int64_t> compilations_ = 0;

  std::mutex mutex_;
  LruCache<Digest, std::shared_ptr<const Program>, DigestHash> programs_;
  std::set<Digest> claimed_;  ///< Being loaded or compiled by some thread.
  std::condition_variable claim_ended_;
};

}  // namespace kiln::runtime
