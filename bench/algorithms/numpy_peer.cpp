// Starts numpy_peer.py, and hands it arrays through a temporary folder.
#include "numpy_peer.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "kiln/io.hpp"

namespace bench {

NumPyPeer::NumPyPeer() {
  std::string pattern = std::filesystem::temp_directory_path() / "kiln-bench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), pattern);
  folder_ = pattern;
  version_ = run({});
  if (version_.starts_with("1.")) version_.clear();
}

NumPyPeer::~NumPyPeer() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

double NumPyPeer::best_time(const std::string& operation,
                            const std::vector<kiln::AnyArray>& operands, int repeats) const {
  std::vector<std::string> arguments{operation, std::to_string(repeats)};
  for (const kiln::AnyArray& operand : operands) {
    arguments.push_back(folder_ / (std::to_string(arguments.size()) + ".npy"));
    kiln::save(arguments.back(), operand);
  }
  const std::string time = run(std::move(arguments));
  if (time.empty()) throw std::runtime_error("NumPy failed to time " + operation);
  return std::stod(time);
}

std::string NumPyPeer::run(std::vector<std::string> arguments) const {
  const char* chosen = std::getenv("KILN_BENCH_PYTHON");
  const bool is_chosen = chosen != nullptr && *chosen != '\0';
  arguments.insert(arguments.begin(), {is_chosen ? chosen : "python3", KILN_NUMPY_PEER});
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  const std::filesystem::path output = folder_ / "output";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  // That NumPy is missing needs no traceback.
  if (version_.empty()) posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child || status != 0) return {};
  std::string word;
  std::ifstream(output) >> word;
  return word;
}

}  // namespace bench
