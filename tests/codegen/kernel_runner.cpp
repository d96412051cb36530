// Writes the loops that tests share, and takes a kernel through emit, upload, launch and download.
#include "codegen/kernel_runner.hpp"

#include "runtime/registry.hpp"

namespace kiln::codegen {

using ir::Term;
using ir::Value;
using ir::Values;

void KernelWriter::when(Value condition, const std::function<void()>& action) {
  if_(condition, [&] {
    action();
    return Values{};
  });
}

Values KernelWriter::for_each(Term count, int lanes, const Values& initial,
                              const std::function<Values(Term, const Values&)>& body) {
  const Term lane = term(lane_id());
  const Term tail = count - count % lanes;
  Values carried =
      loop(index(0), tail, index(lanes), initial,
           [&](Value base, const Values& values) { return body(base + lane, values); });
  return if_(
      tail + lane < count, [&] { return body(tail + lane, carried); }, [&] { return carried; });
}

void KernelWriter::for_each(Term count, int lanes, const std::function<void(Term)>& body) {
  for_each(count, lanes, {}, [&](Term position, const Values& /*carried*/) {
    body(position);
    return Values{};
  });
}

Target target_of(std::string_view device) {
  return runtime::Registry::instance().find(device).target();
}

void run_kernel(const ir::Kernel& kernel, const KernelRun& run) {
  run_kernel(emit(kernel, run.shape, target_of(run.device)), run);
}

void run_kernel(const Source& source, const KernelRun& run) {
  runtime::Device& device = runtime::Registry::instance().find(run.device);
  runtime::Stream& stream = device.current_stream();
  const auto program = device.program(source);

  std::vector<runtime::BufferPtr> blocks;
  std::vector<runtime::BufferArgument> arguments;
  for (const HostMemory& memory : run.buffers) {
    blocks.push_back(stream.allocate(std::ssize(memory.bytes)));
    stream.upload(*blocks.back(), 0, memory.bytes.data(), std::ssize(memory.bytes));
    arguments.push_back({.buffer = blocks.back().get(), .written = true});
  }
  const std::vector<std::uint64_t> scalars(run.scalars.begin(), run.scalars.end());
  stream.launch(*program, {.groups = run.groups, .threaded = true}, arguments, scalars);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const std::span<std::byte> bytes = run.buffers[i].bytes;
    stream.download(bytes.data(), *blocks[i], 0, std::ssize(bytes));
  }
}

}  // namespace kiln::codegen
