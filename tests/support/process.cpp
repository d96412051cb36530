// Child processes.
#include "support/process.hpp"

#include <sys/wait.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace kiln::test {

Outcome run_command(const std::vector<std::string>& words) {
  std::string line = "exec 2>&1 env";
  for (const std::string& word : words) {
    line += " '";
    for (const char letter : word) line += letter == '\'' ? R"('\'')" : std::string(1, letter);
    line += '\'';
  }
  std::FILE* pipe = popen(line.c_str(), "r");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), line);
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
}

}  // namespace kiln::test
