// Runs the programs of examples/, as a user runs them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace kiln::test {

inline std::string example_path(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / KILN_EXAMPLES / name;
}

/// `words` are the program's name and its arguments.
inline Outcome run_on_cpu(std::vector<std::string> words) {
  words.front() = example_path(words.front());
  words.insert(words.begin(), "KILN_DEVICE=cpu");
  return run_command(words);
}

inline double figure_after(const std::string& label, const Outcome& outcome) {
  return std::stod(outcome.output.substr(outcome.output.find(label)).substr(label.size()));
}

}  // namespace kiln::test
