// Finds or traces the variant that a launch needs, and queues it.
#include "trace/kernel.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "codegen/emit.hpp"
#include "core/format.hpp"
#include "core/gate.hpp"
#include "schedule/plan_cache.hpp"
#include "schedule/shared_cache.hpp"
#include "trace/lowering.hpp"

namespace kiln::trace {
namespace {

constexpr std::size_t variant_capacity = 256;
// A CPU has no limits of its own. These are generous, and catch what no GPU could run.
constexpr int cpu_group_size = 4096;
constexpr std::int64_t cpu_local_bytes = std::int64_t{16} << 20;
constexpr std::int64_t item_bytes_limit = std::int64_t{64} << 10;

/// A launch's two sizes, with as many axes each.
struct Grid {
  Shape groups;
  Shape group_size;
  std::int64_t group_count = 1;
  int items = 1;
  bool is_checked = false;
};

bool checks_every_launch() {
  return gate::made_once([] {
    const char* setting = std::getenv("KILN_CHECKED");
    return new bool(setting != nullptr && *setting != '\0' && std::string_view(setting) != "0");
  });
}

/// The product, or -1 if it overflows.
std::int64_t product(const Shape& counts, std::int64_t factor = 1) {
  if (std::ranges::count(counts, 0) > 0) return 0;
  for (const std::int64_t count : counts) {
    if (__builtin_mul_overflow(factor, count, &factor)) return -1;
  }
  return factor;
}

Grid checked_grid(std::string_view name, const Launch& launch, const runtime::Device& device) {
  Grid grid{launch.groups.counts(), launch.group_size.counts()};
  const std::size_t axes = std::max(grid.groups.size(), grid.group_size.size());
  if (grid.groups.empty() || grid.group_size.empty() || axes > grid_axis_limit) {
    fail<ValueError>("{}: groups and group_size take one to three counts each, not {} and {}", name,
                     grid.groups, grid.group_size);
  }
  if (std::ranges::min(grid.groups) < 0 || std::ranges::min(grid.group_size) < 1) {
    fail<ValueError>("{}: cannot launch {} groups of size {}", name, grid.groups, grid.group_size);
  }
  const std::int64_t items = product(grid.group_size);
  if (items < 0 || items > group_size_limit(device)) {
    fail<ValueError>("{}: a group of size {} is over the limit of {}, {} items; use more groups",
                     name, grid.group_size, device.id(), group_size_limit(device));
  }
  if (product(grid.groups, items) < 0) {
    fail<ValueError>("{}: {} groups of size {} are too many", name, grid.groups, grid.group_size);
  }
  while (grid.groups.size() < axes) grid.groups.push_back(1);
  while (grid.group_size.size() < axes) grid.group_size.push_back(1);
  grid.group_count = product(grid.groups);
  grid.items = static_cast<int>(items);
  grid.is_checked = launch.checked || checks_every_launch();
  return grid;
}

struct Variant {
  std::int64_t local_bytes = 0;
  /// Null if the local memory is over the limit.
  std::shared_ptr<const runtime::Program> program;
  double group_work = 0;
  /// The inputs that the program takes: the arguments', then the counts of groups, then these.
  std::vector<Binding> bindings;
  std::vector<Constant> own_inputs;
  std::vector<graph::Handle> tables;
  bool reports_faults = false;
  std::vector<ArrayName> array_names;
};

/// Stops counting where no device could follow.
std::int64_t bytes_in(ir::Space space, const Tape& tape) {
  constexpr std::int64_t ceiling = std::int64_t{1} << 60;
  std::int64_t bytes = 0;
  for (const ir::Buffer& buffer : tape.buffers) {
    if (buffer.space == space) bytes = std::min(bytes + std::min(buffer.bytes, ceiling), ceiling);
  }
  return bytes;
}

void check_room(const Tape& tape, const ir::Signature& signature, const runtime::Device& device) {
  const auto buffers = std::ranges::count(signature.buffers, ir::Space::global, &ir::Buffer::space);
  // A buffer may take an address and an offset.
  const std::int64_t words = 2 * buffers + std::ssize(signature.scalars);
  const auto room =
      std::min<std::int64_t>(device.target().argument_bytes / 8, backend::max_arguments);
  if (words > room) {
    fail<ValueError>("{}: its arguments take {} words, and {} allows {}; put some in an array",
                     tape.operation(), words, device.id(), room);
  }
  if (bytes_in(ir::Space::item, tape) > item_bytes_limit) {
    fail<ValueError>("{}: private arrays take {} bytes, and the limit is {}", tape.operation(),
                     bytes_in(ir::Space::item, tape), item_bytes_limit);
  }
}

Variant make_variant(std::string_view name, const Grid& grid, const Arguments& arguments,
                     const Kernel::Body& body) {
  runtime::Device& device = arguments.device();
  Tape tape(name);
  tape.grid = {&device.target(), grid.group_size, {}, grid.is_checked};
  const std::vector<Traced> parameters = arguments.declare();
  for (const std::int64_t count : grid.groups)
    tape.grid.group_counts.push_back(input(Constant::of(count)).traced());
  const std::ptrdiff_t given_inputs = std::ssize(tape.inputs);
  body(parameters);
  tape.finish();

  Variant variant{.local_bytes = bytes_in(ir::Space::local, tape)};
  // Spare room must not crowd out what group operations add.
  const std::int64_t limit = local_memory_limit(device);
  if (variant.local_bytes > (arguments.is_rounded() ? limit / 4 * 3 : limit)) return variant;
  Lowered lowered = lower(tape);
  check_room(tape, lowered.kernel.signature, device);
  variant.reports_faults = lowered.kernel.signature.buffers.size() > tape.buffers.size();
  const schedule::MappedKernel mapped{std::move(lowered.kernel), {.items = grid.items}};
  variant.program = schedule::find_program(mapped, device);
  variant.group_work = codegen::work_per_group(mapped.kernel, mapped.shape);
  variant.bindings = std::move(lowered.bindings);
  variant.own_inputs.assign(tape.inputs.begin() + given_inputs, tape.inputs.end());
  variant.tables = std::move(tape.tables);
  variant.array_names = tape.array_names();
  return variant;
}

std::vector<std::uint64_t> scalars_for(const Variant& variant, const Grid& grid,
                                       std::span<const std::uint64_t> given) {
  std::vector<std::uint64_t> scalars;
  scalars.reserve(variant.bindings.size());
  for (const Binding binding : variant.bindings) {
    const std::size_t position = binding.position;
    if (position < given.size()) {
      scalars.push_back(given[position]);
    } else if (const std::size_t later = position - given.size(); later < grid.groups.size()) {
      scalars.push_back(grid.groups[later]);
    } else {
      scalars.push_back(variant.own_inputs[later - grid.groups.size()].words[0]);
    }
  }
  return scalars;
}

void run(std::string_view name, const Variant& variant, const Grid& grid,
         const Arguments& arguments) {
  std::vector<graph::Use> uses = arguments.uses();
  const std::size_t array_count = uses.size();
  for (const graph::Handle& table : variant.tables) {
    arguments.check_table(table);
    uses.push_back({&table, false});
  }
  std::array<std::int64_t, 2> report{};
  graph::Handle reported;
  if (variant.reports_faults) {
    reported = graph::upload(report.data(), DType::int64, {report.size()}, arguments.device());
    uses.push_back({&reported, true});
  }
  if (uses.empty()) return;

  const std::vector<std::uint64_t> scalars = scalars_for(variant, grid, arguments.inputs());
  const double work = variant.group_work * static_cast<double>(grid.group_count);
  const auto queue = [&](runtime::Stream& stream, std::span<const runtime::BufferArgument> all) {
    std::vector<runtime::BufferArgument> buffers;
    buffers.reserve(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i >= array_count || arguments.has_own_buffer(i)) buffers.push_back(all[i]);
    }
    stream.launch(*variant.program, {grid.group_count, work >= codegen::threading_work}, buffers,
                  scalars);
  };
  graph::access(uses, std::cref(queue));

