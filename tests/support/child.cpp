// The child's answer comes back through a pipe.
#include "support/child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "core/format.hpp"

namespace kiln::test {
namespace {

std::string answer_of(const std::function<std::string()>& function) {
  try {
    return function();
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

std::string in_child(const std::function<std::string()>& function, bool exits, int seconds) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    alarm(seconds);
    const std::string answer = answer_of(function);
    const int status = write(ends[1], answer.data(), answer.size()) == std::ssize(answer) ? 0 : 1;
    exits ? std::exit(status) : std::_Exit(status);
  }
  close(ends[1]);
  std::string answer;
  std::array<char, 4096> part{};
  for (ssize_t count = 0; (count = read(ends[0], part.data(), part.size())) > 0;)
    answer.append(part.data(), count);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0) return answer;
  if (WIFEXITED(status)) return fmt::format("it exits with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) return "it hangs";
  return fmt::format("it dies of: {}", strsignal(WTERMSIG(status)));
}

}  // namespace kiln::test
