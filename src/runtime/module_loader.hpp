// Finds and loads the shared objects that hold backends.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/backend.hpp"

namespace kiln::runtime {

/// `kiln` and `../lib/kiln`, beside the library or program that contains this code.
std::vector<std::string> module_directories();

/// Loads the first `<name>.so` among the directories, for good, and opens its backend. Throws,
/// saying why, if the module is absent, is of another build or cannot work here.
backend::Backend open_backend(std::string_view name, std::span<const std::string> directories);

}  // namespace kiln::runtime
