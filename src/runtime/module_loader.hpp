// Finds and loads the shared objects that hold backends and vendor libraries.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/backend.hpp"

namespace kiln::runtime {

/// `kiln` and `../lib/kiln`, beside the library or program that contains this code.
std::vector<std::string> module_directories();

/// The path of the first `<name>.so` among the directories.
std::optional<std::string> find_module(std::string_view name,
                                       std::span<const std::string> directories);

/// Loads a module for good, and gives its symbol, or null. Throws `DeviceError` if it does not
/// load.
const void* load_module(const std::string& path, const char* symbol);

/// Finds and loads a module, and opens its backend. Throws, saying why, if the module is absent, is
/// of another build or cannot work here.
backend::Backend open_backend(std::string_view name, std::span<const std::string> directories);

}  // namespace kiln::runtime
