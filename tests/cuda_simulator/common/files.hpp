// The simulator's own folder, and its cache of compilers' results.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::simulator {

/// 32 hexadecimal digits.
std::string digest(std::string_view bytes);

/// Where the simulator's libraries are.
std::filesystem::path own_folder();

/// The place for a result that depends on `inputs` alone: under KILN_SIMULATOR_CACHE, or else in
/// the simulator's folder.
std::filesystem::path cache_entry(std::string_view inputs, std::string_view extension);

/// A name beside `path` that no other thread or process uses.
std::filesystem::path private_name(const std::filesystem::path& path);

std::optional<std::string> read_file(const std::filesystem::path& path);

/// Readers see the whole file or none of it.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace kiln::simulator
