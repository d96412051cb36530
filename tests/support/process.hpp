// Scratch folders and child processes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::test {

/// A new, empty folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status;          ///< The exit status, or 128 and the signal.
  std::string output;  ///< Standard output and error together.
};

/// Runs a command as `env` does: leading words such as "KILN_DEVICE=cpu" add to its environment.
Outcome run_command(const std::vector<std::string>& words);

}  // namespace kiln::test
