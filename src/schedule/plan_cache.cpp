// Two caches: of plans, which know every extent, and of the kernels that many plans share.
#include "schedule/plan_cache.hpp"

#include <mutex>

#include "core/gate.hpp"
#include "core/lru_cache.hpp"
#include "runtime/activity.hpp"
#include "runtime/digest.hpp"

namespace kiln::schedule {
namespace {

constexpr std::size_t plan_capacity = 1024;
constexpr std::size_t program_capacity = 1024;

struct Key {
  runtime::Digest digest;
  const runtime::Device* device = nullptr;
  int variant = 0;

  friend bool operator==(const Key&, const Key&) = default;
};

struct KeyHash {
  std::size_t operator()(const Key& key) const { return key.digest.low; }
};

template <class T>
class SharedCache {
 public:
  explicit SharedCache(std::size_t capacity) : entries_(capacity) {}

  std::shared_ptr<const T> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto* found = entries_.find(key);
    return found != nullptr ? *found : nullptr;
  }

  void insert(const Key& key, std::shared_ptr<const T> value) {
    // Unloading a kernel may wait for its device, so what is evicted outlives the lock.
    std::optional<std::shared_ptr<const T>> evicted;
    const std::lock_guard lock(mutex_);
    evicted = entries_.insert(key, std::move(value));
  }

 private:
  gate::Mutex mutex_;
  LruCache<Key, std::shared_ptr<const T>, KeyHash> entries_;
};

struct Caches {
  SharedCache<Executable> plans{plan_capacity};
  SharedCache<runtime::Program> programs{program_capacity};
};

/// Never destroyed: static arrays may be evaluated while the process ends.
Caches& caches() {
  return gate::made_once([] { return new Caches; });
}

std::shared_ptr<const runtime::Program> program_for(const MappedKernel& mapped,
                                                    runtime::Device& device, Miss& miss) {
  const auto& [kernel, shape] = mapped;
  const std::string_view shape_bytes(reinterpret_cast<const char*>(&shape), sizeof shape);
  static_assert(std::has_unique_object_representations_v<codegen::GroupShape>);
  const Key key{runtime::digest_of({to_string(kernel), shape_bytes}), &device};
  std::shared_ptr<const runtime::Program> program = caches().programs.find(key);
  if (program) {
    device.count_cache_hits(1);
  } else {
    const runtime::ActivitySpan span({"plan", "build kernel", device.id()});
    program = device.program(codegen::emit(kernel, shape, device.target()));
    caches().programs.insert(key, program);
    miss = Miss::kernel;
  }
  return program;
}

}  // namespace

std::shared_ptr<const runtime::Program> find_program(const MappedKernel& mapped,
                                                     runtime::Device& device) {
  Miss miss = Miss::none;
  return program_for(mapped, device, miss);
}

Lookup find_executable(const Description& description, runtime::Device& device, Grain grain) {
  const std::span<const std::int64_t> words = description.words();
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const Key plan_key{runtime::digest_of({bytes}), &device, static_cast<int>(grain)};
  if (auto known = caches().plans.find(plan_key)) {
    device.count_cache_hits(std::ssize(known->programs));
    return {std::move(known)};
  }

  const runtime::ActivitySpan span({"plan", "plan", device.id()});
  Schedule schedule = make_schedule(description, device.target(), grain);
  auto executable = std::make_shared<Executable>(Executable{std::move(schedule.plan)});
  Miss miss = Miss::plan;
  for (const MappedKernel& mapped : schedule.kernels)
    executable->programs.push_back(program_for(mapped, device, miss));
  caches().plans.insert(plan_key, executable);
  return {std::move(executable), miss};
}

}  // namespace kiln::schedule
