// Compiles, uploads, launches and downloads through the runtime.
#include "codegen/opencl_launch.hpp"

#include <map>

#include "kiln/device.hpp"
#include "runtime/device.hpp"

namespace kiln::codegen {
namespace {

constexpr const char* device_id = "opencl:0";

}  // namespace

Target OpenClTest::target() { return device(device_id).internal().target(); }

void OpenClTest::launch(const Mapping& mapping, const std::vector<Memory>& buffers,
                        const std::vector<std::int64_t>& scalars) {
  runtime::Device& gpu = device(device_id).internal();
  runtime::Stream& stream = gpu.current_stream();

  std::map<std::byte*, runtime::BufferPtr> blocks;
  std::vector<runtime::BufferArgument> arguments;
  for (const Memory& memory : buffers) {
    runtime::BufferPtr& block = blocks[memory.bytes.data()];
    if (!block) {
      block = stream.allocate(std::ssize(memory.bytes));
      stream.upload(*block, 0, memory.bytes.data(), std::ssize(memory.bytes));
    }
    arguments.push_back(
        {block.get(), 0, mapping.kernel.signature.buffers[arguments.size()].written});
  }
  std::vector<std::uint64_t> words(scalars.begin(), scalars.end());
  words.insert(words.end(), mapping.added_scalars.begin(), mapping.added_scalars.end());

  const auto program = gpu.program(emit(mapping.kernel, mapping.shape, gpu.target()));
  stream.launch(*program, mapping.grid, arguments, words);
  for (const Memory& memory : buffers) {
    stream.download(memory.bytes.data(), *blocks[memory.bytes.data()], 0, std::ssize(memory.bytes));
  }
}

}  // namespace kiln::codegen
