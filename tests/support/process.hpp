// Child processes.
#pragma once

#include <string>
#include <vector>

namespace kiln::test {

struct Outcome {
  int status;          ///< The exit status, or 128 and the signal.
  std::string output;  ///< Standard output and error together.
};

/// Runs a command as `env` does: leading words such as "KILN_DEVICE=cpu" add to its environment.
Outcome run_command(const std::vector<std::string>& words);

}  // namespace kiln::test
