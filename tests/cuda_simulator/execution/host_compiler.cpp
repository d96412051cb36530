// Runs GCC on a kernel's source, and loads the result.
#include "execution/host_compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <string_view>

#include "common/failure.hpp"
#include "common/files.hpp"

namespace kiln::simulator {
namespace {

using Words = std::vector<std::string>;

Words split(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

/// The sanitizers only insert calls: hooks.cpp answers them, in place of their own libraries.
std::string options_for(const Image& image) {
  std::string options =
      "-std=c++17 -w -pipe -fPIC -shared -nostdlib -nostdinc -fno-exceptions -fno-math-errno "
      "-fasynchronous-unwind-tables -fno-strict-aliasing -fno-semantic-interposition "
      "-fno-gnu-unique -fstack-clash-protection --param=tsan-instrument-func-entry-exit=0 "
      "-fsanitize=thread,alignment,integer-divide-by-zero,shift-exponent,signed-integer-overflow "
      "-Wl,-Bsymbolic";
  for (const char* access : {"read", "write"}) {
    for (const char* size : {"1", "2", "4", "8", "16", "_range"}) {
      options += fmt::format(",--wrap=__tsan_{}{}", access, size);
    }
  }
  for (const char* check : {"type_mismatch_v1", "divrem_overflow", "shift_out_of_bounds",
                            "add_overflow", "sub_overflow", "mul_overflow", "negate_overflow"}) {
    options += fmt::format(",--wrap=__ubsan_handle_{}", check);
  }
  options += ",--wrap=__tsan_init";
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) options += " -mfma";
#endif
  // GCC contracts only from -O2.
  return options + (image.contracts ? " -O2 -ffp-contract=fast" : " -Og -ffp-contract=off");
}

/// Gives each `extern __shared__ T name[];` the name of the driver's own array.
std::string bind_dynamic_shared(std::string source) {
  constexpr std::string_view keyword = "__shared__";
  for (std::size_t at = 0; (at = source.find(keyword, at)) != std::string::npos; ++at) {
    const std::size_t start = source.find_last_of(";{}\n", at) + 1;
    const std::size_t end = source.find_first_of(";\n", at);
    if (end == std::string::npos) break;
    const std::string_view statement = std::string_view(source).substr(start, end - start);
    if (source[end] != ';' || statement.find("extern") == std::string_view::npos) continue;
    source.insert(end, R"( __asm__("kiln_simulator_dynamic_shared"))");
    source.erase(at, keyword.size());
  }
  return source;
}

bool run(Words command, const std::filesystem::path& log) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0644);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return false;
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

/// Leaves the source beside the library, for whoever debugs a fault.
void build(const std::string& text, const std::string& options,
           const std::filesystem::path& library) {
  const auto source = std::filesystem::path(library).replace_extension(".cpp");
  const std::filesystem::path draft = private_name(library);
  const std::filesystem::path log = private_name(source) += ".log";
  write_file(source, text);
  Words command = split(options);
  command.insert(command.begin(), KILN_HOST_COMPILER);
  command.insert(command.end(), {source, own_folder() / "libcuda.so.1", "-o", draft});
  const bool built = run(command, log);
  const std::string diagnostics = read_file(log).value_or("");
  std::filesystem::remove(log);
  if (!built) {
    fail(CUDA_ERROR_NOT_SUPPORTED, "{} cannot compile {}; does prelude.cuh lack something?\n{}",
         KILN_HOST_COMPILER, source.string(), diagnostics);
  }
  std::filesystem::rename(draft, library);
}

template <class T>
T* symbol(void* library, const std::string& name) {
  return reinterpret_cast<T*>(dlsym(library, name.c_str()));
}

}  // namespace

std::map<std::string, HostKernel> compile_for_host(const Image& image) {
  const auto prelude = read_file(own_folder() / "prelude.cuh");
  require(prelude.has_value(), "prelude.cuh is not beside the driver", CUDA_ERROR_FILE_NOT_FOUND);
  std::string text = *prelude + "#line 1\n" + bind_dynamic_shared(image.source) + "\n";
  for (const auto& [name, threads] : image.kernels) text += fmt::format("KILN_EXPORT({})\n", name);

  const std::string options = options_for(image);
  const std::filesystem::path path = cache_entry(KILN_HOST_COMPILER + options + text, ".so");
  if (!std::filesystem::exists(path)) build(text, options, path);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(CUDA_ERROR_NOT_SUPPORTED, "{}", dlerror());

  const auto* shared = symbol<std::byte*>(library, "kiln_shared_memory");
  std::map<std::string, HostKernel> kernels;
  for (const auto& [name, threads] : image.kernels) {
    HostKernel& kernel = kernels[name];
    kernel = {.run_thread = symbol<void(void* const*)>(library, "kiln_run_" + name),
              .shared_memory = {shared[0], shared[1]},
              .max_threads = threads,
              .synchronizes = image.source.find("_sync") != std::string::npos};
    const auto* size = *symbol<const std::size_t*>(library, "kiln_sizes_" + name);
    for (; *size != 0; ++size) kernel.parameter_sizes.push_back(*size);
  }
  return kernels;
}

}  // namespace kiln::simulator
