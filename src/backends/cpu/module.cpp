// The CPU backend: one device, whose queues do their work at the call.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "backends/cpu/compiler.hpp"
#include "backends/cpu/host.hpp"
#include "backends/cpu/linker.hpp"
#include "backends/cpu/memory.hpp"
#include "backends/cpu/thread_pool.hpp"
#include "backends/host_fill.hpp"
#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "core/thread_count.hpp"
#include "runtime/backend.hpp"

namespace kiln::cpu {
namespace {

using backend::Location;

std::byte* address_of(Location location) { return location.block->address() + location.offset; }

class BorrowedBlock final : public backend::Block {
 public:
  explicit BorrowedBlock(void* address)
      : Block(address, alignment_of(reinterpret_cast<std::uintptr_t>(address))) {}
};

class OwnedBlock final : public backend::Block {
 public:
  explicit OwnedBlock(std::int64_t bytes) : Block(allocate_block(bytes), 64), bytes_(bytes) {}
  ~OwnedBlock() override {
    if (address() != nullptr) free_block(address(), bytes_);
  }

 private:
  std::int64_t bytes_;
};

/// Work is finished when its call returns, so there is never anything to wait for.
class Event final : public backend::Event {
 public:
  bool has_passed() const override { return true; }
  void synchronize() const override {}
};

class Kernel final : public backend::Kernel {
 public:
  using Function = void (*)(const std::uint64_t* arguments, std::int64_t group, void* local_memory);

  Kernel(Linker::Code code, std::int64_t local_bytes)
      : code_(std::move(code)), local_bytes_(local_bytes) {}

  // NOLINTNEXTLINE(performance-no-int-to-ptr): the linker gives addresses as integers.
  Function function() const { return reinterpret_cast<Function>(code_.entry_point); }
  std::int64_t local_bytes() const { return local_bytes_; }

 private:
  Linker::Code code_;
  std::int64_t local_bytes_;
};

struct Launch {
  Kernel::Function function;
  std::array<std::uint64_t, backend::max_arguments> arguments;

  static void run(const void* context, std::int64_t begin, std::int64_t end, void* local_memory) {
    const auto& launch = *static_cast<const Launch*>(context);
    for (std::int64_t group = begin; group < end; ++group) {
      launch.function(launch.arguments.data(), group, local_memory);
    }
  }
};

// Copies and fills are shared among threads in groups of about this size, if they are large.
constexpr std::int64_t group_bytes = std::int64_t{256} << 10;
constexpr std::int64_t least_threaded = std::int64_t{1} << 20;

struct Copy {
  std::byte* destination;
  const std::byte* source;
  std::int64_t bytes;

  static void run(const void* context, std::int64_t begin, std::int64_t end, void* /*local*/) {
    const auto& copy = *static_cast<const Copy*>(context);
    const std::int64_t first = begin * group_bytes;
    const std::int64_t last = std::min(end * group_bytes, copy.bytes);
    std::memcpy(copy.destination + first, copy.source + first, last - first);
  }
};

struct RowCopy {
  std::byte* destination;
  const std::byte* source;
  backend::Rectangle shape;

  std::int64_t group_rows() const { return divide_up(group_bytes, shape.row_bytes); }

  static void run(const void* context, std::int64_t begin, std::int64_t end, void* /*local*/) {
    const auto& copy = *static_cast<const RowCopy*>(context);
    const std::int64_t last = std::min(end * copy.group_rows(), copy.shape.rows);
    for (std::int64_t row = begin * copy.group_rows(); row < last; ++row) {
      std::memcpy(copy.destination + (row * copy.shape.destination_pitch),
                  copy.source + (row * copy.shape.source_pitch), copy.shape.row_bytes);
    }
  }
};

struct Fill {
  std::byte* destination;
  std::span<const std::byte> pattern;
  std::int64_t bytes;

  static void run(const void* context, std::int64_t begin, std::int64_t end, void* /*local*/) {
    const auto& fill = *static_cast<const Fill*>(context);
    const std::int64_t first = begin * group_bytes;
    const std::int64_t last = std::min(end * group_bytes, fill.bytes);
    backend::fill_on_host(fill.destination + first, fill.pattern, last - first);
  }
};

class Queue final : public backend::Queue {
 public:
  explicit Queue(int threads) : threads_(threads) {}

  void upload(Location destination, const void* source, std::int64_t bytes) override {
    transfer({address_of(destination), static_cast<const std::byte*>(source), bytes});
  }
  void download(void* destination, Location source, std::int64_t bytes) override {
    transfer({static_cast<std::byte*>(destination), address_of(source), bytes});
  }
  void copy(Location destination, Location source, std::int64_t bytes) override {
    transfer({address_of(destination), address_of(source), bytes});
  }

