// Saves and loads arrays as the members of .npz archives.
#include "kiln/npz.hpp"

#include <memory>
#include <set>

#include "core/format.hpp"
#include "io/npy.hpp"
#include "io/zip.hpp"

namespace kiln {
namespace {

constexpr std::string_view suffix = ".npy";

/// The name of the array that a member holds, if it holds one.
std::optional<std::string> array_name(std::string_view member) {
  // The Finder adds a file of attributes for each one that it archives.
  if (!member.ends_with(suffix) || member.starts_with("__MACOSX/")) return std::nullopt;
  return std::string(member.substr(0, member.size() - suffix.size()));
}

/// The members that hold arrays. Of two with one name, the last counts, as in NumPy.
std::map<std::string, std::size_t> positions_in(const io::ZipReader& archive) {
  std::map<std::string, std::size_t> positions;
  for (std::size_t position = 0; position < archive.names().size(); ++position) {
    if (const auto name = array_name(archive.names()[position])) positions[*name] = position;
  }
  return positions;
}

std::vector<std::string> names_in(const io::ZipReader& archive) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::string& member : archive.names()) {
    const std::optional<std::string> name = array_name(member);
    if (name && seen.insert(*name).second) names.push_back(*name);
  }
  return names;
}

detail::Handle read_member(const io::ZipReader& archive, std::size_t position,
                           std::optional<DType> type, const Placement& placement) {
  detail::Handle array;
  archive.read(position, [&](io::Input& input) { array = io::read_npy(input, type, placement); });
  return array;
}

template <class Arrays>
void save_all(const std::filesystem::path& path, const Arrays& arrays, Compression compression) {
  constexpr std::size_t longest_name = 0xffff - suffix.size();
  std::vector<io::ZipMember> members;
  members.reserve(arrays.size());
  std::set<std::string_view> names;
  for (const NamedArrays::value_type& entry : arrays) {
    const std::string& name = entry.first;
    const AnyArray& array = entry.second;
    if (name.empty() || name.size() > longest_name || name.find('\0') != std::string::npos) {
      fail<ValueError>("save_npz: the name {:?} must have 1 to {} bytes, none of them null",
                       name.substr(0, 80), longest_name);
    }
    if (!names.insert(name).second) fail<ValueError>("save_npz: the name {:?} is repeated", name);
    const auto open = [&array] {
      return [data = std::make_shared<io::NpyData>("save_npz", array)] { return data->next(); };
    };
    members.push_back(
        {name + std::string(suffix), io::npy_header_of("save_npz", array), array.nbytes(), open});
  }
  io::write_zip("save_npz", path, members, compression == Compression::deflate);
}

}  // namespace

void save_npz(const std::filesystem::path& path,
              std::initializer_list<NamedArrays::value_type> arrays, Compression compression) {
  save_all(path, arrays, compression);
}

void save_npz(const std::filesystem::path& path, const NamedArrays& arrays,
              Compression compression) {
  save_all(path, arrays, compression);
}

std::vector<std::string> npz_names(const std::filesystem::path& path) {
  return names_in(io::ZipReader("npz_names", path));
}

NamedArrays load_npz(const std::filesystem::path& path, const Placement& placement) {
  const io::ZipReader archive("load_npz", path);
  NamedArrays arrays;
  for (const auto& [name, position] : positions_in(archive))
    arrays.emplace(name, read_member(archive, position, std::nullopt, placement));
  if (arrays.empty() && !archive.names().empty()) {
    fail<FormatError>("load_npz: cannot read '{}': it is a zip archive without .npy files",
                      path.string());
  }
  return arrays;
}

detail::Handle detail::untyped::load_npz(const std::filesystem::path& path, std::string_view name,
                                         std::optional<DType> type, const Placement& placement) {
  const io::ZipReader archive("load_npz", path);
  const std::map<std::string, std::size_t> positions = positions_in(archive);
  const auto found = positions.find(std::string(name));
  if (found == positions.end()) {
    fail<ValueError>("load_npz: '{}' has no array '{}'; it has [{}]", path.string(), name,
                     fmt::join(names_in(archive), ", "));
  }
  return read_member(archive, found->second, type, placement);
}

}  // namespace kiln
