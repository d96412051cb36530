// Two caches: of plans, which know every extent, and of the kernels that many plans share.
#include "schedule/plan_cache.hpp"

#include "core/gate.hpp"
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

std::shared_ptr<const runtime::Program> program_for(const MappedKernel& mapped,
                                                    runtime::Device& device, Miss& miss) {
  const auto& [kernel, shape] = mapped;
  const std::string_view shape_bytes(reinterpret_cast<const char*>(&shape), sizeof shape);
  static_assert(std::has_unique_object_representations_v<codegen::GroupShape>);
  const CacheKey key{runtime::digest_of({to_string(kernel), shape_bytes}), &device};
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
  const CacheKey plan_key{runtime::digest_of({bytes_of(description.words())}), &device,
                          static_cast<int>(grain)};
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