  void upload_rows(Location destination, const void* source,
                   const backend::Rectangle& shape) override {
    transfer_rows({address_of(destination), static_cast<const std::byte*>(source), shape});
  }
  void download_rows(void* destination, Location source, const backend::Rectangle& shape) override {
    transfer_rows({static_cast<std::byte*>(destination), address_of(source), shape});
  }
  void copy_rows(Location destination, Location source, const backend::Rectangle& shape) override {
    transfer_rows({address_of(destination), address_of(source), shape});
  }

  void fill(Location destination, std::span<const std::byte> pattern, std::int64_t bytes) override {
    const Fill job{address_of(destination), pattern, bytes};
    run({Fill::run, &job, divide_up(bytes, group_bytes), 0}, bytes >= least_threaded);
  }

  void launch(const backend::Kernel& loaded, codegen::Grid grid, std::span<const Location> buffers,
              std::span<const std::uint64_t> scalars) override {
    const auto& kernel = static_cast<const Kernel&>(loaded);
    Launch launch;
    launch.function = kernel.function();
    std::uint64_t* word = launch.arguments.data();
    for (const Location& buffer : buffers) {
      *word++ = reinterpret_cast<std::uintptr_t>(buffer.block->address()) + buffer.offset;
    }
    std::ranges::copy(scalars, word);
    run({Launch::run, &launch, grid.groups, kernel.local_bytes()}, grid.threaded);
  }

  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(); }
  void wait(const backend::Event& /*event*/) override {}
  void synchronize() override {}

 private:
  void transfer(const Copy& copy) const {
    run({Copy::run, &copy, divide_up(copy.bytes, group_bytes), 0}, copy.bytes >= least_threaded);
  }

  void transfer_rows(const RowCopy& copy) const {
    run({RowCopy::run, &copy, divide_up(copy.shape.rows, copy.group_rows()), 0},
        copy.shape.rows * copy.shape.row_bytes >= least_threaded);
  }

  void run(const Job& job, bool threaded) const {
    if (threaded) {
      run_in_parallel(job, threads_);
    } else {
      run_serially(job);
    }
  }

  int threads_;
};

class Device final : public backend::Device {
 public:
  Device(const Processor& processor, int threads) : compiler_(processor), threads_(threads) {
    const std::string name = processor_name();
    description_ = {.name = name.empty() ? processor.model : name,
                    .target = {.dialect = codegen::Dialect::llvm,
                               .argument_bytes = sizeof(Launch::arguments),
                               .vector_bytes = processor.vector_bytes(),
                               .has_fma = processor.has_fma(),
                               .cache_bytes = cache_bytes()},
                    .is_immediate = true,
                    .has_unified_memory = true,
                    .has_addresses = true,
                    .reaches_host_memory = true,
                    .widest_fill = backend::widest_host_fill,
                    .memory_bytes = memory_bytes(),
                    .compiler = compiler_.identity()};
  }

  const backend::Description& description() const override { return description_; }

  std::unique_ptr<backend::Block> allocate(std::int64_t bytes, backend::Kind /*kind*/) override {
    auto block = std::make_unique<OwnedBlock>(bytes);
    if (block->address() == nullptr) return nullptr;
    return block;
  }

  std::optional<backend::Allocation> identify(const void* /*address*/) override {
    return backend::Allocation{};
  }
  std::unique_ptr<backend::Block> adopt(void* address, std::int64_t /*bytes*/) override {
    return std::make_unique<BorrowedBlock>(address);
  }
  std::unique_ptr<backend::Block> share(void* host, std::int64_t /*bytes*/,
                                        bool /*is_writable*/) override {
    return std::make_unique<BorrowedBlock>(host);
  }

  std::unique_ptr<backend::Kernel> compile(const codegen::Source& source,
                                           std::string* binary) override {
    if (!source.native_entry.empty()) lacks("native source");
    std::string object = compiler_.compile(source.text);
    auto kernel = load(source, object);
    if (binary != nullptr) *binary = std::move(object);
    return kernel;
  }

  std::unique_ptr<backend::Kernel> load(const codegen::Source& source,
                                        std::string_view binary) override {
    return std::make_unique<Kernel>(linker_.load(binary, codegen::entry_point), source.local_bytes);
  }

  std::unique_ptr<backend::Queue> create_queue() override {
    return std::make_unique<Queue>(threads_);
  }

 private:
  Compiler compiler_;
  Linker linker_;
  int threads_;
  backend::Description description_;
};

backend::Backend open() {
  const int threads = thread_count();
  const Processor processor = Processor::host();
  backend::Backend result;
  result.detail =
      fmt::format("{} for {}, {}-bit vectors, {} thread{}", llvm_version(), processor.model,
                  processor.vector_bytes() * 8, threads, threads == 1 ? "" : "s");
  result.devices.push_back(std::make_unique<Device>(processor, threads));
  return result;
}

}  // namespace
}  // namespace kiln::cpu

extern "C" KILN_API const kiln::backend::Module kiln_backend_module{kiln::backend::abi,
                                                                    kiln::cpu::open};
