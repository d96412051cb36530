// Finds, opens, lists and turns off the modules of vendor libraries.
#include "runtime/library_loader.hpp"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <map>
#include <new>

#include "core/format.hpp"
#include "core/gate.hpp"
#include "runtime/module_loader.hpp"

namespace kiln::runtime {
namespace {

constexpr const char* setting = "KILN_DISABLE_LIBRARIES";

/// Filled before `main`, and never destroyed.
std::map<std::string, LibrarySlot, std::less<>>& slots() {
  static auto* const all = new std::map<std::string, LibrarySlot, std::less<>>;
  return *all;
}

bool is_disabled_by_setting(std::string_view name) {
  const char* names = std::getenv(setting);
  std::string list = fmt::format(",{},", names == nullptr ? "" : names);
  std::ranges::replace(list, ' ', ',');
  return list.find(fmt::format(",{},", name)) != std::string::npos ||
         list.find(",all,") != std::string::npos;
}

std::unique_ptr<library::Library> open_library(std::string_view name, std::uint64_t abi) {
  const std::optional<std::string> path = find_module(name, module_directories());
  if (!path)
    fail<DeviceError>("kiln has no {}.so; it is built only where the library is installed", name);
  const auto* entry =
      static_cast<const library::Module*>(load_module(*path, library::module_symbol));
  if (entry == nullptr || entry->abi != abi) {
    fail<DeviceError>("{} is not from this build of kiln; reinstall kiln", *path);
  }
  return entry->open();
}

}  // namespace

LibrarySlot::Switch LibrarySlot::read_switch() {
  Switch seen = switch_;
  if (seen != Switch::unread) return seen;
  switch_.compare_exchange_strong(
      seen, is_disabled_by_setting(name_) ? Switch::off_by_setting : Switch::on);
  return switch_;
}

void LibrarySlot::load() {
  try {
    library_ = open_library(name_, abi_);
    detail_ = library_->detail();
  } catch (const std::bad_alloc&) {
    throw;  // It may load next time.
  } catch (const std::exception& error) {
    detail_ = error.what();
  }
  gate::precede_other_handlers();
}

library::Library* LibrarySlot::find() {
  if (read_switch() != Switch::on) return nullptr;
  const gate::Inside inside;
  std::call_once(loaded_, [this] { load(); });
  return library_.get();
}

LibraryStatus LibrarySlot::status() {
  const Switch state = read_switch();
  if (state == Switch::off_by_setting) return {name_, false, fmt::format("{} names it", setting)};
  if (state == Switch::off_by_call) return {name_, false, "set_library_enabled turned it off"};
  const gate::Inside inside;
  std::call_once(loaded_, [this] { load(); });
  return {name_, library_ != nullptr, detail_};
}

void LibrarySlot::set_enabled(bool enabled) {
  switch_ = enabled ? Switch::on : Switch::off_by_call;
}

LibrarySlot& register_library(std::string_view name, std::uint64_t abi) {
  return slots().try_emplace(std::string(name), name, abi).first->second;
}

}  // namespace kiln::runtime

namespace kiln {

std::vector<LibraryStatus> libraries() {
  std::vector<LibraryStatus> statuses;
  statuses.reserve(runtime::slots().size());
  for (auto& [name, slot] : runtime::slots()) statuses.push_back(slot.status());
  return statuses;
}

void set_library_enabled(std::string_view name, bool enabled) {
  std::string names;
  for (auto& [known, slot] : runtime::slots()) {
    if (known == name) return slot.set_enabled(enabled);
    names += (names.empty() ? "" : ", ") + known;
  }
  fail<ValueError>("set_library_enabled: there is no library \"{}\"; choose from {}", name, names);
}

}  // namespace kiln
