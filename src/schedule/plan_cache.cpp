// Two caches: of plans, which know every extent, and of the kernels that many plans share.
#include "schedule/plan_cache.hpp"

#include <utility>
#include <vector>

#include "core/gate.hpp"
#include "core/side_by_side.hpp"
#include "core/thread_count.hpp"
#include "runtime/activity.hpp"
#include "schedule/shared_cache.hpp"

namespace kiln::schedule {
namespace {

constexpr std::size_t plan_capacity = 1024;
constexpr std::size_t program_capacity = 1024;

struct Caches {
  SharedCache<Executable> plans{plan_capacity};
  SharedCache<runtime::Program> programs{program_capacity};
};

/// Never destroyed: static arrays may be evaluated while the process ends.
Caches& caches() {
  return gate::made_once([] { return new Caches; });
}

using SharedProgram = std::shared_ptr<const runtime::Program>;

CacheKey key_of(const MappedKernel& mapped, const runtime::Device& device) {
  const auto& [kernel, shape] = mapped;
  const std::string_view shape_bytes(reinterpret_cast<const char*>(&shape), sizeof shape);
  static_assert(std::has_unique_object_representations_v<codegen::GroupShape>);
  return {runtime::digest_of({to_string(kernel), shape_bytes}), &device};
}

/// Null if it has to be built.
SharedProgram known_program(const CacheKey& key, runtime::Device& device) {
  SharedProgram program = caches().programs.find(key);
  if (program) device.count_cache_hits(1);
  return program;
}

SharedProgram build_program(const MappedKernel& mapped, const CacheKey& key,
                            runtime::Device& device) {
  const runtime::ActivitySpan span({"plan", "build kernel", device.id()});
  const auto& [kernel, shape] = mapped;
  SharedProgram program = device.program(codegen::emit(kernel, shape, device.target()));
  caches().programs.insert(key, program);
  return program;
}

}  // namespace

SharedProgram find_program(const MappedKernel& mapped, runtime::Device& device) {
  const CacheKey key = key_of(mapped, device);
  const SharedProgram known = known_program(key, device);
  return known ? known : build_program(mapped, key, device);
}

Lookup find_executable(const Description& description, runtime::Device& device, Grain grain) {
  const CacheKey plan_key{runtime::digest_of({bytes_of(description.words())}), &device,
                          static_cast<int>(grain)};
  if (auto known = caches().plans.find(plan_key)) {
    device.count_cache_hits(std::ssize(known->programs));
    return {std::move(known)};
  }

  const runtime::ActivitySpan span({"plan", "plan", device.id()});
  Schedule schedule = make_schedule(description, device.target(), grain);
  auto executable = std::make_shared<Executable>(Executable{std::move(schedule.plan)});
  std::vector<std::pair<std::size_t, CacheKey>> missing;
  for (const MappedKernel& mapped : schedule.kernels) {
    const CacheKey key = key_of(mapped, device);
    executable->programs.push_back(known_program(key, device));
    if (!executable->programs.back()) missing.emplace_back(executable->programs.size() - 1, key);
  }
  run_side_by_side(missing.size(), missing.size() > 1 ? thread_count() : 1, [&](std::size_t job) {
    const auto& [step, key] = missing[job];
    executable->programs[step] = build_program(schedule.kernels[step], key, device);
  });
  caches().plans.insert(plan_key, executable);
  return {std::move(executable), missing.empty() ? Miss::plan : Miss::kernel};
}

}  // namespace kiln::schedule