  if (reported) graph::download(reported, report.data());
  if (report[1] == 0) return;
  ArrayName array = variant.array_names[faulty_view(report[1])];
  if (array.kind == argument_kind) array.shape = arguments.shape_of(array.number);
  fail_out_of_range(name, report[1], array);
}

schedule::CacheKey key_of(const Grid& grid, const Arguments& arguments) {
  return {runtime::digest_of(
              {schedule::bytes_of(grid.group_size), schedule::bytes_of(arguments.key())}),
          &arguments.device(), grid.is_checked ? 1 : 0};
}

}  // namespace

struct Kernel::Variants {
  schedule::SharedCache<Variant> cache{variant_capacity};
};

Kernel::Kernel(std::string name)
    : name_(std::move(name)), variants_(std::make_unique<Variants>()) {}

Kernel::~Kernel() = default;

void Kernel::launch(const Launch& launch, std::span<const Argument> given, const Body& body) const {
  for (const bool rounds_up : {true, false}) {
    const Arguments arguments(name_, given, rounds_up);
    runtime::Device& device = arguments.device();
    const Grid grid = checked_grid(name_, launch, device);
    if (grid.group_count == 0) return;
    const schedule::CacheKey key = key_of(grid, arguments);
    std::shared_ptr<const Variant> variant = variants_->cache.find(key);
    const bool is_new = !variant;
    if (is_new) {
      // No lock is held, since a body may launch kernels. Two threads may then both trace.
      variant = std::make_shared<const Variant>(make_variant(name_, grid, arguments, body));
      variants_->cache.insert(key, variant);
    }
    if (variant->program) {
      if (!is_new) device.count_cache_hits(1);
      return run(name_, *variant, grid, arguments);
    }
    if (!rounds_up) {
      fail<DeviceError>(
          "{}: a group needs {} bytes of local memory, over the limit of {}, {} bytes", name_,
          variant->local_bytes, device.id(), local_memory_limit(device));
    }
  }
}

int group_size_limit(const runtime::Device& device) {
  return device.target().is_cpu() ? cpu_group_size
                                  : static_cast<int>(device.description().limits.group_size);
}

std::int64_t local_memory_limit(const runtime::Device& device) {
  return device.target().is_cpu() ? cpu_local_bytes : device.target().local_bytes;
}

}  // namespace kiln::trace
