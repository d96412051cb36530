// Reports what an evaluation would do, without doing it.
#include <iterator>

#include "core/format.hpp"
#include "graph/evaluation.hpp"
#include "graph/graph.hpp"

namespace kiln::graph {
namespace {

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string traffic(std::int64_t read, std::int64_t written) {
  return fmt::format("{} read, {} written", counted(read, "byte"), written);
}

std::string explain(const schedule::Schedule& schedule, const runtime::Device& device) {
  const std::vector<schedule::Step>& steps = schedule.plan.steps;
  std::int64_t read = 0;
  std::int64_t written = 0;
  std::string kernels;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto& [kernel, shape] = schedule.kernels[i];
    read += steps[i].bytes_read;
    written += steps[i].bytes_written;
    fmt::format_to(std::back_inserter(kernels), "\nkernel {}: {} of {}, {}\n{}", i + 1,
                   counted(steps[i].grid.groups, "group"),
                   shape.items > 0 ? counted(shape.items, "item") : counted(shape.lanes, "lane"),
                   traffic(steps[i].bytes_read, steps[i].bytes_written),
                   codegen::emit(kernel, shape, device.target()).text);
  }
  return fmt::format("{} on {}: {}\n{}", counted(std::ssize(steps), "kernel"), device.id(),
                     traffic(read, written), kernels);
}

}  // namespace

std::string explain(std::span<const Handle* const> arrays) {
  std::string text;
  for (const Nodes& nodes : by_device(arrays)) {
    const runtime::Device& device = *nodes.front()->device;
    Survey survey;
    {
      const Lock lock = lock_graph();
      survey.take({.required = nodes});
    }
    text += explain(survey.entries().empty() ? schedule::Schedule{}
                                             : make_schedule(survey.description(), device.target(),
                                                             schedule::Grain::fused),
                    device);
  }
  return text;
}

}  // namespace kiln::graph
