// Finds a device's kernels in memory or on disk, and compiles each missing one once.
#include "runtime/kernel_cache.hpp"

#include <atomic>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "core/format.hpp"
#include "runtime/activity.hpp"

namespace kiln::runtime {
namespace {

constinit std::atomic<bool> compilers_have_ended = false;

/// A compiler makes static objects as it is loaded and as it works, and those die before a user's
/// older ones. Exit handlers run newest first, so this one precedes all that exist by now.
void watch_for_exit() {
  std::atexit([] { compilers_have_ended = true; });
}

Digest key_of(const codegen::Source& source, const backend::Description& device) {
  const std::string geometry =
      fmt::format("{} {} {}", source.buffer_count, source.local_bytes, source.group_size);
  const std::string scalars(source.scalar_bytes.begin(), source.scalar_bytes.end());
  return digest_of({device.compiler, source.text, source.native_entry, geometry, scalars});
}

/// The digits start the name of its file in the disk cache.
std::string name_of(const codegen::Source& source, Digest key) {
  return fmt::format("{}{} #{:06x}", source.name, source.native_entry, key.high >> 40);
}

}  // namespace

/// Keeps other threads that want a kernel waiting. If it ends in failure, one of them tries next.
class KernelCache::Claim {
 public:
  /// Needs the cache's lock, which the destructor takes for itself.
  Claim(KernelCache& cache, Digest key) : cache_(cache), key_(key) { cache.claimed_.insert(key); }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    watch_for_exit();
    const std::scoped_lock lock(cache_.mutex_);
    cache_.claimed_.erase(key_);
    cache_.claim_ended_.notify_all();
  }

 private:
  KernelCache& cache_;
  Digest key_;
};

KernelCache::KernelCache(backend::Device& driver, DiskCache disk, std::size_t capacity)
    : driver_(driver), disk_(std::move(disk)), programs_(capacity) {
  watch_for_exit();
}

std::shared_ptr<const Program> KernelCache::get(const codegen::Source& source) {
  const std::size_t arguments = source.buffer_count + source.scalar_bytes.size();
  if (arguments > backend::max_arguments) {
    fail<DeviceError>("compile: a kernel takes {} arguments, and the limit is {}", arguments,
                      backend::max_arguments);
  }
  const Digest key = key_of(source, driver_.description());

  std::unique_lock lock(mutex_);
  claim_ended_.wait(lock, [&] { return !claimed_.contains(key); });
  if (const auto* found = programs_.find(key)) {
    ++hits_;
    return *found;
  }
  if (compilers_have_ended) {
    fail<DeviceError>(
        "compile: the process is exiting, and the compiler has shut down; evaluate arrays before "
        "main returns");
  }
  const Claim claim(*this, key);
  lock.unlock();

  auto kernel = load(key, source);
  if (!kernel) kernel = compile(key, source);
  auto program =
      std::make_shared<const Program>(driver_, source, std::move(kernel), name_of(source, key));
  insert(key, program);
  return program;
}

std::unique_ptr<backend::Kernel> KernelCache::load(Digest key, const codegen::Source& source) {
  const auto binary = disk_.load(key);
  if (!binary) return nullptr;
  const std::string name = name_of(source, key);
  const ActivitySpan span({.category = "load", .name = name, .bytes = std::ssize(*binary)});
  try {
    auto kernel = driver_.load(source, *binary);
    ++hits_;
    return kernel;
  } catch (const DeviceError&) {
    return nullptr;  // A driver may refuse even its own binary; the source still serves.
  }
}

std::unique_ptr<backend::Kernel> KernelCache::compile(Digest key, const codegen::Source& source) {
  const std::string name = name_of(source, key);
  const ActivitySpan span({.category = "compile", .name = name, .bytes = std::ssize(source.text)});
  // Some drivers work hard to produce a binary, so ask only for one that can be kept.
  std::string binary;
  auto kernel = driver_.compile(source, disk_.obstacle() ? nullptr : &binary);
  ++compilations_;
  if (!binary.empty()) disk_.store(key, binary);
  return kernel;
}

void KernelCache::insert(Digest key, std::shared_ptr<const Program> program) {
  // Declared before the lock, so that evicted code is unloaded outside it.
  std::optional<std::shared_ptr<const Program>> evicted;
  const std::scoped_lock lock(mutex_);
  evicted = programs_.insert(key, std::move(program));
}

}  // namespace kiln::runtime
