// Writes and reads the line that follows a cubin or PTX.
#include "common/image.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <sstream>

#include "common/files.hpp"

namespace kiln::simulator {
namespace {

constexpr std::string_view marker = "\n// kiln-simulator ";
constexpr std::size_t digest_size = 32;

/// A cubin ends with its tables of sections and segments.
std::size_t cubin_size(const char* bytes) {
  Elf64_Ehdr header;
  std::memcpy(&header, bytes, sizeof header);
  return std::max(header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize),
                  header.e_phoff + (std::size_t{header.e_phnum} * header.e_phentsize));
}

/// In hexadecimal, so that a search of the PTX finds nothing in the source.
std::string encode(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : text) hex.append({digits[byte / 16], digits[byte % 16]});
  return hex;
}

std::string decode(std::string_view hex) {
  std::string text;
  for (std::size_t i = 0; i + 1 < hex.size(); i += 2) {
    unsigned char byte = 0;
    std::from_chars(hex.data() + i, hex.data() + i + 2, byte, 16);
    text += static_cast<char>(byte);
  }
  return text;
}

}  // namespace

std::string attach(std::string_view compiled, const Image& image) {
  std::string bytes(image.is_ptx ? compiled : compiled.substr(0, cubin_size(&compiled.front())));
  bytes += fmt::format("{}{} {:d} {}", marker, image.architecture, image.contracts,
                       encode(image.source + '\n'));
  for (const auto& [name, threads] : image.kernels) bytes += fmt::format(" {} {}", name, threads);
  bytes += ' ';
  return bytes + digest(bytes) + '\n';
}

std::optional<Image> detach(const char* bytes) {
  Image image{.is_ptx = std::strncmp(bytes, ELFMAG, SELFMAG) != 0};
  const char* line =
      image.is_ptx ? std::strstr(bytes, std::string(marker).c_str()) : bytes + cubin_size(bytes);
  if (line == nullptr || std::strncmp(line, marker.data(), marker.size()) != 0) return std::nullopt;
  const char* fields = line + marker.size();
  const char* end = std::strchr(fields, '\n');
  if (end == nullptr || end < fields + digest_size) return std::nullopt;
  const char* checksum = end - digest_size;
  if (digest({bytes, checksum}) != std::string_view(checksum, end)) return std::nullopt;

  std::istringstream stream(std::string(fields, checksum));
  std::string word;
  stream >> image.architecture >> image.contracts >> word;
  image.source = decode(word);
  for (unsigned threads = 0; stream >> word >> threads;) image.kernels[word] = threads;
  return image;
}

}  // namespace kiln::simulator
